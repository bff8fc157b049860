//! Pointers, and the variables that become values.

use foldhash::HashMap;
use spirv::{Op as Spirv, StorageClass};
use wavelane_spirv::raw::Inst;
use wavelane_spirv::{Id, Module};

use super::lower::{Builder, Value};
use super::memory::Memory;
use super::{BlockId, Holder, Kind, NodeId, Op, Origin, Pick, Port};
use crate::Result;

/// What a pointer points to.
#[derive(Clone)]
pub(super) struct Place {
    pub ty: Id,
    pub storage: Storage,
}

#[derive(Clone)]
pub(super) enum Storage {
    Tracked(Tracked),
    Memory(Memory),
}

/// Part of a variable that only one invocation sees.
#[derive(Clone)]
pub(super) struct Tracked {
    /// The slot of the first leaf, for each part that the pointer may pick.
    starts: Vec<u32>,
    /// The position in `starts` of the part that is picked, unless it is constant.
    index: Option<NodeId>,
    /// Whether the slots stand for other elements too.
    is_summary: bool,
}

impl Place {
    /// The values that decide where the pointer points, if it points outside the invocation.
    pub fn selectors(&self) -> Vec<NodeId> {
        match &self.storage {
            Storage::Tracked(_) => Vec::new(),
            Storage::Memory(memory) => vec![memory.descriptor, memory.address],
        }
    }
}

/// The leaves of a function's tracked variables, and every read and write of them.
#[derive(Default)]
pub(super) struct Slots {
    starts: HashMap<Holder, u32>,
    pub slots: Vec<Slot>,
    /// In the order of the blocks.
    pub uses: Vec<SlotUse>,
}

pub(super) struct Slot {
    pub port: Port,
    pub is_written: bool,
    pub has_escaped: bool,
}

#[derive(Clone, Copy)]
pub(super) struct SlotUse {
    pub slot: u32,
    pub block: BlockId,
    /// For a read, the node that becomes a copy of the slot's value. For a write, the new value.
    pub node: NodeId,
    pub is_write: bool,
}

/// The variable that a pointer, an image or a sampler comes from.
pub(crate) fn root_variable(module: &Module, id: Id) -> Option<Id> {
    let mut inst = module.get(id)?;
    while !inst.is(Spirv::Variable) {
        let base = match inst.op()? {
            Spirv::Load | Spirv::CopyObject | Spirv::AccessChain | Spirv::InBoundsAccessChain => inst.operand(0),
            Spirv::SampledImage | Spirv::Image | Spirv::ImageTexelPointer => inst.operand(0),
            _ => return None,
        };
        inst = module.get(base.ok()?).filter(|base| base.offset() < inst.offset())?;
    }
    Some(inst.id())
}

impl Builder<'_> {
    /// What the pointer type `ty` points to, if that is tracked.
    pub(super) fn tracked_target(&self, ty: Id) -> Option<Id> {
        let Kind::Pointer { class, target } = self.types.kind(ty) else { return None };
        let is_tracked = match class? {
            StorageClass::Function | StorageClass::Private => true,
            StorageClass::Output => !self.shader.shares_outputs(),
            _ => false,
        };
        (is_tracked && target != 0).then_some(target)
    }

    pub(super) fn variable(&mut self, holder: Holder, ty: Id) -> Result<Place> {
        let count = self.types.leaf_count(ty)?;
        let Slots { starts, slots, .. } = &mut self.slots;
        let start = *starts.entry(holder).or_insert_with(|| {
            slots.extend((0..count).map(|leaf| Slot {
                port: Port { holder, leaf },
                is_written: false,
                has_escaped: false,
            }));
            slots.len() as u32 - count
        });
        Ok(Place { ty, storage: Storage::Tracked(Tracked { starts: vec![start], index: None, is_summary: false }) })
    }

    pub(super) fn local(&mut self, inst: Inst<'_>) -> Result<()> {
        let target =
            self.tracked_target(inst.ty()).ok_or_else(|| inst.error("in a function is not a local variable"))?;
        let place = self.variable(Holder::Local(inst.id()), target)?;
        if let Some(&initialiser) = inst.operands().get(1) {
            let leaves = self.leaves(initialiser)?;
            self.store(&place, &leaves)?;
        }
        self.define_place(inst.id(), place);
        Ok(())
    }

    /// What the pointer `id` points to.
    pub(super) fn place(&mut self, id: Id) -> Result<Place> {
        if let Value::Place(place) = self.value(id) {
            return Ok(self.places[place as usize].clone());
        }
        let definition = self.module.def(id)?;
        let Kind::Pointer { class, target } = self.types.kind(definition.ty()) else {
            return Err(self.current().error(format_args!("uses %{id} as a pointer")).into());
        };
        let class = class.unwrap_or(StorageClass::Generic);
        let is_variable = definition.is(Spirv::Variable) || definition.is(Spirv::UntypedVariableKHR);
        if !is_variable || self.module.function_at(definition.offset()).is_some() {
            let leaves = self.leaves(id)?;
            return Ok(Place {
                ty: target,
                storage: Storage::Memory(Memory::behind(class, target, leaves[0], leaves[1])),
            });
        }
        let place = match self.tracked_target(definition.ty()) {
            Some(target) => self.variable(Holder::Global(id), target)?,
            None => Place { ty: target, storage: Storage::Memory(self.global(id, class, target)) },
        };
        self.define_place(id, place.clone());
        Ok(place)
    }

    /// A pointer as a value. A tracked variable is lost from sight from then on.
    pub(super) fn pointer_leaves(&mut self, place: u32) -> Vec<NodeId> {
        let place = &self.places[place as usize];
        let tracked = match &place.storage {
            Storage::Tracked(tracked) => tracked,
            &Storage::Memory(Memory { descriptor, address, offset, .. }) => {
                let offset = self.constant(offset.into(), 32);
                return vec![descriptor, self.add(Op::Index { stride: 1, length: 0 }, &[address, offset])];
            }
        };
        let (start, index) = (tracked.starts[0] as usize, tracked.index);
        if let Some(port) = self.slots.slots.get(start).filter(|slot| !slot.has_escaped).map(|slot| slot.port) {
            let variable = self.slots.slots[start - port.leaf as usize..].iter_mut();
            variable.take_while(|slot| slot.port.holder == port.holder).for_each(|slot| slot.has_escaped = true);
            if let Holder::Target(parameter) = port.holder {
                self.function.escaping.push(parameter);
            }
        }
        let zero = self.constant(0, 32);
        vec![zero, index.unwrap_or(zero)]
    }

    pub(super) fn access_chain(&mut self, inst: Inst<'_>, mut place: Place, indices: &[Id]) -> Result<()> {
        for &index in indices {
            let constant = self.types.scalar(index);
            let node = if constant.is_none() { Some(self.scalar(index)?) } else { None };
            let step =
                self.types.step(place.ty, constant).ok_or_else(|| inst.error("indexes what has no such part"))?;
            match &mut place.storage {
                Storage::Memory(memory) => self.step_in_memory(memory, place.ty, constant, node),
                Storage::Tracked(tracked) => {
                    let offsets = |&start: &u32| step.offsets.clone().map(move |offset| start + offset);
                    tracked.starts = tracked.starts.iter().flat_map(offsets).collect();
                    tracked.is_summary |= step.is_summary;
                    let outer = Op::Index { stride: step.offsets.len() as u32, length: 0 };
                    tracked.index = node.into_iter().chain(tracked.index).reduce(|a, b| self.add(outer, &[a, b]));
                }
            }
            place.ty = step.ty;
        }
        self.define_place(inst.id(), place);
        Ok(())
    }

    pub(super) fn load(&mut self, place: &Place, ty: Id) -> Result<Vec<NodeId>> {
        let count = self.types.leaf_count(ty)?;
        match &place.storage {
            Storage::Memory(memory) => self.load_memory(memory, ty),
            Storage::Tracked(_) if count != self.types.leaf_count(place.ty)? => {
                Err(self.current().error("loads a type that its pointer does not point to").into())
            }
            Storage::Tracked(_) => Ok((0..count).map(|leaf| self.load_leaf(place, leaf)).collect()),
        }
    }

    pub(super) fn store(&mut self, place: &Place, leaves: &[NodeId]) -> Result<()> {
        if let Storage::Memory(memory) = &place.storage {
            let value = Some(leaves).filter(|leaves| !leaves.is_empty()).map(|leaves| self.mix(leaves));
            self.write_memory(memory, place.ty, value);
        } else if leaves.len() != self.types.leaf_count(place.ty)? as usize {
            return Err(self.current().error("has a value of the wrong type").into());
        } else {
            for (leaf, &value) in (0..).zip(leaves) {
                let copy = self.add(Op::Copy, &[value]);
                self.store_leaf(place, leaf, copy);
            }
        }
        Ok(())
    }

    pub(super) fn load_leaf(&mut self, place: &Place, leaf: u32) -> NodeId {
        let Storage::Tracked(tracked) = &place.storage else { return self.add(Op::Source(Origin::Escaped), &[]) };
        if let (&[start], None, false) = (&tracked.starts[..], tracked.index, tracked.is_summary) {
            return self.read(start + leaf);
        }
        let mut operands = vec![tracked.index.unwrap_or_else(|| self.constant(0, 32))];
        operands.extend(tracked.starts.iter().map(|start| self.read(start + leaf)));
        self.add(Op::Pick(if tracked.is_summary { Pick::Any } else { Pick::Element }), &operands)
    }

    pub(super) fn store_leaf(&mut self, place: &Place, leaf: u32, value: NodeId) {
        let Storage::Tracked(tracked) = &place.storage else { return };
        let overwrites = tracked.starts.len() == 1 && !tracked.is_summary;
        for (position, slot) in (0..).zip(tracked.starts.iter().map(|start| start + leaf)) {
            let mut node = value;
            if !overwrites {
                let operands = [tracked.index.unwrap_or_else(|| self.constant(0, 32)), self.read(slot), value];
                node =
                    self.add(Op::Pick(if tracked.is_summary { Pick::Any } else { Pick::Store(position) }), &operands);
            }
            self.slots.slots[slot as usize].is_written = true;
            self.slots.uses.push(SlotUse { slot, block: self.block, node, is_write: true });
        }
    }

    fn read(&mut self, slot: u32) -> NodeId {
        let node = self.add(Op::Undefined, &[]);
        self.slots.uses.push(SlotUse { slot, block: self.block, node, is_write: false });
        node
    }

    /// Reads what the caller gets back.
    pub(super) fn outputs(&mut self) {
        for index in 0..self.slots.slots.len() {
            let Slot { port, is_written, .. } = self.slots.slots[index];
            if is_written && !matches!(port.holder, Holder::Local(_)) {
                let node = self.read(index as u32);
                self.function.outputs.push((port, node));
            }
        }
    }
}
