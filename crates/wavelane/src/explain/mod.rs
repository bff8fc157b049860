//! What is uniform in a shader, and why the rest is not.

#[cfg(feature = "reports")]
mod graph;
#[cfg(feature = "reports")]
mod html;
#[cfg(feature = "reports")]
mod json;
mod listing;
mod text;

use wavelane_check::Explanation;
use wavelane_spirv::Module;

use self::listing::Listing;
use crate::check::analyse;
use crate::{CheckError, CheckOptions, Shader};

/// The verdicts on a shader, as data or in one of the forms of `wavelane explain`.
#[derive(Clone, Debug)]
pub struct Explained<'s> {
    module: &'s Module,
    functions: Vec<Explanation>,
}

/// Explains the functions that [`CheckOptions::entry`] reaches, or all of them. The shader is best loaded with
/// [`Purpose::Inspect`](crate::Purpose::Inspect).
///
/// ```
/// use wavelane::{CheckOptions, Scope, Shader, SourceOptions, Subject};
///
/// let text = "@compute @workgroup_size(64) fn main(@builtin(workgroup_id) id: vec3u) { if id.x == 0 { return; } }";
/// let shader = Shader::read("first.wgsl", text.as_bytes(), &SourceOptions::default())?;
/// let explained = wavelane::explain(&shader, &CheckOptions::default())?;
/// let branch = explained.functions()[0].verdicts.iter().find(|verdict| verdict.subject == Subject::Branch);
/// assert_eq!(branch.unwrap().value.widest(), Some(Scope::Workgroup));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn explain<'s>(shader: &'s Shader, options: &CheckOptions) -> Result<Explained<'s>, CheckError> {
    Ok(Explained { module: shader.module(), functions: analyse(shader, options, wavelane_check::explain)? })
}

const INFALLIBLE: &str = "a string takes any text";

impl Explained<'_> {
    /// Each function's verdicts, in the order of the module.
    pub fn functions(&self) -> &[Explanation] {
        &self.functions
    }

    /// The source or the instructions, with verdicts and causes beside them.
    pub fn text(&self, color: bool) -> String {
        text::render(&Listing::new(self.module, &self.functions), color).expect(INFALLIBLE)
    }

    /// A line of JSON for each function.
    #[cfg(feature = "reports")]
    pub fn json(&self) -> String {
        let lines = self.functions.iter().map(|function| format!("{}\n", json::object(self.module, function)));
        crate::escape::printable_json(&lines.collect::<String>())
    }

    /// One self-contained page, with `name` as its heading.
    #[cfg(feature = "reports")]
    pub fn html(&self, name: &str) -> String {
        html::render(name, self.module, &self.functions).expect(INFALLIBLE)
    }
}
