mod llvm;

use std::path::PathBuf;

use crate::console;
use crate::outcome::{Failure, Outcome, Status};

/// Shows which values are the same in every lane, and why the rest are not
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// LLVM IR text (.ll)
    file: PathBuf,
    /// What to print
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
    /// The function to show
    #[arg(long, value_name = "NAME")]
    entry: Option<String>,
    #[command(flatten)]
    llvm: llvm::LlvmArgs,
}

const EXAMPLES: &str = "\
Examples:
  wavelane explain kernel.ll
  wavelane explain kernel.ll --triple amdgcn-amd-amdhsa --cpu gfx1100 --format json";

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    /// A listing with verdicts and causes
    Text,
    /// One object a function
    Json,
}

pub fn run(args: &Args) -> Outcome {
    let text = if args.llvm.applies_to(&args.file) {
        llvm::render(&args.file, &args.llvm, args.entry.as_deref(), args.format == Format::Json)
    } else {
        Err(Failure::new("it is not LLVM IR text (.ll)"))
    };
    console::print(text.map_err(|failure| failure.in_file(&args.file))?)?;
    Ok(Status::Done)
}
