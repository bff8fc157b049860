//! How a compute shader's invocations form the quads that derivatives need.

use spirv::ExecutionMode;

use crate::raw::EntryPoint;
use crate::{Error, ErrorKind, Result};

/// Which four invocations of a workgroup form a quad.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DerivativeGroup {
    /// Those with consecutive indices.
    Linear,
    /// A square of two by two.
    Quads,
}

impl DerivativeGroup {
    /// The one that `entry` states. It is an error if a workgroup of that size does not divide into such quads.
    pub fn of(entry: EntryPoint<'_>, [x, y, z]: [u32; 3]) -> Result<Option<Self>> {
        let (group, fits, need) = if entry.mode(ExecutionMode::DerivativeGroupQuadsKHR).is_some() {
            (Self::Quads, x % 2 == 0 && y % 2 == 0, "an even width and height")
        } else if entry.mode(ExecutionMode::DerivativeGroupLinearKHR).is_some() {
            (Self::Linear, x.wrapping_mul(y).wrapping_mul(z) % 4 == 0, "a multiple of 4 invocations")
        } else {
            return Ok(None);
        };
        let misfit = || format!("DerivativeGroup{group:?}KHR needs {need}, but the workgroup is {x} x {y} x {z}");
        fits.then_some(Some(group)).ok_or_else(|| Error::new(ErrorKind::Damaged, None, misfit()))
    }
}
