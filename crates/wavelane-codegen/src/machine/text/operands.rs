//! Reads operands, and keeps the names of values.

use std::str::FromStr;

use index_vec::IndexVec;
use rustc_hash::FxHashMap;

use super::{NAMED_OPERANDS, NUMBERED_OPERANDS, REGISTER_CLASSES, named};
use crate::machine::{Class, Code, Form, MAX_WORDS, Operand, Reg, VCC};

pub fn number<T: FromStr>(text: &str) -> Result<T, String> {
    text.parse().map_err(|_| format!("{text:?} is not a number in range"))
}

fn length(text: &str) -> Result<usize, String> {
    let words = number(text)?;
    (1..=MAX_WORDS).contains(&words).then_some(words).ok_or(format!("a value has 1 to {MAX_WORDS} words, not {words}"))
}

/// The text before the first `separator`, and any after it.
pub fn split(text: &str, separator: char) -> (&str, Option<&str>) {
    text.split_once(separator).map_or((text, None), |(before, after)| (before, Some(after)))
}

/// The parts of `%name:type[slice]@place`.
struct Register<'a> {
    name: &'a str,
    ty: Option<&'a str>,
    slice: Option<&'a str>,
    place: Option<&'a str>,
}

impl<'a> Register<'a> {
    fn new(text: &'a str) -> Option<Self> {
        let (rest, place) = split(text, '@');
        let (rest, slice) = split(rest, '[');
        let (name, ty) = split(rest, ':');
        name.starts_with(['%', '$']).then_some(Self { name, ty, slice, place })
    }
}

/// The class, the first number and the length of registers that are written as in assembly.
fn physical(code: &Code, text: &str) -> Option<(Class, u8, usize)> {
    let (file, numbers) = text.split_at_checked(1).filter(|_| code.form == Form::Physical)?;
    if text == "vcc" {
        return Some((Class::Scalar, VCC, code.wave.mask_dwords().into()));
    }
    let (first, last) = split(numbers.trim_matches(['[', ']']), ':');
    let (first, last): (u8, u8) = (first.parse().ok()?, last.unwrap_or(first).parse().ok()?);
    let words = Some(usize::from(last.checked_sub(first)?) + 1).filter(|&words| words <= MAX_WORDS)?;
    Some((named(&REGISTER_CLASSES, file)?, first, words))
}

#[derive(Default)]
pub struct Values<'a> {
    by_name: FxHashMap<&'a str, Operand>,
    is_placed: IndexVec<Reg, bool>,
}

impl<'a> Values<'a> {
    /// Creates each value whose type the line gives, so that an earlier line can name it too.
    pub fn declare(&mut self, code: &mut Code, line: &'a str) -> Result<(), String> {
        for Register { name, ty, .. } in line.split([' ', ',', '(', ')']).filter_map(Register::new) {
            let Some(ty) = ty else { continue };
            let (bare, prefers_vcc) = ty.strip_suffix(".vcc").map_or((ty, false), |bare| (bare, true));
            let (class, words) = bare.split_at_checked(1).unwrap_or_default();
            let class = named(&REGISTER_CLASSES, class).ok_or(format!("{ty:?} is not a type such as s1 or v4"))?;
            let words = length(words)?;
            let value = *self.by_name.entry(name).or_insert_with(|| code.new_value(class, words));
            if (value.class, usize::from(value.words)) != (class, words) {
                return Err(format!("{name:?} has another type on an earlier line"));
            }
            code.mark(value, |info| (info.is_variable, info.prefers_vcc) = (name.starts_with('$'), prefers_vcc));
        }
        Ok(())
    }

    pub fn operand(&mut self, code: &mut Code, text: &str) -> Result<Operand, String> {
        let text = text.trim();
        if let Some(register) = Register::new(text) {
            return self.register(code, &register);
        }
        if let Some((class, first, words)) = physical(code, text) {
            let value = code.new_value(class, words);
            return self
                .place(code, value, &format!("{}{first}", if value.is_vector() { 'v' } else { 's' }))
                .map(|()| value);
        }
        let (name, words) = split(text, '*');
        let digits = name.trim_start_matches(char::is_alphabetic);
        let operand = if let Some(class) = named(&NAMED_OPERANDS, name) {
            Operand::numbered(class, 0)
        } else if let Some(class) = named(&NUMBERED_OPERANDS, &name[..name.len() - digits.len()]) {
            Operand::numbered(class, number::<u16>(digits)?.into())
        } else {
            let bits = name.strip_prefix("0x").map_or_else(|| name.parse(), |hex| i64::from_str_radix(hex, 16));
            let bits = bits.ok().filter(|bits| (i32::MIN.into()..=u32::MAX.into()).contains(bits));
            Operand::constant(bits.ok_or(format!("{text:?} is not an operand"))? as u32)
        };
        Ok(operand.part(0, words.map_or(Ok(1), length)?))
    }

    fn register(&mut self, code: &mut Code, register: &Register) -> Result<Operand, String> {
        let name = register.name;
        let mut operand = *self.by_name.get(name).ok_or(format!("{name:?} is never defined"))?;
        if let Some(slice) = register.slice {
            let (first, last) = split(slice.strip_suffix(']').ok_or("a slice ends in `]`")?, ':');
            let (first, last): (usize, usize) = (number(first)?, number(last.unwrap_or(first))?);
            if first > last || last >= operand.words.into() {
                return Err(format!("{name:?} has no words {first} to {last}"));
            }
            operand = operand.part(first, last + 1 - first);
        }
        match (register.place, code.form == Form::Allocated) {
            (None, false) => Ok(operand),
            (Some(place), true) => self.place(code, operand, place).map(|()| operand),
            _ => Err(format!("{name:?} needs a place in allocated code, and can have none before")),
        }
    }

    fn place(&mut self, code: &mut Code, operand: Operand, place: &str) -> Result<(), String> {
        let first: u8 = match (place.strip_prefix(if operand.is_vector() { 'v' } else { 's' }), place) {
            (None, "vcc") => VCC,
            (digits, _) => number(digits.ok_or(format!("{place:?} is in the wrong register file"))?)?,
        };
        code.places.resize(code.regs.len(), 0);
        self.is_placed.resize(code.regs.len(), false);
        for (offset, reg) in (0..).zip(operand.regs()) {
            let number = first.checked_add(offset).ok_or("the tuple runs past the last register")?;
            if std::mem::replace(&mut self.is_placed[reg], true) && code.places[reg] != number {
                return Err(format!("{place:?} is not where an earlier line has this value"));
            }
            code.places[reg] = number;
        }
        Ok(())
    }
}
