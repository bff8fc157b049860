use std::path::PathBuf;

use wavelane::{LlvmError, LlvmOptions, Purpose};

use crate::analysis_args::AnalysisArgs;
use crate::files::{self, is_standard_stream};
use crate::outcome::{Failure, Outcome, Status};
use crate::shader_args::{self, ShaderArgs};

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
    llvm: LlvmArgs,
}

#[derive(clap::Args)]
struct LlvmArgs {
    /// The target, amdgcn or nvptx, in place of the file's own. With it, `-` reads LLVM IR from standard input
    #[arg(long, help_heading = LLVM)]
    triple: Option<String>,
    /// The processor of functions that name none, such as gfx1100
    #[arg(long, help_heading = LLVM)]
    cpu: Option<String>,
    /// Prints the sections of LLVM's `print<uniformity>`
    #[arg(long, conflicts_with = "format", help_heading = LLVM)]
    dump: bool,
}

const LLVM: &str = "LLVM IR options";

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
    let is_llvm = args.llvm.triple.is_some() || ["ll", "bc"].iter().any(|it| files::has_extension(&args.file, it));
    let text = match (is_llvm, args.format) {
        (true, Format::Html) => Err(Failure::new("--format html is for shaders, and this is LLVM IR")),
        (true, _) => explain_llvm(args),
        (false, _) if args.llvm.cpu.is_some() || args.llvm.dump => {
            Err(Failure::new("--cpu and --dump are for LLVM IR, not for shaders"))
        }
        (false, _) => explain_shader(args),
    };
    files::write(&args.output, text.map_err(|failure| failure.in_file(&args.file))?)?;
    Ok(Status::Done)
}

fn explain_shader(args: &Args) -> Result<String, Failure> {
    let shader = shader_args::load(&args.file, &args.shader.options(Purpose::Inspect, false))?;
    let explained = wavelane::explain(&shader, &args.analysis.options(&shader, args.shader.entry.as_deref()))?;
    if explained.functions().is_empty() {
        return Err(Failure::new("it defines no function"));
    }
    Ok(match args.format {
        Format::Json => explained.json(),
        Format::Text => {
            explained.text(is_standard_stream(&args.output) && crate::console::has_color(std::io::stdout()))
        }
        Format::Html => explained.html(&args.file.to_string_lossy()),
    })
}

fn explain_llvm(args: &Args) -> Result<String, Failure> {
    if files::has_extension(&args.file, "bc") {
        return Err(Failure::new("it is bitcode; run llvm-dis first"));
    }
    let (text, entry) = (files::read_text(&args.file)?, args.shader.entry.as_deref());
    let mut options = LlvmOptions::default();
    options.triple.clone_from(&args.llvm.triple);
    options.cpu.clone_from(&args.llvm.cpu);
    let mut functions = wavelane::explain_llvm(&text, &options).map_err(|error| match error {
        LlvmError::MissingTriple => Failure::new(format!("{error}; give one, such as --triple amdgcn-amd-amdhsa")),
        _ => error.into(),
    })?;
    functions.retain(|function| entry.is_none_or(|entry| entry == function.name()));
    if functions.is_empty() {
        let name = entry.map(|entry| format!(" named `{entry}`")).unwrap_or_default();
        return Err(Failure::new(format!("it defines no function{name}")));
    }
    if args.format == Format::Json {
        return Ok(functions.iter().map(|function| function.json()).collect());
    }
    let texts = functions.iter().map(|function| if args.llvm.dump { function.dump() } else { function.text() });
    Ok(texts.collect::<Vec<_>>().join("\n"))
}
