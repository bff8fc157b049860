//! Inputs, buffers, images and shared memory.

use foldhash::{HashMap, HashSet};
use spirv::{BuiltIn, Decoration, Dim, Op as Spirv, StorageClass};
use wavelane_spirv::raw::Inst;
use wavelane_spirv::resolved::{MatrixLayout, TypeId};
use wavelane_spirv::{Id, Module};

use super::lower::Builder;
use super::places::{Place, Storage};
use super::{Access, Address, Event, Extent, Kind, Location, NodeId, Op, Origin, Rows, root_variable};
use crate::opcodes::is_atomic;
use crate::{Result, Scope};

/// Deeper paths are cut short, which only makes them overlap more.
const MAX_PATH: usize = 8;

/// A place that is not tracked.
#[derive(Clone)]
pub(super) struct Memory {
    location: Location,
    /// Which resource of an array.
    pub descriptor: NodeId,
    pub address: NodeId,
    /// What constant indices add to the address.
    pub offset: u32,
    layout: MatrixLayout,
    /// The first struct on the way, and the member taken.
    member: Option<(Id, u32)>,
    is_read_only: bool,
    /// Whether another declaration may write it.
    may_alias: bool,
    is_volatile: bool,
}

impl Memory {
    /// What lies behind a pointer that is not known to come from a variable.
    pub fn behind(class: StorageClass, ty: Id, descriptor: NodeId, address: NodeId) -> Self {
        let root = (class == StorageClass::PhysicalStorageBuffer).then_some(ty);
        let location = Location { class, root, path: Vec::new() };
        Self {
            location,
            descriptor,
            address,
            offset: 0,
            layout: MatrixLayout::default(),
            member: None,
            is_read_only: false,
            may_alias: false,
            is_volatile: false,
        }
    }

    /// An untyped pointer may view its variable as any type, so that paths no longer tell parts apart.
    pub fn forget_path(&mut self) {
        self.location.path = vec![None; MAX_PATH];
    }
}

/// The variables that share a binding with another, or are declared to alias.
pub(super) fn aliases(module: &Module) -> HashSet<Id> {
    let (mut owners, mut aliases) = (HashMap::default(), HashSet::default());
    for variable in module.globals().filter(|inst| inst.is(Spirv::Variable)).map(Inst::id) {
        if let Some(other) = binding(module, variable).and_then(|binding| owners.insert(binding, variable)) {
            aliases.extend([variable, other]);
        }
        aliases.extend(module.has_decoration(variable, Decoration::Aliased).then_some(variable));
    }
    aliases
}

/// A variable's descriptor set and binding.
pub(crate) fn binding(module: &Module, variable: Id) -> Option<(u32, u32)> {
    module.decoration(variable, Decoration::DescriptorSet).zip(module.decoration(variable, Decoration::Binding))
}

impl Builder<'_> {
    pub(super) fn global(&mut self, variable: Id, class: StorageClass, ty: Id) -> Memory {
        let zero = self.constant(0, 32);
        let has = |id, decoration| self.module.has_decoration(id, decoration);
        let is_uniform_buffer =
            class == StorageClass::Uniform && !has(self.types.strip_arrays(ty), Decoration::BufferBlock);
        Memory {
            location: Location { class, root: Some(variable), path: Vec::new() },
            offset: self.shared.start_of(variable).unwrap_or(0),
            is_read_only: is_uniform_buffer || has(variable, Decoration::NonWritable),
            may_alias: !is_uniform_buffer && self.aliases.contains(&variable),
            is_volatile: has(variable, Decoration::Volatile),
            ..Memory::behind(class, ty, zero, zero)
        }
    }

    /// Moves to a member or an element of `ty`. The index is either a `constant` or a `node`.
    pub(super) fn step_in_memory(&mut self, memory: &mut Memory, ty: Id, constant: Option<u64>, node: Option<NodeId>) {
        let picks_resource = self.types.is_descriptor_array(memory.location.class, ty);
        if !picks_resource {
            self.move_address(memory, ty, constant, node);
        } else if let Some(node) = node {
            memory.descriptor = self.add(Op::Mix, &[memory.descriptor, node]);
        }
        if memory.location.path.len() < MAX_PATH {
            // Two physical pointers may point to different elements of one array.
            let may_be_shifted = memory.location.class == StorageClass::PhysicalStorageBuffer
                && !matches!(self.types.kind(ty), Kind::Struct { .. });
            memory.location.path.push(constant.filter(|_| !picks_resource && !may_be_shifted));
        }
        if let (None, Kind::Struct { .. }, Some(member)) = (memory.member, self.types.kind(ty), constant) {
            memory.member = Some((ty, member as u32));
        }
    }

    fn move_address(&mut self, memory: &mut Memory, ty: Id, constant: Option<u64>, node: Option<NodeId>) {
        let resolved = &self.types.resolved;
        let ty = resolved.find_type(ty);
        if let Some(member) = ty.zip(constant).and_then(|(ty, index)| resolved.members(ty).get(index as usize)) {
            (memory.offset, memory.layout) = (memory.offset.wrapping_add(member.offset), member.layout);
            return;
        }
        let elements = ty.and_then(|ty| resolved.elements(ty, memory.layout));
        let (stride, length) = elements.map_or((0, 0), |elements| (elements.stride, elements.length));
        match constant.filter(|&index| length == 0 || index < length.into()) {
            Some(index) => memory.offset = memory.offset.wrapping_add(stride.wrapping_mul(index as u32)),
            None => {
                let index = node.unwrap_or_else(|| self.constant(length.into(), 32));
                memory.address = self.add(Op::Index { stride, length }, &[memory.address, index]);
            }
        }
    }

    /// `OpPtrAccessChain` and the untyped chains, which may land anywhere in what the base points into.
    pub(super) fn displace(&mut self, inst: Inst<'_>, base: Id, indices: &[Id]) -> Result<()> {
        let mut operands = self.leaves(base)?;
        operands.extend(self.all_leaves(indices)?);
        let address = self.add(Op::Mix, &operands);
        let (Kind::Pointer { class, target }, Some(&descriptor)) = (self.types.kind(inst.ty()), operands.first())
        else {
            return Err(inst.error("does not take and give a pointer").into());
        };
        let memory = Memory::behind(class.unwrap_or(StorageClass::Generic), target, descriptor, address);
        self.define_place(inst.id(), Place { ty: target, storage: Storage::Memory(memory) });
        Ok(())
    }

    pub(super) fn load_memory(&mut self, memory: &Memory, ty: Id) -> Result<Vec<NodeId>> {
        use StorageClass::*;
        let member_has = |decoration| {
            memory.member.is_some_and(|(ty, member)| self.module.has_member_decoration(ty, member, decoration))
        };
        let fixed = Op::Load { variable: memory.location.root.unwrap_or(0), offset: memory.offset };
        let op = match (memory.location.class, memory.location.root) {
            (Input, Some(variable)) => return self.load_input(memory, variable, ty),
            (PushConstant | UniformConstant, _) => fixed,
            (Workgroup | TaskPayloadWorkgroupEXT | Output, _) => self.read_memory(memory, ty),
            (Uniform | StorageBuffer | PhysicalStorageBuffer | CrossWorkgroup | Image, _) => {
                let inst = self.current();
                let is_marked = inst.is(Spirv::Load) && inst.operands().get(1).is_some_and(|access| access & 1 != 0);
                if is_marked || memory.is_volatile || member_has(Decoration::Volatile) {
                    Op::Source(Origin::Own)
                } else if (memory.is_read_only || member_has(Decoration::NonWritable)) && !memory.may_alias {
                    fixed
                } else {
                    self.read_memory(memory, ty)
                }
            }
            (Function | Private, _) => Op::Source(Origin::Escaped),
            _ => Op::Source(Origin::Own),
        };
        let whole = self.add_sized(op, self.types.bits(ty).unwrap_or(32), &[memory.descriptor, memory.address]);
        self.loaded_parts(whole, ty, memory.layout)
    }

    fn loaded_parts(&mut self, whole: NodeId, ty: Id, layout: MatrixLayout) -> Result<Vec<NodeId>> {
        let (count, resolved) = (self.types.leaf_count(ty)?, &self.types.resolved);
        let has_plain_leaves = |&ty: &TypeId| resolved.check_layout(ty).is_ok() && resolved[ty].count == count;
        let is_quick = |&ty: &TypeId| count > 1 && resolved[ty].parts <= 4 * count;
        let Some(ty) = resolved.find_type(ty).filter(is_quick).filter(has_plain_leaves) else {
            return Ok(self.parts(whole, count));
        };
        let mut leaves = Vec::with_capacity(count as usize);
        resolved.visit_scalars(ty, layout, |scalar, offset| {
            let bits = self.types.bits(resolved[scalar].id).unwrap_or(32);
            leaves.push(self.add_sized(Op::Part(offset), bits, &[whole]));
        });
        Ok(leaves)
    }

    fn load_input(&mut self, memory: &Memory, variable: Id, ty: Id) -> Result<Vec<NodeId>> {
        let count = self.types.leaf_count(ty)?;
        if let Some(built_in) = self.module.decoration(variable, Decoration::BuiltIn).and_then(BuiltIn::from_u32) {
            let mut component =
                |index: u64| self.add(Op::Source(Origin::BuiltIn(built_in, index.min(255) as u8)), &[memory.address]);
            return Ok(match memory.location.path[..] {
                [] => (0..count.into()).map(component).collect(),
                [Some(index)] => vec![component(index); count as usize],
                _ => {
                    let components = [0, 1, 2].map(component);
                    vec![self.add(Op::Mix, &components); count as usize]
                }
            });
        }
        let members = match (memory.member, self.types.kind(ty)) {
            (None, Kind::Struct { count, .. }) => {
                let part = |member: u32| Some((Some((ty, member)), self.types.part(ty, Some(member.into()))?));
                (0..count).filter_map(part).collect()
            }
            (member, _) => vec![(member, ty)],
        };
        let next = self.input_paths.len() as u32;
        let (path, mut leaves) = (*self.input_paths.entry(memory.location.path.clone()).or_insert(next), Vec::new());
        for (member, ty) in members {
            let scope = self.shader.input_scope(variable, member);
            for _ in 0..self.types.leaf_count(ty)? {
                let origin = Origin::Input { variable, path, leaf: leaves.len() as u32, scope };
                leaves.push(self.add(Op::Source(origin), &[memory.address]));
            }
        }
        Ok(leaves)
    }

    fn read_memory(&mut self, memory: &Memory, ty: Id) -> Op {
        Op::Source(Origin::Memory(self.access(memory, self.extent(memory, ty), false)))
    }

    /// Writes a value of type `ty`, which is 0 if it is not known.
    pub(super) fn write_memory(&mut self, memory: &Memory, ty: Id, value: Option<NodeId>) {
        let access = self.access(memory, self.extent(memory, ty).filter(|_| value.is_some()), true);
        self.accesses[access as usize].value = value;
    }

    fn extent(&self, memory: &Memory, ty: Id) -> Option<Extent> {
        let resolved = &self.types.resolved;
        let ty = resolved.find_type(ty).filter(|&ty| resolved.check_layout(ty).is_ok())?;
        let bytes = u32::try_from(resolved.extent(ty, memory.layout)).ok()?;
        // The column of a row-major matrix has other columns' scalars between its own.
        (!memory.layout.row_major || resolved[ty].count == 1).then_some(Extent { bytes, rows: None })
    }

    fn access(&mut self, memory: &Memory, extent: Option<Extent>, is_write: bool) -> u32 {
        let index = self.accesses.len() as u32;
        self.accesses.push(Access {
            location: memory.location.clone(),
            is_write,
            is_atomic: self.module.inst_at(self.inst).op().is_some_and(is_atomic),
            inst: self.inst,
            function: self.callees.len(),
            block: self.block,
            address: Address { base: memory.address, offset: memory.offset },
            extent,
            value: None,
        });
        self.function.blocks[self.block as usize].events.push(Event::Access(index));
        index
    }

    /// An atomic that writes what it makes of `operands`.
    pub(super) fn atomic(&mut self, pointer: Id, operands: &[Id]) -> Result<()> {
        let Place { ty, storage: Storage::Memory(memory) } = self.place(pointer)? else {
            return self.write_through_pointers(&[pointer]);
        };
        let leaves = self.all_leaves(operands)?;
        let value = self.mix(&leaves);
        self.write_memory(&memory, ty, Some(value));
        Ok(())
    }

    /// Loads or stores a cooperative matrix of type `ty`. `operands` start with its layout and its stride.
    pub(super) fn access_matrix(&mut self, pointer: Id, ty: Id, operands: &[Id], is_write: bool) -> Result<()> {
        let Place { ty: pointee, storage: Storage::Memory(mut memory) } = self.place(pointer)? else { return Ok(()) };
        memory.location.path.pop();
        let stride = operands.get(1).map(|&stride| self.scalar(stride)).transpose()?;
        let extent = || {
            let [component, scope, rows, columns] = self.module.get(ty)?.first().ok()?;
            let (count, length) = match self.types.scalar(*operands.first()?)? {
                0 => (rows, columns),
                1 => (columns, rows),
                _ => return None,
            };
            let number = |id| u32::try_from(self.types.scalar(id)?).ok();
            let bytes = number(length)?.checked_mul(self.extent(&memory, component)?.bytes)?;
            let rows = Rows { count: number(count)?, stride: stride?, unit: self.extent(&memory, pointee)?.bytes };
            (self.shader.scope(scope)? == Scope::Subgroup).then_some(Extent { bytes, rows: Some(rows) })
        };
        self.access(&memory, extent(), is_write);
        Ok(())
    }

    /// Takes each pointer among `operands` to be written with a value of the invocation's own.
    pub(super) fn write_through_pointers(&mut self, operands: &[Id]) -> Result<()> {
        for &id in operands {
            if matches!(self.types.kind(self.types.of(id)), Kind::Pointer { .. }) {
                let value = self.add(Op::Source(Origin::Own), &[]);
                self.fill(id, value)?;
            }
        }
        Ok(())
    }

    /// Writes `value` to every leaf that `pointer` points to.
    pub(super) fn fill(&mut self, pointer: Id, value: NodeId) -> Result<()> {
        let place = self.place(pointer)?;
        let count = if matches!(place.storage, Storage::Tracked(_)) { self.types.leaf_count(place.ty)? } else { 0 };
        let leaves = self.parts(value, count);
        self.store(&place, &leaves)
    }

    /// Takes a write through `pointer` to reach past the element that it points to.
    pub(super) fn write_from(&mut self, pointer: Id) -> Result<()> {
        if let Storage::Memory(mut memory) = self.place(pointer)?.storage {
            memory.location.path.pop();
            self.write_memory(&memory, 0, None);
        }
        Ok(())
    }

    /// The texels of the image, or of the image behind the pointer, `id`.
    pub(super) fn texels(&mut self, id: Id, address: NodeId) -> Result<Memory> {
        let descriptor = *self.leaves(id)?.first().ok_or_else(|| self.current().error("has no image"))?;
        let mut memory = match root_variable(self.module, id) {
            Some(variable) => self.global(variable, StorageClass::Image, 0),
            None => Memory::behind(StorageClass::Image, 0, descriptor, address),
        };
        (memory.descriptor, memory.address) = (descriptor, address);
        // An input attachment is read at the fragment's own position.
        memory.is_volatile |= self.module.type_of(id)?.operand(1) == Ok(Dim::DimSubpassData as u32)
            && self.module.type_of(id)?.is(Spirv::TypeImage);
        Ok(memory)
    }
}
