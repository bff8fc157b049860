//! `missing-nonuniform`

use spirv::{Capability, Decoration, Dim, Op, StorageClass};
use wavelane_spirv::Id;
use wavelane_spirv::raw::Inst;

use super::{Operand, Requirement, Rule, Wording};
use crate::graph::{Kind, root_variable};
use crate::opcodes::{is_atomic, uses_image};
use crate::shader::Shader;
use crate::{Scope, Severity, names};

/// A longer way from a variable to its use is not followed to its end.
const MAX_LINKS: usize = 64;

// Compilers, by their numbers in the Khronos registry.
const GLSLANG: u16 = 8;
const SHADERC: u16 = 13;
const NAGA: u16 = 28;

pub(super) fn require(shader: &Shader<'_>, op: Op, inst: Inst<'_>, is_regrouped: bool) -> Option<Requirement> {
    let count = match op {
        Op::Load | Op::Store | Op::ArrayLength | Op::CooperativeVectorLoadNV | Op::CooperativeVectorStoreNV => 1,
        Op::CopyMemory => 2,
        _ if is_atomic(op) || uses_image(op) => 1,
        _ => return None,
    };
    let mut resources = inst.operands().iter().take(count).filter_map(|&id| Resource::of(shader, id, uses_image(op)));
    let resource =
        resources.find(|resource| !resource.is_marked(shader, op) || resource.missing_capability(shader).is_some())?;
    let severity =
        if resource.is_out_of_reach(shader, op) && !shader.options.strict { Severity::Note } else { Severity::Error };
    let group = shader.invocation_group();
    // A workgroup holds whole subgroups, so there the subgroup alone decides.
    let (scope, alternative) = match is_regrouped || shader.options.subgroup_size == Some(1) {
        true => (group, None),
        false => (Scope::Subgroup, Some(group).filter(|_| !shader.has_workgroups())),
    };
    let operand = Some(Operand { id: resource.links[0], descriptor_only: true });
    Some(Requirement {
        severity,
        operand,
        alternative,
        ..Requirement::flow(Rule::MissingNonuniform, inst, scope, describe)
    })
}

/// A pointer or an image that may have been picked from an array of descriptors.
pub(crate) struct Resource {
    /// The operand, then what it is made from, back to the access chains that pick.
    pub links: Vec<Id>,
    /// What the arrays on the way need.
    pub capabilities: Vec<Capability>,
    /// The indices that pick.
    indices: Vec<Id>,
}

impl Resource {
    /// `None` if `id` is no resource, or is plainly always the same one.
    pub fn of(shader: &Shader<'_>, id: Id, is_image: bool) -> Option<Self> {
        let Shader { module, types, .. } = shader;
        let is_resource =
            |class| matches!(class, StorageClass::Uniform | StorageClass::StorageBuffer | StorageClass::Image);
        if !is_image
            && !matches!(types.kind(types.of(id)), Kind::Pointer { class: Some(class), .. } if is_resource(class))
        {
            return None;
        }
        let mut resource = Self { links: Vec::new(), capabilities: Vec::new(), indices: Vec::new() };
        resource.follow(shader, id, &mut { MAX_LINKS });
        let is_waived = || module.capabilities().any(|capability| capability == Capability::DescriptorHeapEXT);
        (!resource.links.is_empty() && !is_waived()).then(|| {
            resource.links.reverse();
            resource
        })
    }

    /// Returns whether `id` may vary, and records it if so.
    fn follow(&mut self, shader: &Shader<'_>, id: Id, fuel: &mut usize) -> bool {
        let Some(inst) = shader.module.get(id) else { return false };
        *fuel = fuel.saturating_sub(1);
        let varies = match (inst.op(), inst.operands()) {
            (Some(Op::Variable), &[class, ..]) => {
                matches!(StorageClass::from_u32(class), Some(StorageClass::Function | StorageClass::Private))
            }
            (Some(Op::UntypedVariableKHR), _) => false,
            _ if *fuel == 0 => true,
            (Some(Op::SampledImage), &[image, sampler]) => {
                self.follow(shader, image, fuel) | self.follow(shader, sampler, fuel)
            }
            (Some(Op::Load | Op::CopyObject | Op::Image | Op::ImageTexelPointer), &[base, ..]) => {
                self.follow(shader, base, fuel)
            }
            (Some(Op::AccessChain | Op::InBoundsAccessChain), [base, indices @ ..]) => {
                self.follow(shader, *base, fuel) | self.pick(shader, *base, indices)
            }
            _ => {
                self.capabilities.extend(capability(shader, inst.ty()));
                true
            }
        };
        self.links.extend(varies.then_some(id));
        varies
    }

    /// Returns whether an index that is not constant picks among descriptors.
    fn pick(&mut self, shader: &Shader<'_>, base: Id, indices: &[Id]) -> bool {
        let types = &shader.types;
        let Kind::Pointer { class: Some(class), target: mut ty } = types.kind(types.of(base)) else { return false };
        let before = self.indices.len();
        for &index in indices {
            let Some(element) = types.part(ty, None).filter(|_| types.is_descriptor_array(class, ty)) else { break };
            self.indices.extend(Some(index).filter(|&index| types.constant(index).is_none()));
            ty = element;
        }
        let picks = self.indices.len() > before;
        self.capabilities.extend(picks.then(|| capability(shader, types.of(base))).flatten());
        picks
    }

    fn is_marked(&self, shader: &Shader<'_>, op: Op) -> bool {
        // Compilers mark the pointer to a buffer's length at the descriptor, if at all.
        let candidates = if op == Op::ArrayLength { &self.links[..] } else { &self.links[..1] };
        candidates.iter().any(|&id| shader.module.has_decoration(id, Decoration::NonUniform))
    }

    pub fn missing_capability(&self, shader: &Shader<'_>) -> Option<Capability> {
        self.capabilities.iter().copied().find(|&needed| shader.module.capabilities().all(|it| it != needed))
    }

    fn has_any_mark(&self, shader: &Shader<'_>) -> bool {
        self.links.iter().chain(&self.indices).any(|&id| shader.module.has_decoration(id, Decoration::NonUniform))
    }

    /// Whether the author did all that the language allows, and its compiler lost the mark or the capability.
    fn is_out_of_reach(&self, shader: &Shader<'_>, op: Op) -> bool {
        let is_on_buffer = || shader.module.get(self.links[0]).is_some_and(|it| !it.is(Op::ImageTexelPointer));
        self.has_any_mark(shader)
            && match shader.module.generator() {
                GLSLANG | SHADERC => op == Op::ArrayLength || (is_atomic(op) && is_on_buffer()),
                _ => is_from_naga(shader),
            }
    }
}

/// naga writes its number in the half of the word that is meant for a version.
fn is_from_naga(shader: &Shader<'_>) -> bool {
    shader.module.generator() == NAGA || shader.module.words()[2] == u32::from(NAGA)
}

/// What lets a shader pick among descriptors of type `ty`, or of the type that `ty` points to.
fn capability(shader: &Shader<'_>, ty: Id) -> Option<Capability> {
    use Capability::*;
    let (class, ty) = match shader.types.kind(ty) {
        Kind::Pointer { class, target } => (class?, shader.types.strip_arrays(target)),
        _ => (StorageClass::UniformConstant, ty),
    };
    let mut definition = shader.module.get(ty)?;
    if definition.is(Op::TypeSampledImage) {
        definition = shader.module.get(definition.operand(0).ok()?)?;
    }
    Some(match (class, definition.op()?, definition.operands()) {
        (StorageClass::Uniform, ..) if !shader.module.has_decoration(ty, Decoration::BufferBlock) => {
            UniformBufferArrayNonUniformIndexing
        }
        (StorageClass::Uniform | StorageClass::StorageBuffer, ..) => StorageBufferArrayNonUniformIndexing,
        (_, Op::TypeSampler, _) => SampledImageArrayNonUniformIndexing,
        (_, Op::TypeImage, &[_, dim, _, _, _, sampled, ..]) => match (Dim::from_u32(dim)?, sampled == 2) {
            (Dim::DimSubpassData, _) => InputAttachmentArrayNonUniformIndexing,
            (Dim::DimBuffer, true) => StorageTexelBufferArrayNonUniformIndexing,
            (Dim::DimBuffer, false) => UniformTexelBufferArrayNonUniformIndexing,
            (_, true) => StorageImageArrayNonUniformIndexing,
            (_, false) => SampledImageArrayNonUniformIndexing,
        },
        _ => return None,
    })
}

/// The resource that `requirement`, of this rule, is about.
pub(crate) fn resource(shader: &Shader<'_>, requirement: &Requirement) -> Option<Resource> {
    Resource::of(shader, requirement.operand?.id, uses_image(shader.module.inst_at(requirement.inst).op()?))
}

fn describe(shader: &Shader<'_>, inst: Inst<'_>, requirement: &Requirement) -> Wording {
    let (message, help) =
        resource(shader, requirement).zip(inst.op()).map(|(it, op)| diagnose(shader, op, &it)).unwrap_or_default();
    Wording {
        message,
        label: "may use one invocation's descriptor for the whole subgroup".into(),
        help: format!("{help}; `wavelane check --fix` can mend the SPIR-V"),
    }
}

/// The message and the help.
fn diagnose(shader: &Shader<'_>, op: Op, resource: &Resource) -> (String, &'static str) {
    let module = shader.module;
    let array = resource.links.last().and_then(|&link| root_variable(module, link));
    let array = array.map_or("an array of descriptors".into(), |array| format!("`{}`", names::of(module, array)));
    let (message, help) = match resource.missing_capability(shader) {
        Some(capability) if resource.is_marked(shader, op) => (
            format!("the access is marked NonUniform, but the module lacks the capability {capability:?}"),
            "mark the index too, as in `textures[nonuniformEXT(i)]`, so that the compiler declares it",
        ),
        _ if !resource.has_any_mark(shader) => (
            format!("the index into {array} may differ within a subgroup, and is not marked NonUniform"),
            "wrap the whole index, where it is used, in `nonuniformEXT(...)` or HLSL's `NonUniformResourceIndex(...)`",
        ),
        _ if module.get(resource.links[0]).is_some_and(|it| it.is(Op::SampledImage)) => (
            format!("the index into {array} is marked NonUniform, but the sampled image is not"),
            "a constructor drops the mark, so mark its result too: `nonuniformEXT(sampler2D(...))`",
        ),
        _ => (
            format!("the index into {array} is marked NonUniform, but the resource that is accessed is not"),
            "the mark must be on the operand of the access itself",
        ),
    };
    let is_compilers = is_from_naga(shader) || resource.is_out_of_reach(shader, op);
    (message, if is_compilers { "the compiler left this out, and the source cannot add it" } else { help })
}
