//! What a shader declares its buffers and push constants to hold.

use std::collections::HashSet;

use wavelane::Binding;
use wavelane_spirv::raw::Inst;
use wavelane_spirv::spirv::{Decoration, Op, StorageClass};
use wavelane_spirv::{Id, Module};

use super::element::Element;

/// A buffer in which all numbers have one type.
#[derive(Clone, Copy)]
pub struct Declared {
    pub element: Element,
    /// If it holds only vectors, or columns of matrices, with gaps between them: the numbers in a vector, and in its stride.
    pub padded_rows: Option<(u64, u64)>,
}

pub struct Declarations<'a> {
    module: &'a Module,
    /// The entry point's global variables, as far as the module tells them from the others'.
    variables: Vec<Inst<'a>>,
    pushed_addresses: &'a [(u32, Binding)],
}

impl<'a> Declarations<'a> {
    pub fn new(module: &'a Module, entry: Option<&str>, pushed_addresses: &'a [(u32, Binding)]) -> Self {
        let mut variables: Vec<_> =
            module.globals().filter(|inst| inst.is(Op::Variable) || inst.is(Op::UntypedVariableKHR)).collect();
        // Only from SPIR-V 1.4 on does an entry point list its buffers.
        if module.version() >= (1, 4) && module.entry_points().nth(1).is_some() {
            let is_chosen = |it: &wavelane_spirv::raw::EntryPoint<'_>| {
                it.model == wavelane_spirv::spirv::ExecutionModel::GLCompute && entry.is_none_or(|name| it.name == name)
            };
            let listed: HashSet<_> = module.entry_points().filter(is_chosen).flat_map(|it| it.interface).collect();
            variables.retain(|variable| listed.contains(&variable.id()));
        }
        Self { module, variables, pushed_addresses }
    }

    pub fn buffer(&self, binding: Binding) -> Option<Declared> {
        let decoration = |variable: &Inst<'_>, decoration| self.module.decoration(variable.id(), decoration);
        let bound = self.variables.iter().filter(|variable| {
            decoration(variable, Decoration::Binding) == Some(binding.binding)
                && decoration(variable, Decoration::DescriptorSet).unwrap_or(0) == binding.set
        });
        let pushed = self.pushed_addresses.iter().filter(|pushed| pushed.1 == binding);
        let pointees = pushed.filter_map(|&(offset, _)| self.pushed_pointee(offset));
        self.describe(bound.filter_map(|&variable| self.contents(variable)).chain(pointees).collect())
    }

    pub fn push_constants(&self) -> Option<Declared> {
        self.describe(self.push_constant_blocks().collect())
    }

    fn push_constant_blocks(&self) -> impl Iterator<Item = Id> {
        let pushed = self.variables.iter().filter(|it| it.operand(0) == Ok(StorageClass::PushConstant as u32));
        pushed.filter_map(|&variable| self.contents(variable))
    }

    fn contents(&self, variable: Inst<'_>) -> Option<Id> {
        let holder = if variable.is(Op::Variable) { self.module.get(variable.ty())? } else { variable };
        holder.operand(1).ok()
    }

    /// What the pointer at `offset` in the push constants points to.
    fn pushed_pointee(&self, offset: u32) -> Option<Id> {
        let block = self.module.get(self.push_constant_blocks().next()?)?;
        let mut decorations = self.module.all_decorations(block.id());
        let member = decorations.find(|it| it.kind == Some(Decoration::Offset) && it.operands == [offset])?.member?;
        self.module.get(block.operand(member as usize).ok()?).filter(|ty| ty.is(Op::TypePointer))?.operand(1).ok()
    }

    fn describe(&self, types: Vec<Id>) -> Option<Declared> {
        let element = self.sole_element(types.clone())?;
        let padded_rows = if let [ty] = types[..] { self.padded_rows(ty, element) } else { None };
        Some(Declared { element, padded_rows })
    }

    fn sole_element(&self, mut pending: Vec<Id>) -> Option<Element> {
        let (mut seen, mut found) = (HashSet::new(), None);
        while let Some(id) = pending.pop() {
            let ty = self.module.get(id)?;
            let (kind, bits) = match (ty.op()?, ty.operands()) {
                _ if !seen.insert(id) => continue,
                (Op::TypeInt, &[bits, signed]) => (if signed == 0 { 'u' } else { 'i' }, bits),
                (Op::TypeFloat, &[bits]) => ('f', bits),
                (Op::TypeStruct, members) => {
                    pending.extend(members);
                    continue;
                }
                (Op::TypeVector | Op::TypeMatrix | Op::TypeArray | Op::TypeRuntimeArray, &[part, ..]) => {
                    pending.push(part);
                    continue;
                }
                _ => return None,
            };
            let element = Element::new(kind, bits as usize / 8)?;
            if *found.get_or_insert(element) != element {
                return None;
            }
        }
        found
    }

    fn padded_rows(&self, ty: Id, element: Element) -> Option<(u64, u64)> {
        let padded = |length: u32, stride: u32| {
            let room = u64::from(stride) / element.bytes as u64;
            (room > length.into()).then_some((length.into(), room))
        };
        let (mut ty, mut stride, mut holder) = (self.module.get(ty)?, None, ty);
        loop {
            let part = match (ty.op()?, ty.operands()) {
                (Op::TypeStruct, &[only]) => {
                    holder = ty.id();
                    only
                }
                (Op::TypeMatrix, &[column, columns]) => {
                    let find = |kind| self.module.all_decorations(holder).find(|it| it.kind == Some(kind));
                    stride = find(Decoration::MatrixStride)?.value().ok();
                    if find(Decoration::RowMajor).is_some() {
                        return padded(columns, stride?);
                    }
                    column
                }
                (Op::TypeArray | Op::TypeRuntimeArray, &[part, ..]) => {
                    stride = self.module.decoration(ty.id(), Decoration::ArrayStride);
                    part
                }
                (Op::TypeVector, &[_, length]) => return padded(length, stride?),
                _ => return None,
            };
            ty = self.module.get(part).filter(|part| part.offset() < ty.offset())?;
        }
    }
}
