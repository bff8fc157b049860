//! One address space for all of a workgroup's variables, so that a pointer is a number wherever it is passed.

use foldhash::HashMap;
use spirv::{Decoration, StorageClass};
use wavelane_spirv::raw::Inst;
use wavelane_spirv::resolved::TypeId;
use wavelane_spirv::{Id, Resolved};

/// An address holds its region's number, from 1, above this many bits of offset.
const OFFSET_BITS: u32 = 20;
/// The last number is left out, for the address that stands for "out of bounds".
const MAX_REGIONS: usize = (1 << (u32::BITS - OFFSET_BITS)) - 2;

/// The variables whose layout is known, up to 1 MiB in all. Each has a region, but blocks share one, as they alias.
#[derive(Default)]
pub(crate) struct SharedMemory {
    /// By region: its first variable, and the type of that.
    pub regions: Vec<(Id, TypeId)>,
    by_variable: HashMap<Id, usize>,
}

pub(crate) fn is_shared_variable(variable: Inst<'_>) -> bool {
    let class = variable.operand(0).ok().and_then(StorageClass::from_u32);
    matches!(class, Some(StorageClass::Workgroup | StorageClass::TaskPayloadWorkgroupEXT))
}

impl SharedMemory {
    pub(super) fn new(resolved: &Resolved<'_>) -> Self {
        let (mut this, mut of_blocks, mut room) = (Self::default(), None, 1 << OFFSET_BITS);
        for variable in resolved.variables().iter().copied().filter(|&variable| is_shared_variable(variable)) {
            let fits = |&ty: &TypeId| resolved.check_layout(ty).is_ok() && resolved[ty].bytes < room;
            let next = this.regions.len();
            let Some(ty) = resolved.contents(variable).ok().filter(fits).filter(|_| next < MAX_REGIONS) else {
                continue;
            };
            room -= resolved[ty].bytes;
            let is_block = variable.operand(0) == Ok(StorageClass::Workgroup as u32)
                && resolved.module().has_decoration(resolved[ty].id, Decoration::Block);
            let region = if is_block { *of_blocks.get_or_insert(next) } else { next };
            this.regions.extend((region == next).then_some((variable.id(), ty)));
            this.by_variable.insert(variable.id(), region);
        }
        this
    }

    pub fn region_of(&self, variable: Id) -> Option<usize> {
        self.by_variable.get(&variable).copied()
    }

    /// The address of a variable's first byte.
    pub(super) fn start_of(&self, variable: Id) -> Option<u32> {
        self.region_of(variable).map(|region| (region as u32 + 1) << OFFSET_BITS)
    }

    /// The region that holds `address`, and the offset there.
    pub fn locate(&self, address: u32) -> Option<(usize, u32)> {
        let region = (address >> OFFSET_BITS).checked_sub(1)? as usize;
        (region < self.regions.len()).then_some((region, address & ((1 << OFFSET_BITS) - 1)))
    }
}
