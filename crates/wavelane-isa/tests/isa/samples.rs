//! Many forms of every row of the table.

use wavelane_isa::Operand::{Const, Sgpr, Vcc, Vgpr};
use wavelane_isa::{
    Dim, Dpp, Dpp8, Dpp16, DppCtrl, Encoding, Flags, Format, ImageShape, Inst, Modifiers, Op, Operand, Scope, Target,
    Type, Wave, Words,
};

pub struct Sample {
    pub inst: Inst,
    pub dual: Option<Inst>,
    pub encoding: Encoding,
    pub words: Words,
}

/// One target of each kind, at each of its wave sizes.
pub fn machines() -> impl Iterator<Item = (&'static Target, Wave)> {
    let targets = ["gfx942", "gfx1030", "gfx1100", "gfx1151", "gfx1201"].map(|name| Target::by_name(name).unwrap());
    targets.into_iter().flat_map(|target| target.waves.iter().map(move |&wave| (target, wave)))
}

/// The instruction on plain registers.
fn plain(op: Op, target: &Target) -> Inst {
    let info = op.info();
    let scalar = !info.format.is_valu() && !info.format.is_vmem() && info.format != Format::Ds;
    let register = |ty: Type, scalar: bool, number: u8| match ty {
        Type::None => Operand::None,
        Type::Mask => Vcc,
        _ if scalar => Sgpr(number),
        _ => Vgpr(number + 2),
    };
    let mut inst = Inst::new(op, &[], &[]);
    inst.defs = std::array::from_fn(|at| register(info.defs[at], scalar || op.is(Flags::SCALAR_RESULT), 16));
    inst.srcs = std::array::from_fn(|at| {
        let selects_lane = at > 0 && matches!(op, Op::VReadlaneB32 | Op::VPermlane16B32 | Op::VPermlanex16B32);
        let scalar_only = op == Op::VWritelaneB32 || op.is(Flags::SCALAR_RESULT) && op.is(Flags::TRANSCENDENTAL);
        let addresses = info.format.is_vmem() && at >= 2;
        register(info.srcs[at], scalar || selects_lane || scalar_only || addresses, 32 + 8 * at as u8)
    });
    match op {
        Op::VWritelaneB32 => inst.srcs[1] = Const(5),
        Op::VDivScaleF32 | Op::VDivScaleF64 => inst.srcs[1] = inst.srcs[0],
        _ if info.format == Format::Buffer && op.is(Flags::ATOMIC) => inst.defs[0] = inst.srcs[1],
        _ if info.format.is_texture() && op.is(Flags::SAMPLER) => inst.srcs[1] = Sgpr(4),
        Op::VSwapB32 => inst.defs[1] = inst.srcs[0],
        Op::SBarrierSignal => inst.srcs[0] = Const(u32::MAX),
        Op::SWaitcntVscnt => inst.srcs[0] = Operand::Null,
        Op::SMovkI32 | Op::SCmovkI32 | Op::SSetregImm32B32 => inst.srcs[0] = Const(0x1234),
        Op::VFmaakF32 | Op::VFmaakF16 | Op::SFmaakF32 => inst.srcs[2] = Const(0x1234),
        _ if op.is(Flags::LITERAL) || info.format == Format::Sopk && info.srcs[1] != Type::None => {
            inst.srcs[1] = Const(0x1234)
        }
        _ if info.format == Format::Vop3p && !op.is(Flags::MIXED) => inst.mods = Modifiers::PACKED,
        _ if op.is(Flags::COMPARE) && op.is(Flags::WRITES_EXEC) && target.null_register => inst.defs[0] = Operand::None,
        _ => {}
    }
    if let Some(tied) = info.tied {
        inst.srcs[usize::from(tied)] = inst.defs[0];
    }
    inst
}

fn constants(ty: Type) -> Vec<Operand> {
    let values: &[u64] = match ty {
        Type::B16 | Type::F16 => &[0, 7, 0xfff0, 0x3c00, 0x3118, 0x1234, 0xc567],
        Type::PkF16 | Type::PkI16 => &[7, 0xffff_ffff, 0x3c00, 0x3f80_0000, 0x3c00_3c00, 0x1234],
        Type::B64 => &[7, -3i64 as u64, 0x1234, 0x8000_0000, 0x3ff0 << 48],
        Type::F64 => &[0, 7, 0xc010 << 48, 0x4059 << 48, 1 << 32, 0x3f80 << 48, 0x3fc4_5f30_6dc9_c882],
        _ => &[0, 64, 0xffff_fff0, 0xbf00_0000, 0x3e22_f983, 0x8123_4567, 0x3c00],
    };
    values.iter().map(|&bits| Operand::from_bits(bits, ty).unwrap()).collect()
}

fn changed(inst: Inst, change: impl FnOnce(&mut Inst)) -> Inst {
    let mut inst = inst;
    change(&mut inst);
    inst
}

fn alu_variants(base: Inst, target: &Target) -> Vec<Inst> {
    let (op, info) = (base.op, base.op.info());
    let mut all = Vec::new();
    if op.is(Flags::READS_M0) || info.format == Format::Sopk || op.name().contains("pc_") {
        return all;
    }
    if matches!(op, Op::VSwapB32 | Op::SBarrierSignal) {
        return all;
    }
    let free =
        |at: &usize| info.srcs[*at] != Type::None && info.tied != Some(*at as u8) && !base.srcs[*at].is_constant();
    // The first source of `v_div_scale` must be one of the others.
    for at in (if op.name().contains("div_scale") { 2 } else { 0 }..3).filter(free) {
        let registers = [Sgpr(4), Vgpr(200), Vcc].into_iter();
        for source in registers.chain(constants(info.srcs[at])) {
            all.push(changed(base, |inst| inst.srcs[at] = source));
        }
        if !matches!(op, Op::VDot2accF32F16 | Op::VDot4cI32I8)
            && (!op.is(Flags::DOT) || info.srcs[0].is_float() || op.is(Flags::ZERO_ONLY))
        {
            all.push(changed(base, |inst| inst.mods.neg = 1 << at));
            all.push(changed(base, |inst| inst.mods.abs = 1 << at));
        }
        if info.srcs[at].is_16_bit() || info.format == Format::Vop3p && !op.is(Flags::DOT) {
            all.push(changed(base, |inst| inst.mods.op_sel = 1 << at));
        }
        if info.format == Format::Vop3p && !op.is(Flags::DOT.or(Flags::MATRIX)) {
            all.push(changed(base, |inst| inst.mods.op_sel_hi ^= 1 << at));
        }
    }
    if !info.format.is_valu() {
        return all;
    }
    if matches!(op, Op::VFmaF32 | Op::VFmaF16) {
        let in_place = all
            .iter()
            .filter(|inst| inst.srcs[2] == base.srcs[2])
            .map(|&inst| changed(inst, |inst| inst.srcs[2] = inst.defs[0]));
        all.extend(in_place.collect::<Vec<_>>());
    }
    if info.defs[0].is_16_bit() && info.tied.is_none() {
        all.push(changed(base, |inst| inst.mods.op_sel = 8));
    }
    if op.is(Flags::MATRIX) {
        all.push(changed(base, |inst| inst.srcs[2] = inst.defs[0]));
    }
    if op.is(Flags::MATRIX.or(Flags::FLOAT8).or(Flags::ZERO_ONLY)) {
        all.push(changed(base, |inst| inst.mods.clamp = true));
        all.extend([1, 2, 3, 8].map(|op_sel| changed(base, |inst| inst.mods.op_sel = op_sel)));
    }
    if op.is(Flags::PERMUTE) {
        all.push(changed(base, |inst| inst.mods.op_sel = 1));
    }
    if info.defs[0].is_float() && info.srcs[0].is_float() && !op.is(Flags::DOT) {
        all.push(changed(base, |inst| inst.mods.clamp = true));
        all.push(changed(base, |inst| inst.mods.omod = 3));
    }
    for at in (0..2).filter(|&at| info.defs[at] == Type::Mask) {
        all.push(changed(base, |inst| inst.defs[at] = Sgpr(6)));
    }
    let masked = Dpp16 { row_mask: 0xa, bank_mask: 0x3, bound_ctrl: true, ..Dpp16::new(DppCtrl::RowShr(3)) };
    let mut eight = Dpp8::new([7, 6, 5, 4, 0, 1, 2, 3]);
    eight.fetch_inactive = true;
    for dpp in [Dpp::Dpp16(masked), Dpp::Dpp8(eight)] {
        let base = changed(base, |inst| inst.mods.dpp = Some(dpp));
        all.push(base);
        all.extend((1..3).filter(free).map(|at| changed(base, |inst| inst.srcs[at] = Sgpr(4))));
        if !op.is(Flags::DOT) {
            all.push(changed(base, |inst| inst.mods.neg = 1));
        }
    }
    if op == Op::VMovB32 {
        all.extend(DppCtrl::all(target).map(|ctrl| base.with(Modifiers::dpp(ctrl.into()))));
    }
    all
}

fn memory_variants(base: Inst, target: &Target) -> Vec<Inst> {
    let (op, format) = (base.op, base.op.format());
    let accesses = op.is(Flags::LOAD.or(Flags::STORE).or(Flags::ATOMIC));
    let mut all = vec![base];
    let optional: &[&[usize]] = match format {
        Format::Smem => &[&[1]],
        Format::Global => &[&[2]],
        Format::Scratch => &[&[0], &[2], &[0, 2]],
        Format::Buffer => &[&[0]],
        _ => &[],
    };
    all.extend(
        optional.iter().map(|gone| changed(base, |inst| gone.iter().for_each(|&at| inst.srcs[at] = Operand::None))),
    );
    if format.is_vmem() && op.is(Flags::ATOMIC) {
        all.push(changed(base, |inst| inst.defs[0] = Operand::None));
    }
    let offsets = match format {
        Format::Smem if base.src_type(0) == Type::B128 => 0..=*target.scalar_offsets.end(),
        Format::Smem => target.scalar_offsets.clone(),
        Format::Global => target.global_offsets.clone(),
        Format::Scratch => target.scratch_offsets.clone(),
        Format::Buffer => 0..=4095,
        _ => 0x0201..=0xffff,
    };
    for inst in all.clone() {
        if accesses || format == Format::Ds {
            all.extend([offsets.start(), offsets.end()].map(|&offset| inst.with(Modifiers::offset(offset))));
        }
        if format == Format::Global {
            let caches = [Scope::Workgroup, Scope::Device, Scope::System].map(|scope| target.cache(op, scope));
            all.extend(caches.map(|cache| inst.with(Modifiers { cache, ..Modifiers::NONE })));
        }
    }
    all
}

/// Each dimension, with the address whole and split at each place, and some masks and cache policies.
fn texture_variants(base: Inst, target: &Target) -> Vec<Inst> {
    let op = base.op;
    let mut all = vec![base];
    if op.format() == Format::Image {
        let shaped = |dim, dmask, split| {
            let inst = changed(base, |inst| inst.srcs[3] = if split == 0 { Operand::None } else { Vgpr(200) });
            inst.with(Modifiers::image(ImageShape { dim, dmask, split }))
        };
        let gathers = op.sampling().is_some_and(|sampling| sampling.gather);
        let dims = Dim::ALL.into_iter().filter(|dim| !gathers || dim.axes() == 2);
        let dmask = if op == Op::ImageAtomicCmpswap { 3 } else { 1 };
        all = dims.flat_map(|dim| (0..op.address_dwords(dim)).map(move |split| shaped(dim, dmask, split))).collect();
        for inst in all.iter().filter(|inst| inst.mods.image_shape().split <= 3) {
            assert!(inst.encode(Encoding::Full, target, Wave::W32).is_ok(), "{}: {inst:?}", target.name);
        }
        all.extend([4, 10, 13, 15].map(|dmask| shaped(Dim::D2, dmask, 0)));
    }
    let first = all[0];
    if op.is(Flags::ATOMIC) {
        all.push(changed(first, |inst| inst.defs[0] = Operand::None));
    }
    all.extend(
        [Scope::Workgroup, Scope::System].map(|scope| changed(first, |inst| inst.mods.cache = target.cache(op, scope))),
    );
    all
}

/// Each form of `op` that the encoder accepts.
pub fn forms(op: Op, target: &Target, wave: Wave) -> Vec<Sample> {
    let base = plain(op, target);
    let variants = match op.format() {
        Format::Smem | Format::Ds | Format::Global | Format::Scratch | Format::Buffer => memory_variants(base, target),
        Format::TexelBuffer | Format::Image => texture_variants(base, target),
        _ if matches!(op, Op::SWaitcnt | Op::SDelayAlu) => {
            (0..0x600).step_by(7).map(|bits| Inst::immediate(op, bits)).collect()
        }
        _ => [vec![base], alu_variants(base, target)].concat(),
    };
    let mut samples = Vec::new();
    for inst in variants {
        let mut short = inst;
        let encoding = short.shrink(target);
        let was_legal = inst.encode(Encoding::Full, target, wave).is_ok();
        assert!(
            !was_legal || short.encode(encoding, target, wave).is_ok(),
            "{}: shrinking broke {inst:?}",
            target.name
        );
        for (inst, encoding) in [(inst, Encoding::Full), (short, encoding)] {
            samples.extend(inst.encode(encoding, target, wave).map(|words| Sample {
                inst,
                dual: None,
                encoding,
                words,
            }));
        }
    }
    if op.leads_dual() && wave == Wave::W32 {
        samples.extend(Op::ALL.iter().filter(|&&other| target.has(other)).filter_map(|&other| {
            let second = changed(plain(other, target), |inst| {
                for operand in inst.defs.iter_mut().chain(&mut inst.srcs) {
                    if let Vgpr(number) = operand {
                        *number += 1;
                    }
                }
            });
            let words = base.encode_dual(&second, target).ok()?;
            Some(Sample { inst: base, dual: Some(second), encoding: Encoding::Short, words })
        }));
    }
    samples
}

pub fn all(target: &Target, wave: Wave) -> Vec<Sample> {
    let present = Op::ALL.iter().filter(|&&op| target.has(op));
    let by_op = present.map(|&op| {
        let forms = forms(op, target, wave);
        assert!(!forms.is_empty(), "no form of {op:?}");
        forms
    });
    by_op.flatten().collect()
}
