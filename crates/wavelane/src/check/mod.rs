//! Finds divergence bugs in a shader.

mod render;

pub use render::render;
pub use wavelane_check::{
    Cause, CauseKind, Error as CheckError, Finding, Line, Options as CheckOptions, Place, Rule, Severity,
};

use crate::Shader;
use crate::stack::with_stack;

/// The analysis recurses along calls, up to its limit on their depth. Any thread has room for so few functions.
const FEW_FUNCTIONS: usize = 16;
const STACK_BYTES: usize = 8 << 20;

/// The divergence bugs in `shader`, which is best loaded with [`Purpose::Inspect`](crate::Purpose::Inspect).
///
/// ```
/// use wavelane::{CheckOptions, Rule, Shader, SourceOptions};
///
/// let text = "@compute @workgroup_size(64)
///     fn main(@builtin(local_invocation_index) t: u32) { if t < 32 { workgroupBarrier(); } }";
/// let shader = Shader::read("half.wgsl", text.as_bytes(), &SourceOptions::default())?;
/// let findings = wavelane::check(&shader, &CheckOptions::default())?;
/// assert_eq!(findings[0].rule, Rule::DivergentBarrier);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn check(shader: &Shader, options: &CheckOptions) -> Result<Vec<Finding>, CheckError> {
    let mut options = options.clone();
    options.specs.splice(..0, shader.specs().iter().copied());
    let check = || wavelane_check::check(shader.module(), &options);
    if shader.module().functions().len() <= FEW_FUNCTIONS {
        return check();
    }
    with_stack(STACK_BYTES, check).map_err(|error| CheckError::Limit(format!("cannot get a stack for it: {error}")))?
}
