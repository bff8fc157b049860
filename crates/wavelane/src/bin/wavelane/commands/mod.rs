//! The subcommands. Each module has an `Args` for clap, whose help ends in an example, and a `run`.

mod check;
mod compile;
mod completions;
mod dpp;
mod explain;
mod regions;
mod run;
mod selftest;
mod stats;

use crate::outcome::Outcome;

macro_rules! commands {
    ($($variant:ident => $module:ident,)*) => {
        #[derive(clap::Subcommand)]
        pub enum Command {
            $($variant($module::Args),)*
        }

        impl Command {
            pub fn run(self) -> Outcome {
                match self {
                    $(Self::$variant(args) => $module::run(&args),)*
                }
            }
        }
    };
}

commands! {
    Compile => compile,
    Check => check,
    Run => run,
    Explain => explain,
    Stats => stats,
    Regions => regions,
    Dpp => dpp,
    Selftest => selftest,
    Completions => completions,
}
