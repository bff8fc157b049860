//! Turns an instruction's passes into operations. An operand that a function cannot read in place goes through a
//! temporary.

use wavelane_isa::{Operand, Rest, Type, Wave};

use super::compute::{Argument, Compute, Extraction, Landing};
use super::float::Float;
use super::half::{Half, Widened};
use super::moves::{Broadcast, Move};
use super::value::{Function, Relation, lanewise};
use super::{Destination, Flow, Location, Pass, Source};
use crate::error::{Cause, Outcome};
use crate::lanes::Lanes;
use crate::loader::Descriptor;
use crate::mode::Mode;
use crate::registers::{Active, Slot, TEMPORARIES, Vgpr};
use crate::step::Action;

/// The temporaries of one pass: two for each of its three sources.
const PASS_TEMPORARIES: usize = TEMPORARIES / 2;

/// The operations for one or two passes, which all read before any writes.
pub(crate) fn lower(passes: &[Pass], kernel: &Descriptor, mode: Mode) -> Outcome<Vec<Action>> {
    let mut lowering = Lowering { wave: kernel.wave, mode, actions: Vec::new() };
    let temporary = |pass: usize, source: usize| (kernel.vgprs + PASS_TEMPORARIES * pass + 2 * source) as u16;
    let mut arguments = Vec::new();
    for (number, pass) in passes.iter().enumerate() {
        let earlier = passes[0].destination.filter(|_| number > 0);
        arguments.push([0, 1, 2].map(|index| match pass.sources[index] {
            Some(source) => lowering.argument(pass, index, source, earlier, temporary(number, index)),
            None => absent(),
        }));
    }
    for (number, (pass, arguments)) in passes.iter().zip(arguments).enumerate() {
        lowering.result(pass, arguments, temporary(number, 0))?;
    }
    Ok(lowering.actions)
}

fn absent() -> Argument {
    Argument::whole([0; 2], Type::None)
}

/// What can be done to a float before or after an instruction's own function.
#[derive(Clone, Copy)]
enum Change {
    Flush,
    /// An output modifier.
    Scale(u8),
    Clamp {
        nan_to_zero: bool,
    },
}

impl Change {
    /// Other types than the plain floats are left alone.
    fn function(self, ty: Type) -> Option<Function> {
        match ty {
            Type::F16 => Some(self.of_type::<Half>()),
            Type::F32 => Some(self.of_type::<f32>()),
            Type::F64 => Some(self.of_type::<f64>()),
            _ => None,
        }
    }

    fn of_type<F: Float>(self) -> Function {
        match self {
            Self::Flush => lanewise!(|a: F| a.flushed()),
            Self::Scale(1) => lanewise!(|a: F| F::round(a.wide() * 2.0 + 0.0)),
            Self::Scale(2) => lanewise!(|a: F| F::round(a.wide() * 4.0 + 0.0)),
            Self::Scale(_) => lanewise!(|a: F| F::round(a.wide() * 0.5 + 0.0)),
            Self::Clamp { nan_to_zero: false } => lanewise!(|a: F| F::round(a.wide().clamp(0.0, 1.0) + 0.0)),
            Self::Clamp { .. } => lanewise!(|a: F| F::round(if a.wide() > 0.0 { a.wide().min(1.0) } else { 0.0 })),
        }
    }
}

struct Lowering {
    wave: Wave,
    mode: Mode,
    actions: Vec<Action>,
}

impl Lowering {
    /// A function of one source, into a temporary.
    fn unary(&self, function: Function, source: Argument, temporary: u16, active: Active) -> Compute {
        Compute {
            run: function.run,
            result: Landing::whole(temporary),
            active,
            makes_nans: false,
            relation: Relation::default(),
            ieee: self.mode.ieee(),
            sources: [source, absent(), absent()],
            flow: Flow::All,
            extraction: Extraction::default(),
            mask_source: Slot::source(Operand::None, Type::Mask, self.wave),
            mask_results: [Slot::result(Operand::None, Type::Mask, self.wave); 2],
        }
    }

    /// Prepares a source. `earlier` is what the other pass writes before this one reads.
    fn argument(
        &mut self,
        pass: &Pass,
        index: usize,
        source: Source,
        earlier: Option<Destination>,
        temporary: u16,
    ) -> Argument {
        let (field, temporaries) = (source.field, [temporary, temporary + 1]);
        let dwords = 1 + usize::from(field.bits == 64);
        let mut argument = self.fetch(source, temporaries);
        if let Some(plan) = pass.dpp.as_ref().filter(|_| index == 0) {
            for (dword, to) in temporaries.into_iter().enumerate().take(dwords) {
                let from =
                    if dword == 0 { argument.clone() } else { Argument::whole([argument.vgprs[1]; 2], source.ty) };
                self.actions.push(Action::Move(Move::Dpp { plan: plan.clone(), from, to }));
            }
            (argument.constant, argument.vgprs) = (None, temporaries);
        }
        let fits = field.bits >= 32 || field.bits == 16 && pass.function.source_widths[index] == 16 && !source.widen;
        if !fits || source.clear | source.flip != 0 || earlier.is_some_and(|written| written.overlaps(source)) {
            argument = self.extract(source, argument, temporaries);
        }
        let flushes = !pass.exact_bits && self.mode.flushes_sources(source.ty);
        if let Some(flush) = Change::Flush.function(source.ty).filter(|_| flushes) {
            self.actions.push(Action::Compute(self.unary(flush, argument, temporary, Active::All)));
            argument = Argument::whole(temporaries, source.ty);
        }
        argument
    }

    /// The one or two dwords that hold a source's field.
    fn fetch(&mut self, Source { location, field, ty, .. }: Source, temporaries: [u16; 2]) -> Argument {
        let halves = if field.bits < 32 { [field.is_high(); 2] } else { [false, true] };
        let argument = Argument { halves, ..Argument::whole(temporaries, ty) };
        let from = match location {
            Location::Vgpr(first) => return Argument { vgprs: [field.vgpr(first), first + 1], ..argument },
            Location::Scalar(slot) => slot,
        };
        if let Some(bits) = from.constant().filter(|_| field.bits < 64) {
            let lanes = Lanes([(bits >> (field.from & 32)) as u32; 64]);
            return Argument { constant: Some(Box::new(Vgpr { lanes, poison: [0; 2] })), ..argument };
        }
        for (shift, to) in [field.from & 32, 32].into_iter().zip(temporaries).take(field.bits.div_ceil(32) as usize) {
            self.actions.push(Action::Broadcast(Broadcast { from, shift, used: field.mask(), to }));
        }
        argument
    }

    /// Narrows the top dword to the field, and applies the sign modifiers.
    fn extract(&mut self, source: Source, argument: Argument, [low, high]: [u16; 2]) -> Argument {
        let bits = source.field.bits;
        let (up, down) =
            if bits < 32 && !source.widen { (32 - source.field.from % 16 - bits, 32 - bits) } else { (0, 0) };
        let kept = if source.sign_extend { u32::MAX } else { u32::MAX >> down } & !source.clear;
        let function = match bits {
            _ if source.widen => lanewise!(with op |a: Widened| op.extraction.signed(a.0.to_bits())),
            32.. => lanewise!(with op |a: u32| op.extraction.signed(a)),
            _ => {
                lanewise!(with op |a: u16| op.extraction.signed(op.extraction.field(a)))
            }
        };
        let (top, to, vgprs) = match argument.vgprs {
            [first, second] if bits == 64 => (Argument::whole([second; 2], source.ty), high, [first, high]),
            _ => (argument, low, [low; 2]),
        };
        let extraction = Extraction { up: up as u8, down: down as u8, kept, flipped: source.flip };
        self.actions.push(Action::Compute(Compute { extraction, ..self.unary(function, top, to, Active::All) }));
        Argument::whole(vgprs, source.ty)
    }

    /// Computes a pass, changes its result as the mode and the modifiers ask, and stores it.
    fn result(&mut self, pass: &Pass, sources: [Argument; 3], temporary: u16) -> Outcome {
        let active = match pass.dpp {
            _ if pass.scalar => Active::First,
            Some(_) => Active::Exchanged,
            None => Active::Exec,
        };
        let mut last = Compute {
            makes_nans: pass.makes_nans,
            relation: pass.relation,
            sources,
            flow: pass.flow,
            mask_source: Slot::source(pass.mask_source, Type::Mask, self.wave),
            mask_results: pass.mask_destinations.map(|mask| Slot::result(mask, Type::Mask, self.wave)),
            ..self.unary(pass.function, absent(), temporary, active)
        };
        let (mut width, mut store) = (pass.function.result_width, None);
        if let Some(Destination { location, field, rest, ty }) = pass.destination {
            for function in self.changes(pass, ty)?.into_iter().flatten().filter_map(|change| change.function(ty)) {
                let next = self.unary(function, Argument::whole([temporary, temporary + 1], ty), temporary, active);
                self.actions.push(Action::Compute(std::mem::replace(&mut last, next)));
                width = function.result_width;
            }
            match location {
                Location::Scalar(to) => store = Some(Move::ToScalar { from: temporary, to }),
                Location::Vgpr(first) if field.bits >= 32 => last.result = Landing::whole(field.vgpr(first)),
                Location::Vgpr(vgpr) if field.bits == 16 && width == 16 && rest != Rest::SignExtend => {
                    last.result = Landing { vgpr, is_high: field.is_high(), keeps_other: rest == Rest::Preserve };
                }
                Location::Vgpr(to) => store = Some(Move::Insert { from: temporary, to, field, rest, active }),
            }
        }
        self.actions.push(Action::Compute(last));
        self.actions.extend(store.map(Action::Move));
        Ok(())
    }

    fn changes(&self, pass: &Pass, ty: Type) -> Outcome<[Option<Change>; 3]> {
        let mode = self.mode;
        if ty.is_float() && !mode.rounds_to_nearest(ty) {
            return Cause::IllegalInstruction.trap("the emulator models no rounding mode but to nearest");
        }
        if ty.is_float() && pass.omod != 0 && (mode.ieee() || !mode.flushes_results(ty)) {
            return Cause::Disputed.trap("an output modifier may be ignored in IEEE mode, or if denormals are kept");
        }
        Ok([
            (pass.omod != 0).then_some(Change::Scale(pass.omod)),
            pass.clamp.then_some(Change::Clamp { nan_to_zero: mode.clamps_nan_to_zero() }),
            mode.flushes_results(ty).then_some(Change::Flush),
        ])
    }
}

impl Destination {
    fn overlaps(self, source: Source) -> bool {
        let (Location::Vgpr(written), Location::Vgpr(read)) = (self.location, source.location) else { return false };
        self.field.vgpr(written) == source.field.vgpr(read) && self.field.mask() & source.field.mask() != 0
    }
}
