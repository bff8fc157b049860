//! The values of a WGSL shader's overrides.

use naga::back::PipelineConstants;
use naga::{Override, Scalar, ScalarKind, TypeInner};
use wavelane_spirv::resolved::FloatFormat;

use crate::source::specs::{self, Specs};
use crate::source::value::Type;
use crate::source::{SourceError, SourceOptions};

/// The values under the keys that naga wants, which are the `@id` if there is one, or else the name. Each fits its type
/// exactly, as naga would cut a fraction off and round a float a second time.
pub(super) fn resolve(
    module: &naga::Module,
    options: &SourceOptions,
) -> Result<(PipelineConstants, Specs), SourceError> {
    let all = || module.overrides.iter().filter_map(|(_, it)| Some((it, it.name.as_ref()?)));
    let (mut constants, mut specs) = (PipelineConstants::default(), Specs::default());
    for (key, value) in &options.specs {
        match all().find(|(it, name)| it.id.is_some_and(|id| key.parse() == Ok(id)) || *name == key) {
            Some((constant, name)) => {
                let ty = type_of(module, constant);
                let bits = specs::parse(ty, key, value)?;
                let number = ty.map(|ty| ty.value(bits)).filter(|number| number.is_finite());
                let number = number.ok_or_else(|| specs::bad_value(key, value, "a finite number"))?;
                constants.insert(constant.id.map_or_else(|| name.clone(), |id| id.to_string()), number);
            }
            None if options.allow_unknown_specs => specs.unknown.push(key.clone()),
            None => return Err(specs::unknown("override", key, all().map(|(_, name)| name.clone()))),
        }
    }
    Ok((constants, specs))
}

fn type_of(module: &naga::Module, constant: &Override) -> Option<Type> {
    let TypeInner::Scalar(Scalar { kind, width }) = module.types[constant.ty].inner else { return None };
    Some(match (kind, width) {
        (ScalarKind::Bool, _) => Type::Bool,
        (ScalarKind::Sint | ScalarKind::Uint, 2 | 4) => {
            Type::Integer { bits: 8 * u32::from(width), signed: kind == ScalarKind::Sint }
        }
        (ScalarKind::Float, 2) => Type::Float(FloatFormat::F16),
        (ScalarKind::Float, 4) => Type::Float(FloatFormat::F32),
        (ScalarKind::Float, 8) => Type::Float(FloatFormat::F64),
        _ => return None,
    })
}
