mod graph;
mod html;
mod json;
mod listing;
mod llvm;
mod text;

use std::path::PathBuf;

use wavelane::Purpose;

use crate::analysis_args::AnalysisArgs;
use crate::files::{self, is_standard_stream};
use crate::outcome::{Failure, Outcome, Status};
use crate::shader_args::{self, ShaderArgs};
use listing::Listing;

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A shader, or LLVM IR text (.ll)
    file: PathBuf,
    /// What to print
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
    /// Where to write it
    #[arg(short, long, value_name = "OUT", default_value = "-")]
    output: PathBuf,
    #[command(flatten)]
    analysis: AnalysisArgs,
    #[command(flatten)]
    shader: ShaderArgs,
    #[command(flatten)]
    llvm: llvm::LlvmArgs,
}

const EXAMPLES: &str = "\
Examples:
  wavelane explain blur.comp
  wavelane explain blur.comp --format html -o blur.html
  wavelane explain kernel.ll --triple amdgcn-amd-amdhsa --cpu gfx1100 --format json";

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    /// A listing with verdicts and causes
    Text,
    /// One object a function
    Json,
    /// One self-contained page, for a shader
    Html,
}

pub fn run(args: &Args) -> Outcome {
    files::spare(&args.file, &args.output)?;
    let text = match (args.llvm.applies_to(&args.file), args.format) {
        (true, Format::Html) => Err(Failure::new("--format html is for shaders, and this is LLVM IR")),
        (true, format) => llvm::render(&args.file, &args.llvm, args.shader.entry.as_deref(), format == Format::Json),
        (false, _) if args.llvm.is_given() => Err(Failure::new("--cpu and --dump are for LLVM IR, not for shaders")),
        (false, _) => explain_shader(args),
    };
    files::write(&args.output, text.map_err(|failure| failure.in_file(&args.file))?)?;
    Ok(Status::Done)
}

fn explain_shader(args: &Args) -> Result<String, Failure> {
    let shader = shader_args::load(&args.file, &args.shader.options(Purpose::Inspect, false))?;
    let module = shader.module();
    let functions = wavelane_check::explain(module, &args.analysis.options(&shader, args.shader.entry.as_deref()))?;
    if functions.is_empty() {
        return Err(Failure::new("it defines no function"));
    }
    let color = is_standard_stream(&args.output) && crate::console::has_color(std::io::stdout());
    Ok(match args.format {
        Format::Json => {
            functions.iter().map(|function| crate::console::json_line(json::object(module, function))).collect()
        }
        Format::Text => text::render(&Listing::new(module, &functions), color)?,
        Format::Html => html::render(&args.file.to_string_lossy(), module, &functions)?,
    })
}
