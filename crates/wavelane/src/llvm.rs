//! The uniformity of LLVM IR text.

use std::time::Instant;

use serde_json::json;
use wavelane_llvm::Function;
pub use wavelane_llvm::{Error as LlvmError, Options as LlvmOptions};
use wavelane_spirv::raw::one_line;
use wavelane_uniformity::{Context, Uniformity};

use crate::escape::{printable, printable_json};

/// One function of LLVM IR, whose verdicts come in each form of `wavelane explain`.
pub struct LlvmFunction<'t>(Function<'t>);

/// Reads every function that `text` defines, with the rules of AMDGPU or NVPTX.
pub fn explain_llvm<'t>(text: &'t str, options: &LlvmOptions) -> Result<Vec<LlvmFunction<'t>>, LlvmError> {
    Ok(wavelane_llvm::read(text, options)?.into_iter().map(LlvmFunction).collect())
}

impl LlvmFunction<'_> {
    /// Its name, without the `@`.
    pub fn name(&self) -> &str {
        self.0.name()
    }

    /// Its instructions, with verdicts and causes beside them.
    pub fn text(&self) -> String {
        printable(&wavelane_llvm::explain(&self.0, &Uniformity::compute(&self.0)).to_string())
    }

    /// The sections of LLVM's `print<uniformity>`.
    pub fn dump(&self) -> String {
        let uniformity = Uniformity::compute(&self.0);
        printable(&format!("UniformityInfo for function '{}':\n{}", one_line(self.name()), uniformity.display(&self.0)))
    }

    /// One line of JSON.
    pub fn json(&self) -> String {
        let function = &self.0;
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
        let object = json!({
            "function": function.name(),
            "divergent_values": values.map(|value| function.bare_name(value)).collect::<Vec<_>>(),
            "divergent_terminators": branches.map(|block| function.label(block)).collect::<Vec<_>>(),
            "temporal": temporal.collect::<Vec<_>>(),
            "reached_work_limit": uniformity.reached_work_limit(),
            "analysis_us": time.as_nanos() as f64 / 1e3,
        });
        printable_json(&format!("{object}\n"))
    }
}
