//! The rules that are particular to NVPTX.

use super::{Behaviour, is_listed};
use crate::statement::{Callee, Statement};

/// Special registers that are fixed for a whole thread block.
const BLOCK_REGISTERS: &str = "ctaid nctaid ntid gridid warpsize nwarpid nsmid cluster clusterid nclusterid \
    aggr_smem_size dynamic_smem_size total_smem_size";

const PURE: &str = "add bmsk ceil cos d2f d2i d2ll d2ui d2ull div ex2 f2i f2ll f2ui f2ull fabs floor fma fmax fmin \
    fns i2d i2f idp2a idp4a isspacep lg2 ll2d ll2f lohi mul mul24 mulhi neg prmt rcp round rsqrt sad saturate sin \
    sqrt trunc ui2d ui2f ull2d ull2f";

/// Votes and shuffles are not listed: each lane passes its own mask of members, so one warp can hold several groups.
pub(super) fn instruction(statement: &Statement) -> Option<Behaviour> {
    if statement.opcode == "load" && statement.has_keyword("atomic") {
        return Some(Behaviour::DIVERGENT);
    }
    let Callee::Function(name) = statement.call()?.callee else { return None };
    let name = name.strip_prefix("llvm.nvvm.")?;
    let is_fixed = name.strip_prefix("read.ptx.sreg.").is_some_and(|register| is_listed(register, BLOCK_REGISTERS));
    (is_fixed || is_listed(name, PURE)).then_some(Behaviour::PURE)
}
