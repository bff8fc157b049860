//! Reads each `ID=VALUE` by the type of the specialisation constant that it names.

use half::f16;
use wavelane_spirv::Module;
use wavelane_spirv::raw::Inst;
use wavelane_spirv::spirv::{Decoration, Op};

use super::{SourceError, SourceOptions};

pub(super) fn resolve(module: &Module, options: &SourceOptions) -> Result<Vec<(u32, u64)>, SourceError> {
    let constants =
        || module.globals().filter_map(|inst| Some((module.decoration(inst.id(), Decoration::SpecId)?, inst)));
    let mut specs = Vec::new();
    for (key, value) in &options.specs {
        let is_named = |inst: Inst<'_>| module.name(inst.id()).is_some_and(|name| name == key.as_str());
        match constants().find(|&(id, inst)| key.parse() == Ok(id) || is_named(inst)) {
            Some((id, inst)) => {
                let bits = bits(module.def(inst.ty())?, value).map_err(|expected| bad_value(key, value, &expected))?;
                specs.retain(|&(earlier, _)| earlier != id);
                specs.push((id, bits));
            }
            None if options.allow_unknown_specs => {}
            None => {
                let describe = |(id, inst): (u32, Inst<'_>)| {
                    module.name(inst.id()).map_or_else(|| id.to_string(), |name| format!("{id} ({name})"))
                };
                return Err(unknown("specialisation constant", key, constants().map(describe)));
            }
        }
    }
    Ok(specs)
}

pub(super) fn unknown(what: &str, key: &str, known: impl Iterator<Item = String>) -> SourceError {
    let known = known.collect::<Vec<_>>().join(", ");
    let known = if known.is_empty() { "none" } else { &known };
    SourceError::Invalid(format!("there is no {what} `{key}`; the shader has {known}"))
}

pub(super) fn bad_value(key: &str, value: &str, expected: &str) -> SourceError {
    SourceError::Invalid(format!("the constant `{key}` takes {expected}, not `{value}`"))
}

/// A decimal or `0x` integer, `true` or `false`.
pub(super) fn integer(value: &str) -> Option<i128> {
    match value.strip_prefix("0x") {
        Some(digits) => i128::from_str_radix(digits, 16).ok(),
        None => value.parse().ok().or(value.parse::<bool>().ok().map(i128::from)),
    }
}

/// The bits of `value` in the type `ty`, or what the type would take.
fn bits(ty: Inst<'_>, value: &str) -> Result<u64, String> {
    let (bits, expected) = match (ty.op(), ty.operands()) {
        (Some(Op::TypeBool), _) => {
            (integer(value).filter(|n| matches!(n, 0 | 1)).map(|n| n as u64), "true or false".into())
        }
        (Some(Op::TypeInt), &[width @ 1..=64, signed]) => {
            let (least, most) =
                if signed == 0 { (0, (1 << width) - 1) } else { (-1 << (width - 1), (1 << (width - 1)) - 1) };
            // Hexadecimal gives the bits, so it may fill a signed type.
            let range = if value.starts_with("0x") { 0..=(1 << width) - 1 } else { least..=most };
            let number = integer(value).filter(|number| range.contains(number));
            (
                number.map(|number| number as u64 & u64::MAX >> (64 - width)),
                format!("an integer from {least} to {most}"),
            )
        }
        (Some(Op::TypeFloat), [16]) => {
            (value.parse().ok().map(|x| f16::from_f64(x).to_bits().into()), "a number".into())
        }
        (Some(Op::TypeFloat), [32]) => (value.parse().ok().map(|x: f32| x.to_bits().into()), "a number".into()),
        (Some(Op::TypeFloat), [64]) => (value.parse().ok().map(f64::to_bits), "a number".into()),
        _ => (None, "a type that Wavelane cannot set".into()),
    };
    bits.ok_or(expected)
}
