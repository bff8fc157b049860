//! How far a pointer steps in shared memory that has no explicit layout, where its own `ArrayStride` does not count.

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};

use spirv::{Decoration, Op, StorageClass};
use wavelane_spirv::Id;

use super::types::{Kind, Layout, Shape, Type};
use super::{Decoder, Error, Result};

pub(super) struct SharedStrides {
    interface: HashSet<Id>,
    /// The strides of the arrays in shared variables, by element. `None` if the layout is explicit.
    by_element: OnceCell<Option<HashMap<Id, HashSet<u64>>>>,
}

impl SharedStrides {
    pub fn new(interface: &[Id]) -> Self {
        Self { interface: interface.iter().copied().collect(), by_element: OnceCell::new() }
    }
}

impl Decoder<'_> {
    /// `None` if the layout is explicit.
    pub(super) fn shared_stride(&self, element: &Type) -> Result<Option<u64>> {
        let Some(all) = self.shared_strides.by_element.get_or_init(|| self.find_shared_strides()) else {
            return Ok(None);
        };
        match all.get(&element.id) {
            None => Ok(Some(element.natural_stride())),
            Some(strides) if strides.len() == 1 => Ok(strides.iter().next().copied()),
            Some(_) => Err(Error::unsupported(
                "pointer arithmetic in shared memory, where arrays of one type have different strides",
            )),
        }
    }

    fn find_shared_strides(&self) -> Option<HashMap<Id, HashSet<u64>>> {
        // From SPIR-V 1.4 on, an entry point lists every variable that it uses.
        let may_be_used = |id| self.module.version() < (1, 4) || self.shared_strides.interface.contains(&id);
        let variables = self.module.globals().filter(|inst| {
            (inst.is(Op::Variable) || inst.is(Op::UntypedVariableKHR))
                && inst.operands().first() == Some(&(StorageClass::Workgroup as u32))
                && may_be_used(inst.id())
        });
        let mut pending: Vec<_> = variables.filter_map(|variable| self.variable_type(variable).ok()).collect();
        if pending.iter().any(|ty| self.is_shared_block(ty)) {
            return None;
        }
        let (mut strides, mut seen) = (HashMap::<_, HashSet<_>>::new(), HashSet::new());
        while let Some(ty) = pending.pop() {
            match &ty.kind {
                _ if !seen.insert(ty.id) => {}
                Kind::Sequence { shape: Shape::Array, element, stride, .. } => {
                    strides.entry(element.id).or_default().insert(*stride);
                    pending.push(element.clone());
                }
                Kind::Struct(_) => {
                    pending.extend((0..ty.length()).filter_map(|at| Some(ty.child(at, Layout::Components)?.0.clone())));
                }
                _ => {}
            }
        }
        Some(strides)
    }

    pub(super) fn is_shared_block(&self, ty: &Type) -> bool {
        self.module.has_decoration(ty.id, Decoration::Block)
            && self.module.capabilities().any(|it| it == spirv::Capability::WorkgroupMemoryExplicitLayoutKHR)
    }
}
