//! The flags that say what to compile for, shared by `compile`, `run`, `stats` and `dpp`.

use wavelane::{Error, Options, Shader};

use crate::console::one_line;
use crate::outcome::Failure;
use crate::shader_args::ShaderArgs;

#[derive(clap::Args)]
pub struct MachineArgs {
    /// The GPU to compile for [default: gfx1100]
    #[arg(long, value_name = "GPU")]
    pub target: Option<String>,
    /// The lanes in a wave [default: 32, or 64 where the target has only that]
    #[arg(long, value_name = "LANES")]
    wave: Option<u32>,
}

impl MachineArgs {
    pub fn options(&self) -> Options {
        let mut options = Options::default();
        options.target = self.target.clone().unwrap_or(options.target);
        options.wave_size = self.wave;
        options
    }
}

#[derive(clap::Args)]
pub struct CompileArgs {
    #[command(flatten)]
    pub machine: MachineArgs,
    #[command(flatten)]
    pub shader: ShaderArgs,
    /// Loads zero from outside a buffer, and drops stores there
    #[arg(long)]
    robust_buffer_access: bool,

    /// Spills registers even where there are enough
    #[arg(long, hide = true)]
    force_spills: bool,
    /// Turns the optimiser off
    #[arg(long, hide = true)]
    no_optimise: bool,
    /// Makes every branch a long one
    #[arg(long, hide = true)]
    force_long_branches: bool,
    /// Pairs no instructions
    #[arg(long, hide = true)]
    no_dual_issue: bool,
}

impl CompileArgs {
    pub fn options(&self, shader: &Shader) -> Options {
        let mut options = self.machine.options();
        options.entry = self.shader.entry.clone();
        options.specialisations = shader.specs().to_vec();
        options.robust_buffer_access = self.robust_buffer_access;
        options.switches.force_spills = self.force_spills;
        options.switches.no_optimise = self.no_optimise;
        options.switches.finish.force_long_branches = self.force_long_branches;
        options.switches.finish.omit_dual_issue = self.no_dual_issue;
        options
    }
}

/// An error, with the source line that it is about.
pub fn located(error: &Error, shader: &Shader) -> Failure {
    let Some(location) = error.offset().and_then(|offset| shader.module().nearest_location(offset)) else {
        return Failure::with_lines(error);
    };
    let text = location.line_text().map_or_else(String::new, |text| format!("\n   |  {}", one_line(text.trim())));
    Failure::with_lines(format_args!("{error}\n  --> {}:{}{text}", one_line(&location.file.name), location.line))
}
