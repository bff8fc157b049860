//! Internal to Wavelane: what `wavelane vulkan` and its driver tell each other.
//!
//! The command passes [`Settings`] down in the environment. Every process that loads the driver appends [`Record`]s to
//! one file, a line of JSON each, and the command shows them. So a finding outlives a crash, a test runner cannot
//! swallow it, and it is shown once however many processes meet it.

mod finding;
mod timing;

use std::path::PathBuf;

pub use finding::{Cause, Finding, Key, Place, Severity};
use serde::{Deserialize, Serialize};
pub use timing::{Timing, Totals};

/// The variable that holds the [`Settings`], as JSON.
pub const SETTINGS_VARIABLE: &str = "WAVELANE_VULKAN";
/// The command and the driver must be of one version.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Settings {
    pub version: String,
    pub target: Option<String>,
    pub wave_size: Option<u32>,
    pub engine: Engine,
    /// The most steps for one workgroup.
    pub step_limit: Option<u64>,
    /// The emulator's threads, or 0 for one a core.
    pub threads: usize,
    pub save_kernels: Option<PathBuf>,
    /// The folder in which each pipeline keeps its [`Timing`] so far, as a file of JSON. Without one, nothing is timed.
    pub timings: Option<PathBuf>,
    /// The file of records. Without one, the driver writes to standard error.
    pub journal: Option<PathBuf>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Engine {
    #[default]
    Emulator,
    Interpreter,
    Hip,
}

/// Tells a pipeline from all others in the run.
pub type PipelineId = u64;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Record {
    /// A device was created.
    Device,
    /// A pipeline was created. Its findings can wait for the name that the program may give it next.
    Pipeline {
        id: PipelineId,
        findings: Vec<Finding>,
    },
    Named {
        id: PipelineId,
        name: String,
    },
    /// So many dispatches ran.
    Dispatches(u64),
    /// A dispatch met a bug.
    Fault(Box<Finding>),
    /// A call was refused, in one line.
    Refused(String),
    /// The device was lost, in one line.
    Lost(String),
}
