mod locations;
mod reader;
mod resolved;
mod rules;
mod shapes;

use wavelane_shapes::{assemble, kernel};
use wavelane_spirv::{Module, RegionTree, Result};

/// The tree of a kernel whose entry block goes straight on to `%1`, the first block of `body`.
fn tree(body: &str) -> Result<RegionTree> {
    let globals = "%ulong = OpTypeInt 64 0; %wide = OpConstant %ulong 5L";
    tree_of(&kernel(globals, &format!("OpBranch %1; %1 = OpLabel; {body}")))
}

fn tree_of(assembly: &str) -> Result<RegionTree> {
    let module = Module::parse(&assemble(assembly))?;
    module.region_tree(module.function_ids().next().unwrap())
}
