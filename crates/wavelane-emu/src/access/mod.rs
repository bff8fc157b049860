//! Loads, stores and atomics, in every address space.

mod atomic;
mod buffer;
mod byte_set;
mod cells;
mod each_lane;
mod global;
mod lds;
mod polls;
mod scalar;
mod scratch;
mod texture;
mod vector;
mod whole_wave;

pub(crate) use byte_set::ByteSet;
pub(crate) use global::{Global, stale_scalar_load};
pub(crate) use lds::{Lds, Unreleased};
pub(crate) use scalar::ScalarLoad;
pub(crate) use scratch::Scratch;
pub(crate) use texture::cube::OnFace;
pub(crate) use texture::{TextureAccess, used_address};
pub(crate) use vector::{Access, Memories};

use wavelane_isa::Operand;

use crate::bugs::Bugs;
use crate::error::{Cause, Outcome};

/// One bit for each byte of an access, set where the byte is undefined.
type BytePoison = u16;

/// The bytes of one lane's access.
type Value<const N: usize> = ([u8; N], BytePoison);

/// Memory as one lane sees it. An access must be one that it [holds](Self::holds).
trait Space {
    fn holds(&mut self, address: u64, size: usize) -> bool;
    /// The message for an access that it does not hold.
    fn outside(&self, address: u64, size: usize) -> String;
    fn load<const N: usize>(&mut self, lane: usize, address: u64) -> Outcome<Value<N>>;
    fn store<const N: usize>(&mut self, lane: usize, address: u64, value: Value<N>, bugs: &mut Bugs) -> Outcome;

    /// An atomic operation, which gives the old value.
    fn update<const N: usize>(
        &mut self,
        lane: usize,
        address: u64,
        change: impl Fn(Value<N>) -> Value<N>,
        bugs: &mut Bugs,
    ) -> Outcome<Value<N>> {
        let old = self.load(lane, address)?;
        self.store(lane, address, change(old), bugs).map(|()| old)
    }

    /// Like [`Self::holds`], and reports an access that is out of range.
    #[inline]
    fn admits(&mut self, lane: usize, address: u64, size: usize, bugs: &mut Bugs) -> Outcome<bool> {
        if self.holds(address, size) {
            return Ok(true);
        }
        bugs.report(Cause::OutOfRange, Some(lane), || self.outside(address, size)).map(|()| false)
    }
}

fn vgpr(operand: Operand) -> Option<usize> {
    if let Operand::Vgpr(number) = operand { Some(number.into()) } else { None }
}
