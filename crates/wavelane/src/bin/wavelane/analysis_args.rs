//! The flags that say what the analysis of a shader may assume, shared by `check` and `explain`.

use clap::builder::{PossibleValuesParser, TypedValueParser};
use wavelane::{CheckOptions, Shader};

#[derive(clap::Args)]
pub struct AnalysisArgs {
    /// Grants only what core SPIR-V promises about where invocations meet again
    #[arg(long)]
    strict: bool,
    /// Takes each subgroup to be this many consecutive invocations
    #[arg(long, value_name = "N")]
    #[arg(value_parser = PossibleValuesParser::new(["1", "2", "4", "8", "16", "32", "64", "128"]).try_map(|size| size.parse::<u32>()))]
    subgroup_size: Option<u32>,
}

impl AnalysisArgs {
    pub fn options(&self, shader: &Shader, entry: Option<&str>) -> CheckOptions {
        let mut options = CheckOptions::default();
        options.entry = entry.map(str::to_owned);
        options.specs = shader.specs().to_vec();
        options.strict = self.strict;
        options.subgroup_size = self.subgroup_size;
        options
    }
}
