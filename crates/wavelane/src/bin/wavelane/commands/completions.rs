use clap::CommandFactory;

use crate::outcome::{Outcome, Status};
use crate::{Cli, console};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  wavelane completions bash > ~/.local/share/bash-completion/completions/wavelane")]
pub struct Args {
    /// The shell
    shell: clap_complete::Shell,
}

pub fn run(args: &Args) -> Outcome {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "wavelane", &mut script);
    console::print(script)?;
    Ok(Status::Done)
}
