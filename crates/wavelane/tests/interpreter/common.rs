//! Short ways to run the interpreter's own crate.

use wavelane::{Shader, SourceOptions};
use wavelane_interp::{Buffer, Descriptor, Dispatch, Options, Program, View};
use wavelane_spirv::Module;

pub fn decode(spirv: &[u8]) -> Program {
    Program::new(Module::parse(spirv).unwrap().into(), &Options::default()).unwrap()
}

pub fn wgsl(text: &str) -> Program {
    decode(Shader::read("k.wgsl", text.as_bytes(), &SourceOptions::default()).unwrap().spirv())
}

pub fn zeros(words: usize) -> View {
    View::zeroed(4 * words).unwrap()
}

pub fn words(view: &View) -> Vec<u32> {
    view.to_vec().as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect()
}

/// The views are bindings 0, 1 and so on.
pub fn dispatch(groups: u32, views: &[&View]) -> Dispatch {
    let bind = |(binding, &view): (u32, &&View)| Buffer {
        descriptor: Descriptor { set: 0, binding, element: 0 },
        view: view.clone(),
    };
    Dispatch::new([groups, 1, 1], (0..).zip(views).map(bind).collect())
}
