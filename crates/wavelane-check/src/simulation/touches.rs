//! Which lane touches which address in one access.

use std::rc::Rc;

use super::{Lanes, Value};

#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Touch {
    pub lane: u32,
    pub address: u32,
}

pub(crate) enum Touches {
    /// Each lane touches its base, moved by the offset. This shares the registers' memory, so a long trace stays small.
    Elements { lanes: Rc<Lanes>, bases: Value, offset: u32 },
    /// One for each row of a cooperative matrix.
    Rows(Vec<Touch>),
}

impl Touches {
    /// In the order of the lanes.
    pub fn iter(&self) -> impl Iterator<Item = Touch> {
        let (elements, rows) = match self {
            Self::Elements { lanes, bases, offset } => (Some((lanes, bases, *offset)), &[][..]),
            Self::Rows(rows) => (None, &rows[..]),
        };
        let elements = elements.into_iter().flat_map(|(lanes, bases, offset)| {
            lanes.iter().map(move |lane| Touch { lane: lane as u32, address: bases.get(lane).wrapping_add(offset) })
        });
        elements.chain(rows.iter().copied())
    }

    pub fn count(&self) -> usize {
        match self {
            Self::Elements { lanes, .. } => lanes.count(),
            Self::Rows(rows) => rows.len(),
        }
    }

    pub fn contains(&self, touch: Touch) -> bool {
        match self {
            Self::Elements { lanes, bases, offset } => {
                lanes.contains(touch.lane as usize)
                    && bases.get(touch.lane as usize).wrapping_add(*offset) == touch.address
            }
            Self::Rows(rows) => rows.contains(&touch),
        }
    }
}

impl PartialEq for Touches {
    fn eq(&self, other: &Self) -> bool {
        self.iter().eq(other.iter())
    }
}
