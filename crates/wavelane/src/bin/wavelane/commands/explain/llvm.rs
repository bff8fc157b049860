//! `explain` for LLVM IR text.

use std::path::Path;
use std::time::Instant;

use serde_json::{Value, json};
use wavelane_llvm::{Error, Function, Options};
use wavelane_uniformity::{Context, Uniformity};

use crate::outcome::Failure;
use crate::{console, files};

#[derive(clap::Args)]
pub struct LlvmArgs {
    /// The target, amdgcn or nvptx, in place of the file's own. With it, `-` reads LLVM IR from standard input
    #[arg(long, help_heading = HEADING)]
    triple: Option<String>,
    /// The processor of functions that name none, such as gfx1100
    #[arg(long, help_heading = HEADING)]
    cpu: Option<String>,
    /// Prints the sections of LLVM's `print<uniformity>`
    #[arg(long, conflicts_with = "format", help_heading = HEADING)]
    dump: bool,
}

const HEADING: &str = "LLVM IR options";

impl LlvmArgs {
    pub fn applies_to(&self, path: &Path) -> bool {
        self.triple.is_some() || files::has_extension(path, "ll") || files::has_extension(path, "bc")
    }

    pub fn is_given(&self) -> bool {
        self.cpu.is_some() || self.dump
    }
}

/// A failure does not yet name the file.
pub fn render(path: &Path, args: &LlvmArgs, entry: Option<&str>, json: bool) -> Result<String, Failure> {
    if files::has_extension(path, "bc") {
        return Err(Failure::new("it is bitcode; run llvm-dis first"));
    }
    let text = files::read_text(path)?;
    let options = Options { triple: args.triple.clone(), cpu: args.cpu.clone() };
    let mut functions = wavelane_llvm::read(&text, &options).map_err(|error| match error {
        Error::MissingTriple => Failure::new(format!("{error}; give one, such as --triple amdgcn-amd-amdhsa")),
        _ => error.into(),
    })?;
    functions.retain(|function| entry.is_none_or(|entry| entry == function.name()));
    if functions.is_empty() {
        let name = entry.map(|entry| format!(" named `{entry}`")).unwrap_or_default();
        return Err(Failure::new(format!("it defines no function{name}")));
    }
    if json {
        return Ok(functions.iter().map(|function| console::json_line(object(function))).collect());
    }
    let texts = functions.iter().map(|function| {
        let uniformity = Uniformity::compute(function);
        if args.dump {
            format!(
                "UniformityInfo for function '{}':\n{}",
                console::one_line(function.name()),
                uniformity.display(function)
            )
        } else {
            wavelane_llvm::explain(function, &uniformity).to_string()
        }
    });
    Ok(console::printable(&texts.collect::<Vec<_>>().join("\n")))
}

fn object(function: &Function) -> Value {
    let start = Instant::now();
    let uniformity = Uniformity::compute(function);
    // The tree is built on first use, and the time is to cover it.
    uniformity.dominators();
    let time = start.elapsed();

    let values = function.values().filter(|&value| uniformity.is_divergent_at_def(value));
    let branches = function.blocks().filter(|&block| uniformity.has_divergent_terminator(block));
    let temporal = uniformity.temporal_divergence(function).into_iter().map(|item| {
        json!({
            "value": function.bare_name(item.value),
            "user": function.results(item.at.0).next().map(|user| function.bare_name(user)),
            "block": function.label(function.block_of(item.at.0)),
            "cycle": function.label(uniformity.cycles().header(item.cycle)),
        })
    });
    json!({
        "function": function.name(),
        "divergent_values": values.map(|value| function.bare_name(value)).collect::<Vec<_>>(),
        "divergent_terminators": branches.map(|block| function.label(block)).collect::<Vec<_>>(),
        "temporal": temporal.collect::<Vec<_>>(),
        "reached_work_limit": uniformity.reached_work_limit(),
        "analysis_us": time.as_nanos() as f64 / 1e3,
    })
}
