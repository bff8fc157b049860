//! The compiler's passes by name, for looking inside a compile and for bisecting a miscompile.

use wavelane_ir::PassControl;

use crate::{Error, ErrorKind};

/// One step of a compile. The names, and the text that each prints, may change in any release.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Pass {
    /// What [`PassOptions`] calls it.
    pub name: &'static str,
    /// Whether the code is still right without it, so that it may be disabled.
    pub is_optional: bool,
}

impl Pass {
    /// Every pass, in the order in which they first run.
    pub fn all() -> impl Iterator<Item = Self> {
        wavelane_ir::PASSES
            .iter()
            .chain(wavelane_codegen::PASSES)
            .map(|pass| Self { name: pass.name, is_optional: pass.is_optional })
    }
}

/// What a [`Compiler`](crate::Compiler) does around its passes. None of it changes what a kernel computes.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct PassOptions {
    /// The passes whose output goes to [`Compiler::printed`](crate::Compiler::printed). `all` stands for every pass.
    pub print_after: Vec<String>,
    /// The optional passes to skip. `all` stands for every one.
    pub disable: Vec<String>,
    /// Checks the code after each pass. A build with debug assertions always does.
    pub verify: bool,
    /// Spills nearly every value, to test that path.
    #[doc(hidden)]
    pub force_spills: bool,
    /// Makes every branch a long one, to test that path.
    #[doc(hidden)]
    pub force_long_branches: bool,
}

impl PassOptions {
    /// Fails if a name is unknown, or if a required pass is disabled.
    pub(crate) fn control(&self) -> Result<PassControl, Error> {
        let names = |passes: &mut dyn Iterator<Item = Pass>| passes.map(|pass| pass.name).chain(["all"]).collect();
        let all: Vec<_> = names(&mut Pass::all());
        let optional: Vec<_> = names(&mut Pass::all().filter(|pass| pass.is_optional));
        for (given, allowed, verb) in [(&self.print_after, &all, "printed"), (&self.disable, &optional, "disabled")] {
            if let Some(name) = given.iter().map(String::as_str).find(|name| !allowed.contains(name)) {
                let problem = match all.contains(&name) {
                    true => format!("the pass `{name}` is required"),
                    false => format!("there is no pass `{name}`"),
                };
                let message = format!("{problem}; these can be {verb}: {}", allowed.join(", "));
                return Err(Error::new(ErrorKind::Options, message));
            }
        }
        let mut control = PassControl::default();
        control.print_after.clone_from(&self.print_after);
        control.disable.clone_from(&self.disable);
        control.verify |= self.verify;
        Ok(control)
    }
}
