//! What the importer accepts, refuses and lays out. The differential tests judge what its kernels compute.

mod arguments;
mod damage;
mod images;
mod limits;
mod oracle;
mod refusals;

use wavelane_ir::{Error, ErrorKind, Frontend, Kernel, Options, PassControl};
use wavelane_shapes::assemble;
use wavelane_spirv::Module;

fn lower_with(text: &str, options: &Options) -> Result<Kernel, Error> {
    Frontend::default().lower(&Module::parse(&assemble(text))?, options, &mut PassControl::default()).cloned()
}

fn lower(text: &str) -> Result<Kernel, Error> {
    lower_with(text, &Options::default())
}

/// [`wavelane_shapes::kernel`], with more decorations.
fn decorated(decorations: &str, globals: &str, body: &str) -> String {
    wavelane_shapes::kernel(globals, body).replace("OpDecorate %index", &format!("{decorations}\nOpDecorate %index"))
}

#[track_caller]
fn assert_refused(text: &str, kind: ErrorKind, words: &str) {
    let error = lower(text).map(|_| ()).expect_err(words);
    assert!(error.kind() == kind && error.to_string().contains(words), "`{error}` should say `{words}`");
}
