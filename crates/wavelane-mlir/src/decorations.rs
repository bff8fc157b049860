//! Which decorations are written, which may be dropped, and which are refused.

use std::collections::BTreeMap;

use spirv::{BuiltIn, Decoration, FunctionParameterAttribute, Op, StorageClass};
use wavelane_spirv::Module;
use wavelane_spirv::raw::{self, Inst};

use crate::syntax::{list, optional};
use crate::types::{Kind, Type, Types};
use crate::{Result, dialect, lacks};

pub fn known(decoration: raw::Decoration<'_>) -> Result<Decoration> {
    decoration.kind.map_or_else(|| lacks(format_args!("decoration at word {}", decoration.inst.offset())), Ok)
}

/// Whether a decoration only permits an optimisation or informs a tool, so that the meaning survives without it.
pub fn is_hint(decoration: Decoration) -> bool {
    use Decoration::*;
    matches!(decoration, RelaxedPrecision | NoSignedWrap | NoUnsignedWrap | Uniform | UniformId | Alignment)
        || matches!(decoration, UserSemantic | UserTypeGOOGLE | CounterBuffer | GLSLShared | GLSLPacked)
}

/// Refuses each decoration of `inst` that is neither a hint nor among those that the caller has `handled`.
pub fn check(module: &Module, inst: Inst<'_>, handled: &[Decoration]) -> Result<()> {
    for decoration in module.decorations(inst.id()) {
        let kind = known(decoration)?;
        if !is_hint(kind) && !handled.contains(&kind) {
            return lacks(format_args!("decoration {kind:?} on {}", inst.name()));
        }
    }
    Ok(())
}

/// Refuses what cannot be kept on the result of an operation.
pub fn check_result(module: &Module, inst: Inst<'_>) -> Result<()> {
    use Decoration::{AliasedPointer, NoContraction, NonUniform, RestrictPointer};
    // Vulkan reads NonUniform from the pointer or image that is accessed, and not from a copy of its index.
    let is_copied_index = matches!(inst.op(), Some(Op::CopyObject | Op::Phi))
        && module.get(inst.ty()).is_some_and(|ty| ty.is(Op::TypeInt));
    let handled: &[_] =
        if is_copied_index { &[NonUniform, NoContraction] } else { &[NoContraction, RestrictPointer, AliasedPointer] };
    check(module, inst, handled)
}

/// The decorations of a variable of the type `ty`, as ` {binding = 0 : i32}`.
pub fn of_variable(module: &Module, types: &Types<'_>, variable: Inst<'_>, ty: Type) -> Result<String> {
    let mut attributes = BTreeMap::new();
    for decoration in module.decorations(variable.id()) {
        match (known(decoration)?, decoration.operands) {
            // The initialiser becomes a store.
            (Decoration::NonWritable, _) if variable.operands().len() > 1 => {}
            (Decoration::BuiltIn, _) => {
                let built_in = dialect::built_in(decoration.inst.enumerant(2, BuiltIn::from_u32)?)?;
                attributes.insert("built_in", format!(" = \"{built_in:?}\""));
            }
            (kind, _) if is_hint(kind) => {}
            (kind, operands) => {
                let Some(name) = variable_attribute(kind) else {
                    return lacks(format_args!("decoration {kind:?} on a variable"));
                };
                attributes.insert(name, operands.first().map(|value| format!(" = {value} : i32")).unwrap_or_default());
            }
        }
    }
    if needs_aliasing(types, ty) && !attributes.contains_key("restrict_pointer") {
        attributes.insert("aliased_pointer", String::new());
    }
    Ok(optional(" {", &list(attributes.iter().map(|(name, value)| format!("{name}{value}"))), "}"))
}

/// Whether `ty` is that of a local variable that holds physical pointers. The dialect demands that it says whether they
/// may alias, and it is always safe to say that they may.
pub fn needs_aliasing(types: &Types<'_>, ty: Type) -> bool {
    let Kind::Pointer { pointee, class: StorageClass::Function } = *types.kind(ty) else { return false };
    types.is_physical_pointer(pointee) || is_array_of_physical_pointers(types, pointee)
}

/// The decoration of a parameter of the type `ty`, as ` {spirv.decoration = …}`. The dialect has room for one.
pub fn of_parameter(module: &Module, types: &Types<'_>, parameter: Inst<'_>, ty: Type) -> Result<String> {
    let mut kept = match *types.kind(ty) {
        Kind::Pointer { pointee, .. } if types.is_physical_pointer(pointee) => Some(Decoration::AliasedPointer),
        Kind::Pointer { pointee, .. } if is_array_of_physical_pointers(types, pointee) => {
            return lacks("parameter that points to an array of physical pointers");
        }
        _ => types.is_physical_pointer(ty).then_some(Decoration::Aliased),
    };
    for decoration in module.decorations(parameter.id()) {
        match known(decoration)? {
            kind if is_hint(kind) || is_promise(kind, decoration.operands) => {}
            // On a physical pointer itself, this can only mean what `Aliased` does.
            Decoration::AliasedPointer if kept == Some(Decoration::Aliased) && types.is_physical_pointer(ty) => {}
            kind @ (Decoration::Aliased | Decoration::AliasedPointer | Decoration::Coherent) => {
                if let Some(other) = kept.replace(kind).filter(|&other| other != kind) {
                    return lacks(format_args!("parameter that is both {kind:?} and {other:?}"));
                }
            }
            kind => return lacks(format_args!("decoration {kind:?} on a parameter")),
        }
    }
    Ok(kept.map(|kind| format!(" {{spirv.decoration = #spirv.decoration<{kind:?}>}}")).unwrap_or_default())
}

fn is_array_of_physical_pointers(types: &Types<'_>, ty: Type) -> bool {
    matches!(*types.kind(ty), Kind::Array { element, .. } if types.is_physical_pointer(element))
}

/// Whether a decoration of a parameter only tells what the function will not do with it.
fn is_promise(kind: Decoration, operands: &[u32]) -> bool {
    use FunctionParameterAttribute::*;
    match kind {
        Decoration::Restrict | Decoration::RestrictPointer | Decoration::NonReadable | Decoration::NonWritable => true,
        Decoration::FuncParamAttr => {
            let attribute = operands.first().and_then(|&word| FunctionParameterAttribute::from_u32(word));
            matches!(attribute, Some(NoAlias | NoCapture | NoWrite | NoReadWrite))
        }
        _ => false,
    }
}

/// The attribute for a decoration of a variable, which MLIR's serialiser turns back into that decoration.
fn variable_attribute(decoration: Decoration) -> Option<&'static str> {
    Some(match decoration {
        Decoration::Aliased => "aliased",
        Decoration::AliasedPointer => "aliased_pointer",
        Decoration::Binding => "binding",
        Decoration::Coherent => "coherent",
        Decoration::DescriptorSet => "descriptor_set",
        Decoration::Flat => "flat",
        Decoration::Invariant => "invariant",
        Decoration::Location => "location",
        Decoration::NonReadable => "non_readable",
        Decoration::NonWritable => "non_writable",
        Decoration::NoPerspective => "no_perspective",
        Decoration::Patch => "patch",
        Decoration::Restrict => "restrict",
        Decoration::RestrictPointer => "restrict_pointer",
        _ => return None,
    })
}
