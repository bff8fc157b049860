//! The rules of one instruction: the classes and lengths of its operands, its constraints and the constant bus.

use wavelane_isa::{Flags, Format, Op, Type};

use super::require;
use crate::machine::{Class, Code, Form, Inst, Kind, Operand};

type Verdict = Result<(), &'static str>;

pub fn check(code: &Code, inst: &Inst) -> Verdict {
    for &operand in inst.defs.iter().chain(&inst.srcs) {
        check_slice(code, operand)?;
        let is_spilled = operand.is_slot() || operand.class == Class::Argument;
        let may_be_spilled =
            code.form >= Form::Allocated && matches!(inst.kind, Kind::Move | Kind::Copy | Kind::Undefined);
        require(!is_spilled || may_be_spilled, "only the allocator's copies can name a spill slot")?;
        require(operand.class != Class::Undef, "only an argument can be undefined")?;
    }
    if inst.constraints.tied {
        let (def, old) = (inst.defs[0], inst.srcs[inst.tied_source()]);
        require(
            def.is_register() && (code.form < Form::OutOfSsa || code.is_same_place(old, def)),
            "a tied result has left its source",
        )?;
        require(if old.is_register() { old.words } else { 1 } == def.words, "a tied source has another length")?;
        require(def.is_vector() || !old.is_vector(), "an SGPR is tied to a VGPR")?;
        require(!inst.constraints.early[0], "a result is both tied and early")?;
    }
    let mut others = inst.defs[1..].iter().chain(&inst.srcs[1..]);
    require(others.all(|operand| operand.class != Class::Array), "an array cannot be named there")?;
    require(!inst.constraints.not_last || inst.srcs[0].is_vector(), "only a VGPR can be the last")?;
    let (def, has_one_def) = (inst.defs[0], inst.defs[0].is_register() && inst.defs[1] == Operand::NONE);
    match inst.kind {
        _ if [def.class, inst.srcs[0].class].contains(&Class::Array) => check_array_access(code, inst),
        Kind::Plain | Kind::Effect | Kind::Load { .. } | Kind::Narrow { .. } | Kind::Flip => check_hardware(code, inst),
        Kind::LoadArguments => {
            require(
                inst.op.format() == Format::Smem && inst.mods.offset >= 0 && has_one_def && inst.srcs[0].is_register(),
                "arguments come by a scalar load",
            )?;
            check_hardware(code, inst)
        }
        Kind::Copy | Kind::Move if def.is_slot() || inst.srcs[0].is_slot() || inst.srcs[0].class == Class::Argument => {
            check_spill(inst)
        }
        Kind::Copy => check_copy(code, def, inst.srcs[0]),
        Kind::Move => {
            require(code.form >= Form::Allocated && inst.srcs[0].is_register(), "only the allocator moves registers")?;
            check_copy(code, def, inst.srcs[0])
        }
        Kind::Collect => {
            require(has_one_def && code.form < Form::OutOfSsa, "only SSA collects values")?;
            let parts = || inst.srcs.iter().filter(|&&part| part != Operand::NONE);
            require(def.is_vector() || parts().all(|part| !part.is_vector()), "an SGPR cannot take a VGPR")?;
            require(parts().map(|part| part.words).sum::<u8>() == def.words, "the parts do not fill the tuple")
        }
        Kind::Undefined => require(has_one_def || def.is_slot(), "it needs one result"),
        Kind::Launch { register } => {
            let is_aligned = usize::from(register) % code.alignment(def.class, def.words.into()) == 0;
            require(has_one_def && is_aligned && register < 32, "the launch fills no such register")
        }
        Kind::ConstantAddress => require((def.class, def.words) == (Class::Scalar, 2), "an address is two SGPRs"),
        Kind::Barrier | Kind::Fence(_) | Kind::Opaque => Ok(()),
    }
}

fn check_slice(code: &Code, operand: Operand) -> Verdict {
    if !operand.is_register() {
        return Ok(());
    }
    let info = code.regs[operand.reg()];
    require(info.class == operand.class && info.index + operand.words <= info.words, "an operand is not in its value")?;
    let alignment = code.alignment(operand.class, operand.words.into());
    require(usize::from(info.index) % alignment == 0, "a slice starts where no tuple can")
}

pub fn check_copy(code: &Code, to: Operand, from: Operand) -> Verdict {
    check_slice(code, to).and(check_slice(code, from))?;
    require(to.is_register() || to.class == Class::Exec, "a copy needs a register to write")?;
    let words = |operand: Operand| if operand.class == Class::Exec { code.wave.mask_dwords() } else { operand.words };
    let is_readable = from.is_register() || matches!(from.class, Class::Exec | Class::Ttmp);
    require(from.is_const() || (is_readable && words(from) == words(to)), "a copy's two sides differ in length")?;
    require(to.is_vector() || !from.is_vector(), "an SGPR cannot take a VGPR")?;
    let longest = if to.is_vector() { 1 } else { 2 };
    let may_be_long = code.form < Form::OutOfSsa && from.is_register();
    require(may_be_long || words(to) <= longest, "a copy moves one word, or a pair of SGPRs")
}

fn check_array_access(code: &Code, inst: &Inst) -> Verdict {
    let ([to, _], [from, index, ..]) = (inst.defs, inst.srcs);
    let is_store = to.class == Class::Array;
    let (word, other) = if is_store { (to, from) } else { (from, to) };
    require(word.number() < code.array_words && (word.words, other.words) == (1, 1), "the arrays have no such word")?;
    let is_scalar_data = is_store && matches!(other.class, Class::Scalar | Class::Const);
    require(other.is_vector() || is_scalar_data, "a word of an array moves to or from a register")?;
    let relative = if is_store { Op::VMovreldB32 } else { Op::VMovrelsB32 };
    let is_relative = (inst.kind, inst.op, index.class, index.words) == (Kind::Plain, relative, Class::Scalar, 1);
    require(inst.kind == Kind::Copy || (is_relative && code.target.has(relative)), "this cannot reach an array")
}

fn check_spill(inst: &Inst) -> Verdict {
    let (to, from) = (inst.defs[0], inst.srcs[0]);
    let is_valid = match (inst.kind, to.class, from.class) {
        (Kind::Copy, ..) => to == from,
        (_, Class::Scalar, Class::Argument) => {
            to.words <= 2 && (inst.srcs[1].class, inst.srcs[1].words) == (Class::Scalar, 2)
        }
        (_, Class::Scalar, Class::ScalarSlot) | (_, Class::ScalarSlot, Class::Scalar) => to.words == 1,
        (_, Class::Vector | Class::WholeWave, Class::VectorSlot) | (_, Class::VectorSlot, Class::Vector) => {
            to.words == 1
        }
        _ => false,
    };
    require(is_valid && to.words == from.words, "no instruction makes this spill or reload")
}

fn check_hardware(code: &Code, inst: &Inst) -> Verdict {
    let (info, format) = (inst.op.info(), inst.op.format());
    require(code.target.has(inst.op), "the target lacks this instruction")?;
    let is_scalar_unit = format.is_salu() || format == Format::Smem;
    // The table cannot know the widths of an image instruction.
    let shape = (format == Format::Image).then(|| inst.mods.image_shape());
    for (&def, ty) in inst.defs.iter().zip(info.defs).filter(|(def, _)| **def != Operand::NONE) {
        require(def.is_register() || matches!(def.class, Class::Exec | Class::Null), "a result cannot go there")?;
        let is_scalar = is_scalar_unit || ty == Type::Mask || inst.op.is(Flags::SCALAR_RESULT);
        require(def.is_vector() != is_scalar, "a result is in the wrong register file")?;
        let words = shape.map_or(ty.dwords(code.wave), |shape| inst.op.texel_dwords(shape.dmask));
        require(!def.is_register() || def.words == words, "a result has the wrong length")?;
    }
    for (at, (&source, ty)) in inst.srcs.iter().zip(info.srcs).enumerate() {
        if inst.is_tied(at) {
            continue;
        }
        require(source == Operand::NONE || ty != Type::None, "there are too many sources")?;
        let is_needed = ty != Type::None && !format.is_memory() && info.tied != Some(at as u8);
        require(source != Operand::NONE || !is_needed, "a source is missing")?;
        // With a base in SGPRs, a global access has a 32-bit offset in place of an address.
        let is_offset = format == Format::Global && at == 0 && inst.srcs[2] != Operand::NONE;
        let words = match shape {
            Some(shape) => inst.op.image_source_dwords(shape, inst.srcs[3] != Operand::NONE)[at],
            None if is_offset => 1,
            None => ty.dwords(code.wave),
        };
        require(!source.is_register() || source.words == words, "a source has the wrong length")?;
        let is_sampler = at == 1 && inst.op.is(Flags::SAMPLER);
        let is_scalar = is_scalar_unit || ty == Type::Mask || (format.is_vmem() && at == 2) || is_sampler;
        require(!(is_scalar && source.is_vector()), "a source that must be scalar is in a VGPR")?;
        let is_vector = format.is_memory() && !is_scalar;
        require(!is_vector || source.is_vector() || source == Operand::NONE, "a source must be in a VGPR")?;
    }
    if code.form >= Form::Legal { check_scalar_sources(code, inst) } else { Ok(()) }
}

fn check_scalar_sources(code: &Code, inst: &Inst) -> Verdict {
    let distinct = |is_counted: &dyn Fn(usize) -> bool| {
        (0..3)
            .filter(|&at| {
                !inst.is_tied(at)
                    && is_counted(at)
                    && !inst.srcs[..at].iter().any(|&other| code.is_same_place(other, inst.srcs[at]))
            })
            .count()
    };
    let literals = distinct(&|at| inst.is_literal(at));
    require(literals <= 1, "there are two literals")?;
    let registers = distinct(&|at| matches!(inst.srcs[at].class, Class::Scalar | Class::Exec | Class::Ttmp));
    let room = if inst.op.is(Flags::ONE_SCALAR) { 1 } else { code.target.constant_bus.into() };
    require(!inst.op.format().is_valu() || literals + registers <= room, "the constant bus is overfull")
}
