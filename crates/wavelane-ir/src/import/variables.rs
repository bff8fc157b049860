//! Decides where each variable lives.

use spirv::{BuiltIn, Decoration, Op, StorageClass};
use wavelane_spirv::Id;
use wavelane_spirv::raw::Inst;

use super::memory::Qualifiers;
use super::pointers::{Pointer, Root};
use super::survey::Uses;
use super::types::{Kind, TypeId};
use super::values::Entry;
use super::{Error, Import, Result, limits};
use crate::{Access, Address, Coherence, Fence, Hint, Scope, Space};

/// A larger local is a slot however it is indexed.
const MOST_SSA_SCALARS: u32 = 4096;
/// A smaller array of constants is left to the optimiser, which may turn it into selects.
const FEWEST_TABLE_SCALARS: u32 = 17;

impl<'a> Import<'a> {
    pub(super) fn global_variables(&mut self) -> Result {
        self.state.bindings.clear();
        self.state.resources.clear();
        let mut variables = self.resolved.variables().to_vec();
        variables.retain(|variable| self.state.survey.uses(variable.id()).has(Uses::NAMED));
        let (mut overlaid_bytes, mut zeroes_overlay) = (0, false);
        for &variable in &variables {
            self.set_origin(variable.offset());
            let class = variable.enumerant(0, StorageClass::from_u32)?;
            if class == StorageClass::UniformConstant {
                self.note_resource(variable)?;
                continue;
            }
            let bytes = self.ty(self.variable_type(variable)?).bytes;
            match class {
                StorageClass::Uniform | StorageClass::StorageBuffer => self.note_buffer(variable)?,
                StorageClass::PushConstant if bytes > limits::PUSH_CONSTANT_BYTES => {
                    return Err(
                        self.limit(format_args!("push constants take over {} bytes", limits::PUSH_CONSTANT_BYTES))
                    );
                }
                StorageClass::PushConstant => {
                    self.launch.push_constant_bytes = self.launch.push_constant_bytes.max(bytes)
                }
                StorageClass::Input => {
                    self.launch.uses_workgroup_count |= self.built_in_of(variable)? == BuiltIn::NumWorkgroups
                }
                StorageClass::Workgroup if self.is_overlaid(variable)? => {
                    self.launch.shared_layout.is_explicit = true;
                    overlaid_bytes = bytes.max(overlaid_bytes);
                    zeroes_overlay |= initialiser(variable).is_some();
                }
                StorageClass::Workgroup => {
                    let ty = self.variable_type(variable)?;
                    self.launch.shared_layout.variables.push(ty);
                }
                StorageClass::Private => {}
                class => return Err(self.unsupported(format_args!("variables of the {class:?} storage class"))),
            }
        }
        self.lay_out_arguments()?;
        self.allocate_shared(overlaid_bytes)?;
        for &variable in &variables {
            self.set_origin(variable.offset());
            let pointer = match variable.enumerant(0, StorageClass::from_u32)? {
                StorageClass::PushConstant => Pointer {
                    coherence: Coherence::Constant,
                    ..self.pointer_to_variable(variable, Root::PushConstants)?
                },
                StorageClass::Input => self.input_variable(variable)?,
                StorageClass::Private => self.local_variable(variable)?,
                StorageClass::Workgroup if initialiser(variable).is_some() => self.shared_variable(variable)?,
                _ => continue,
            };
            let entry = self.state.values.add_pointer(pointer);
            self.state.values.set_global(variable.id(), entry);
        }
        let end = self.builder().interface.shared_bytes;
        self.zero_shared(if zeroes_overlay { 0 } else { overlaid_bytes.next_multiple_of(4) }, end);
        Ok(())
    }

    /// The type that a variable holds.
    pub(super) fn variable_type(&self, variable: Inst<'_>) -> Result<TypeId> {
        match self.resolved.contents(variable).map_err(Error::of_declaration)? {
            TypeId::NOTHING => Ok(TypeId::NOTHING),
            ty => self.type_id(self.ty(ty).id),
        }
    }

    pub(super) fn pointer_to_variable(&self, variable: Inst<'_>, root: Root) -> Result<Pointer> {
        Ok(Pointer::new(self.type_id(variable.ty())?, self.variable_type(variable)?, root))
    }

    pub(super) fn stated_coherence(&self, variable: Inst<'_>) -> Coherence {
        let mut kinds = self.module.decorations(variable.id()).map(|decoration| decoration.kind);
        if kinds.any(|kind| matches!(kind, Some(Decoration::Coherent | Decoration::Volatile))) {
            Coherence::Device
        } else {
            Coherence::Plain
        }
    }

    /// Whether a shared variable is a block with an explicit layout. All such blocks start at the same address.
    fn is_overlaid(&self, variable: Inst<'_>) -> Result<bool> {
        let ty = self.ty(self.variable_type(variable)?);
        Ok(matches!(ty.kind, Kind::Struct { .. })
            && self.module.has_decoration(ty.id, Decoration::Block)
            && self.launch.has_explicit_shared_layout)
    }

    /// A shared variable takes no memory unless code that can run uses it.
    pub(super) fn shared_variable_on_demand(&mut self, variable: Inst<'a>) -> Result<Entry> {
        let is_shared = variable.operand(0)? == StorageClass::Workgroup as u32;
        if !is_shared || !self.state.survey.uses(variable.id()).has(Uses::NAMED) {
            return Err(self.invalid(format_args!("cannot use the variable %{}", variable.id())));
        }
        let pointer = self.shared_variable(variable)?;
        Ok(self.state.values.add_pointer(pointer))
    }

    fn shared_variable(&mut self, variable: Inst<'_>) -> Result<Pointer> {
        let pointer = self.pointer_to_variable(variable, Root::Shared)?;
        let pointer = Pointer { coherence: self.stated_coherence(variable), ..pointer };
        if self.is_overlaid(variable)? {
            return Ok(pointer);
        }
        let bytes = self.ty(pointer.pointee).bytes;
        let start = self.allocate_shared(bytes)?;
        Ok(Pointer {
            imm: start.into(),
            variable: self.builder().shared_variables.add(start..start + bytes),
            ..pointer
        })
    }

    fn allocate_shared(&mut self, bytes: u32) -> Result<u32> {
        let used = self.builder().interface.shared_bytes;
        let start = used.next_multiple_of(bytes.clamp(4, 16).next_power_of_two());
        let (end, most) = (u64::from(start) + u64::from(bytes), limits::SHARED_BYTES);
        if end > most.into() {
            return Err(
                self.limit(format_args!("the kernel needs {end} bytes of shared memory, and the most is {most}"))
            );
        }
        self.builder().interface.shared_bytes = (end as u32).next_multiple_of(4);
        Ok(start)
    }

    /// The workgroup's lanes take the words in turn.
    fn zero_shared(&mut self, start: u32, end: u32) {
        if start >= end {
            return;
        }
        let (zero, step) = (self.emit.word(0), self.workgroup_lanes() * 4);
        let first = self.local_index() * 4 + start;
        let (in_range, access) =
            (first.less(end), Access { space: Space::Shared, bytes: 4, align: 4, coherence: Coherence::Plain });
        self.builder().begin_if(in_range.value, Hint::None);
        self.repeat(first, |offset| {
            self.builder().store(access, Address { base: None, offset: offset.value, imm: 0 }, zero.value);
            let next = offset + step;
            (next, !next.less(end))
        });
        self.builder().end();
        self.barrier(Some(Fence { scope: Scope::Workgroup, acquire: true, release: true, global: false }));
    }

    fn built_in_of(&self, variable: Inst<'_>) -> Result<BuiltIn> {
        let number = self.module.decoration(variable.id(), Decoration::BuiltIn);
        let number = number.ok_or_else(|| self.unsupported("an input that is not a built-in variable"))?;
        BuiltIn::from_u32(number).ok_or_else(|| self.unsupported(format_args!("built-in variable {number}")))
    }

    /// A built-in variable is computed where it is read, unless its components are indexed.
    fn input_variable(&mut self, variable: Inst<'a>) -> Result<Pointer> {
        let pointer = self.pointer_to_variable(variable, Root::BuiltIn(self.built_in_of(variable)?))?;
        if !self.state.survey.uses(variable.id()).has(Uses::INDEXED) {
            return Ok(pointer);
        }
        let (value, copy) = (self.load(pointer, Qualifiers::default())?, self.local_variable(variable)?);
        self.store(copy, value, Qualifiers::default())?;
        Ok(copy)
    }

    pub(super) fn local_variable(&mut self, variable: Inst<'a>) -> Result<Pointer> {
        let (pointer, uses) = (self.pointer_to_variable(variable, Root::Table)?, self.state.survey.uses(variable.id()));
        let ty = pointer.pointee;
        let (count, bytes, initialiser) = (self.ty(ty).count, self.ty(ty).bytes, initialiser(variable));
        let in_memory = uses.has(Uses::INDEXED) || count > MOST_SSA_SCALARS;
        // Until it is filled, a variable is undefined, so it may as well hold the constant from the start.
        let filling = self.state.survey.filling(variable.id()).or(initialiser);
        let only_value = filling.filter(|&id| initialiser.is_none_or(|it| it == id) && !uses.has(Uses::WRITTEN));
        if let Some(constant) = only_value.filter(|_| in_memory && count >= FEWEST_TABLE_SCALARS) {
            let imm = self.constant_table(constant, ty)?.into();
            return Ok(Pointer { imm, coherence: Coherence::Constant, ..pointer });
        }
        let root = if in_memory {
            if bytes > limits::LOCAL_BYTES {
                let most = limits::LOCAL_BYTES;
                return Err(self.limit(format_args!("a local variable takes {bytes} bytes, and the most is {most}")));
            }
            self.spend(bytes as usize / 4)?;
            Root::Slot(self.builder().slot(variable.id(), bytes))
        } else {
            Root::Variables(self.declare_variables(ty)?)
        };
        let pointer = Pointer::new(pointer.ty, ty, root);
        let first = match initialiser {
            Some(id) => self.object_of(id, ty)?,
            // Else a value would seem to be carried from one call to the next.
            None if !in_memory
                && self.state.flow.loops > 0
                && variable.operand(0)? == StorageClass::Function as u32 =>
            {
                self.undefined(ty)?
            }
            None => return Ok(pointer),
        };
        self.store(pointer, first, Qualifiers::default())?;
        Ok(pointer)
    }
}

fn initialiser(variable: Inst<'_>) -> Option<Id> {
    variable.operands().get(if variable.is(Op::UntypedVariableKHR) { 2 } else { 1 }).copied()
}
