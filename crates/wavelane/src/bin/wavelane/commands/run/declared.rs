//! What a shader declares its buffers and push constants to hold.

use std::collections::HashSet;

use wavelane::{Binding, Shader};
use wavelane_spirv::Resolved;
use wavelane_spirv::raw::Inst;
use wavelane_spirv::resolved::{Descriptor, Kind, MatrixLayout, TypeId};
use wavelane_spirv::spirv::StorageClass;

use super::element::Element;
use super::resources::Resources;

/// A buffer in which all numbers have one type.
#[derive(Clone, Copy)]
pub struct Declared {
    pub element: Element,
    /// If it holds only vectors, or columns of matrices, with gaps between them: the numbers in a vector, and in its stride.
    pub padded_rows: Option<(u64, u64)>,
}

pub struct Declarations<'a> {
    pub resources: Resources,
    resolved: Resolved<'a>,
    /// The entry point's global variables, as far as the module tells them from the others'.
    variables: Vec<Inst<'a>>,
    pushed_addresses: &'a [(u32, Binding)],
}

impl<'a> Declarations<'a> {
    pub fn new(shader: &'a Shader, entry: Option<&str>, pushed_addresses: &'a [(u32, Binding)]) -> Self {
        let (module, resolved) = (shader.module(), Resolved::new(shader.module(), shader.specs()));
        let mut variables = resolved.variables().to_vec();
        // Only from SPIR-V 1.4 on does an entry point list its buffers.
        if module.version() >= (1, 4)
            && module.entry_points().nth(1).is_some()
            && let Ok(entry) = module.compute_entry_point(entry)
        {
            let listed: HashSet<_> = entry.interface.iter().collect();
            variables.retain(|variable| listed.contains(&variable.id()));
        }
        Self { resources: Resources::new(&resolved, entry), resolved, variables, pushed_addresses }
    }

    pub fn buffer(&self, binding: Binding) -> Option<Declared> {
        let descriptor = Some(Descriptor { set: binding.set, binding: binding.binding });
        let bound = self.variables.iter().filter(|&&variable| self.resolved.descriptor(variable) == descriptor);
        let pushed = self.pushed_addresses.iter().filter(|pushed| pushed.1 == binding);
        let pointees = pushed.filter_map(|&(offset, _)| self.pushed_pointee(offset));
        self.describe(bound.filter_map(|&variable| self.contents(variable)).chain(pointees).collect())
    }

    pub fn push_constants(&self) -> Option<Declared> {
        self.describe(self.push_constant_blocks().collect())
    }

    fn push_constant_blocks(&self) -> impl Iterator<Item = TypeId> {
        let pushed = self.variables.iter().filter(|it| it.operand(0) == Ok(StorageClass::PushConstant as u32));
        pushed.filter_map(|&variable| self.contents(variable))
    }

    fn contents(&self, variable: Inst<'_>) -> Option<TypeId> {
        self.resolved.contents(variable).ok().filter(|&ty| ty != TypeId::NOTHING)
    }

    /// What the pointer at `offset` in the push constants points to.
    fn pushed_pointee(&self, offset: u32) -> Option<TypeId> {
        let members = self.resolved.members(self.push_constant_blocks().next()?);
        let member = members.iter().find(|member| member.offset == offset)?;
        let Kind::Pointer { pointee, .. } = self.resolved[member.ty].kind else { return None };
        self.resolved.find_type(pointee?)
    }

    fn describe(&self, types: Vec<TypeId>) -> Option<Declared> {
        let element = self.sole_element(types.clone())?;
        let padded_rows = if let [ty] = types[..] { self.padded_rows(ty, element) } else { None };
        Some(Declared { element, padded_rows })
    }

    fn sole_element(&self, mut pending: Vec<TypeId>) -> Option<Element> {
        let (mut seen, mut found) = (HashSet::new(), None);
        while let Some(ty) = pending.pop() {
            match self.resolved[ty].kind {
                _ if !seen.insert(ty) => {}
                Kind::Scalar(scalar) => {
                    let element = Element::of(scalar)?;
                    if *found.get_or_insert(element) != element {
                        return None;
                    }
                }
                Kind::Struct { .. } => pending.extend(self.resolved.members(ty).iter().map(|member| member.ty)),
                Kind::Vector(elements) | Kind::Matrix(elements) | Kind::Array(elements) => pending.push(elements.ty),
                _ => return None,
            }
        }
        found
    }

    fn padded_rows(&self, mut ty: TypeId, element: Element) -> Option<(u64, u64)> {
        let padded = |length: u32, stride: u32| {
            let room = u64::from(stride) / element.bytes as u64;
            (room > length.into()).then_some((length.into(), room))
        };
        let (mut layout, mut stride) = (MatrixLayout::default(), None);
        loop {
            match (self.resolved[ty].kind, self.resolved.members(ty)) {
                (_, [only]) => (ty, layout) = (only.ty, only.layout),
                (Kind::Matrix(columns), _) if layout.row_major => return padded(columns.length, layout.stride),
                (Kind::Vector(components), _) => return padded(components.length, stride?),
                _ => (ty, stride) = self.resolved.elements(ty, layout).map(|it| (it.ty, Some(it.stride)))?,
            }
        }
    }
}
