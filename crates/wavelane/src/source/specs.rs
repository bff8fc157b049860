//! Specialisation constants: finds the one that each `ID=VALUE` names, and gives it its value.

use wavelane_spirv::Module;
use wavelane_spirv::raw::{Inst, one_line};
use wavelane_spirv::spirv::{Decoration, Op};

use super::value::Type;
use super::{SourceError, SourceOptions};

/// What became of [`SourceOptions::specs`].
#[derive(Clone, Debug, Default)]
pub(super) struct Specs {
    /// Each `SpecId`, with the bits of its value.
    pub values: Vec<(u32, u64)>,
    /// The keys that the shader lacks.
    pub unknown: Vec<String>,
}

fn constants(module: &Module) -> impl Iterator<Item = (u32, Inst<'_>)> {
    module.globals().filter_map(|inst| Some((module.decoration(inst.id(), Decoration::SpecId)?, inst)))
}

fn type_of(module: &Module, constant: Inst<'_>) -> Option<Type> {
    let ty = module.get(constant.ty())?;
    Some(match (ty.op()?, ty.operands()) {
        (Op::TypeBool, _) => Type::Bool,
        (Op::TypeInt, &[bits @ 1..=64, signed]) => Type::Integer { bits, signed: signed != 0 },
        (Op::TypeFloat, [16]) => Type::F16,
        (Op::TypeFloat, [32]) => Type::F32,
        (Op::TypeFloat, [64]) => Type::F64,
        _ => return None,
    })
}

pub(super) fn resolve(module: &Module, options: &SourceOptions) -> Result<Specs, SourceError> {
    let mut specs = Specs::default();
    for (key, value) in &options.specs {
        let is_named = |inst: Inst<'_>| module.name(inst.id()).is_some_and(|name| name == key.as_str());
        match constants(module).find(|&(id, inst)| key.parse() == Ok(id) || is_named(inst)) {
            Some((id, inst)) => {
                let bits = parse(type_of(module, inst), key, value)?;
                // Constants with one id all get these bits, and one of them may be narrower.
                for twin in constants(module).filter(|twin| twin.0 == id).map(|twin| type_of(module, twin.1)) {
                    if matches!(twin, Some(Type::Integer { bits: width @ ..64, .. }) if bits >> width != 0) {
                        parse(twin, key, value)?;
                    }
                }
                specs.values.retain(|&(earlier, _)| earlier != id);
                specs.values.push((id, bits));
            }
            None if options.allow_unknown_specs => specs.unknown.push(key.clone()),
            None => {
                let describe = |(id, inst): (u32, Inst<'_>)| {
                    module.name(inst.id()).map_or_else(|| id.to_string(), |name| format!("{id} ({name})"))
                };
                return Err(unknown("specialisation constant", key, constants(module).map(describe)));
            }
        }
    }
    Ok(specs)
}

/// The module's bytes with `values` as the constants' defaults. Nothing moves.
pub(super) fn with_defaults(module: &Module, values: &[(u32, u64)]) -> Vec<u8> {
    let mut words = module.words().to_vec();
    for (id, inst) in constants(module) {
        let Some(&(_, bits)) = values.iter().find(|value| value.0 == id) else { continue };
        let words = &mut words[inst.offset() as usize..inst.end() as usize];
        if inst.is(Op::SpecConstantTrue) || inst.is(Op::SpecConstantFalse) {
            let op = if bits == 0 { Op::SpecConstantFalse } else { Op::SpecConstantTrue };
            words[0] = words[0] & !0xffff | op as u32;
        } else if inst.is(Op::SpecConstant) {
            // A narrow literal fills its word with its sign.
            let bits = type_of(module, inst).map_or(bits, |ty| ty.extend(bits));
            words[3..].iter_mut().zip([bits as u32, (bits >> 32) as u32]).for_each(|(word, new)| *word = new);
        }
    }
    words.into_iter().flat_map(u32::to_le_bytes).collect()
}

pub(super) fn unknown(what: &str, key: &str, known: impl Iterator<Item = String>) -> SourceError {
    let known = known.collect::<Vec<_>>().join(", ");
    let known = if known.is_empty() { "none" } else { &known };
    SourceError::Invalid(one_line(format_args!("there is no {what} `{key}`; the shader has {known}")))
}

/// The bits of `value` for the constant `key`, whose type is `None` if it cannot be set.
pub(super) fn parse(ty: Option<Type>, key: &str, value: &str) -> Result<u64, SourceError> {
    match ty {
        Some(ty) => ty.parse(value).ok_or_else(|| bad_value(key, value, &ty.expected())),
        None => Err(SourceError::Invalid(one_line(format_args!("the constant `{key}` has a type that cannot be set")))),
    }
}

pub(super) fn bad_value(key: &str, value: &str, expected: &str) -> SourceError {
    SourceError::Invalid(one_line(format_args!("the constant `{key}` takes {expected}, not `{value}`")))
}
