//! What the float mode and the output modifiers do to a column of floats, and which NaN a result is.

use wavelane_isa::{Type, Wave};

use super::Pass;
use super::float::{Float, Nan};
use super::half::Half;
use super::value::{Column, Input, Inputs};
use crate::error::{Cause, Outcome};
use crate::lanes::{all_ones_if, ballot, lanes_of, vectorised};
use crate::mode::Mode;

/// Evaluates `$body` with `$float` as the type that `$ty` names. Other types give the default.
macro_rules! with_float {
    ($ty:expr, $float:ident => $body:expr) => {
        match $ty {
            Type::F32 => {
                type $float = f32;
                $body
            }
            Type::F16 => {
                type $float = Half;
                $body
            }
            Type::F64 => {
                type $float = f64;
                $body
            }
            _ => Default::default(),
        }
    };
}

#[inline(always)]
fn get<F: Float>([low, high]: &Column, lane: usize) -> F {
    F::from_raw(u64::from(high[lane]) << 32 | u64::from(low[lane]))
}

#[inline(always)]
fn set<F: Float>([low, high]: &mut Column, lane: usize, value: F) {
    (low[lane], high[lane]) = (value.raw() as u32, (value.raw() >> 32) as u32);
}

vectorised! {
    fn map<F: Float, M: Fn(F) -> F>(column: &mut Column, wave: Wave, function: M) {
        for lane in 0..if wave == Wave::W64 { 64 } else { 32 } {
            set(column, lane, function(get(column, lane)));
        }
    }
}

pub(super) fn flush(column: &mut Column, wave: Wave, ty: Type) {
    with_float!(ty, F => map(column, wave, F::flushed));
}

impl Pass {
    /// Completes a result of type `ty`. `lanes` are those whose value can be observed.
    #[inline(always)]
    pub(super) fn finish(&self, inputs: &Inputs, column: &mut Column, lanes: u64, ty: Type, mode: Mode) -> Outcome {
        if self.makes_nans {
            let nans = with_float!(ty, F => ballot(inputs.wave, |lane| all_ones_if(get::<F>(column, lane).is_nan())));
            if nans & lanes != 0 {
                self.settle_nans(inputs, column, nans & lanes, ty);
            }
        }
        if mode.is_plain() && self.omod == 0 && !self.clamp {
            Ok(())
        } else {
            self.modify(column, inputs.wave, ty, mode)
        }
    }

    #[cold]
    fn settle_nans(&self, inputs: &Inputs, column: &mut Column, lanes: u64, ty: Type) {
        for lane in lanes_of(lanes) {
            let nan: Option<Nan> = (self.sources.iter().flatten().enumerate())
                .find_map(|(index, source)| with_float!(source.ty, F => F::get(inputs, index, lane).as_nan()));
            with_float!(ty, F => set(column, lane, F::from_nan(nan)));
        }
    }

    #[inline(never)]
    fn modify(&self, column: &mut Column, wave: Wave, ty: Type, mode: Mode) -> Outcome {
        if !mode.rounds_to_nearest(ty) {
            return Cause::IllegalInstruction.trap("the emulator models no rounding mode but to nearest");
        }
        if self.omod != 0 {
            if mode.ieee() || !mode.flushes_results(ty) {
                return Cause::Disputed
                    .trap("an output modifier may be ignored in IEEE mode, or if denormals are kept");
            }
            let factor = [1.0, 2.0, 4.0, 0.5][usize::from(self.omod & 3)];
            with_float!(ty, F => map(column, wave, |value: F| Float::round(value.wide() * factor + 0.0)));
        }
        if self.clamp {
            let clamp =
                |wide: f64| if wide.is_nan() && mode.clamps_nan_to_zero() { 0.0 } else { wide.clamp(0.0, 1.0) + 0.0 };
            with_float!(ty, F => map(column, wave, |value: F| Float::round(clamp(value.wide()))));
        }
        if mode.flushes_results(ty) {
            flush(column, wave, ty);
        }
        Ok(())
    }
}
