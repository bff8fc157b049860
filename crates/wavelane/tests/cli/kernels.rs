//! Small WGSL kernels, for the commands that compile or run them.

use crate::common::Folder;

pub const ENGINES: [&str; 2] = ["emulator", "interpreter"];
pub const PRIMES: &str = include_str!("../../../../examples/primes.wgsl");

/// `k.wgsl`, whose `body` starts on line 5. Each of its 64 lanes has its index in `i`.
pub fn folder_with(body: &str) -> Folder {
    let folder = Folder::new();
    folder.write("k.wgsl", kernel(body));
    folder
}

pub fn kernel(body: &str) -> String {
    format!(
        "@group(0) @binding(0) var<storage, read_write> data: array<u32>;\n\
         var<workgroup> tile: array<u32, 64>;\n\
         @compute @workgroup_size(64)\n\
         fn main(@builtin(local_invocation_index) i: u32) {{\n{body}\n}}\n"
    )
}

pub fn words(folder: &Folder, name: &str) -> Vec<u32> {
    std::fs::read(folder.path(name)).unwrap().as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect()
}

#[track_caller]
pub fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "no `{part}` in:\n{text}");
    }
}
