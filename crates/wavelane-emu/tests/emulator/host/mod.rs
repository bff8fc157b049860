//! What each kernel of `../kernels` must give, in plain host arithmetic.

/// The words that a kernel writes for one item, row by row.
macro_rules! rows {
    ($($value:expr),* $(,)?) => { [$($crate::host::Words::words($value)),*].concat() };
}

/// Lists a module's twins by name.
macro_rules! twins {
    ($($name:ident)*) => { pub const TWINS: &[(&str, super::Twin)] = &[$((stringify!($name), $name)),*]; };
}

mod control;
mod float;
mod integer;
mod lanes;
mod memory;

use crate::harness::Machine;

pub const GROUP: usize = 128;
pub const ITEMS: usize = 256;
pub const ROWS: usize = 16;
pub const COUNT: usize = 32;

pub type Twin = fn(Item) -> Vec<u32>;

/// A kernel's twin, and by how many units in the last place they may differ.
pub fn twin(name: &str) -> (Twin, u32) {
    let all = [control::TWINS, float::TWINS, integer::TWINS, lanes::TWINS, memory::TWINS].concat();
    let (_, twin) = all.into_iter().find(|&(known, _)| known == name).expect(name);
    (twin, if name == "transcendentals" { 2 } else { 0 })
}

#[derive(Clone, Copy)]
pub struct Item<'a> {
    pub input: &'a [u32],
    pub id: usize,
    pub machine: Machine,
}

impl Item<'_> {
    fn abc(self) -> [u32; 3] {
        [0, 1, 2].map(|word| self.input[word * ITEMS + self.id])
    }

    fn a(self) -> u32 {
        self.input[self.id]
    }

    fn lanes(self) -> usize {
        self.machine.lanes() as usize
    }

    fn lane(self) -> usize {
        self.id % self.lanes()
    }

    /// The item at `place` in the aligned block of `size` items that holds this one.
    fn at(self, size: usize, place: usize) -> Self {
        Self { id: self.id / size * size + place, ..self }
    }

    fn block(self, size: usize) -> impl Iterator<Item = Self> {
        (0..size).map(move |place| self.at(size, place))
    }
}

fn wide(high: u32, low: u32) -> u64 {
    u64::from(high) << 32 | u64::from(low)
}

fn sum(values: impl IntoIterator<Item = u32>) -> u32 {
    values.into_iter().fold(0, u32::wrapping_add)
}

trait Words {
    fn words(self) -> Vec<u32>;
}

macro_rules! words {
    ($($type:ty: |$value:ident| $words:expr;)*) => {$(
        impl Words for $type {
            fn words(self) -> Vec<u32> {
                let $value = self;
                $words
            }
        }
    )*};
}

words! {
    u32: |value| vec![value];
    i32: |value| vec![value as u32];
    bool: |value| vec![value.into()];
    f32: |value| vec![value.to_bits()];
    half::f16: |value| vec![value.to_bits().into()];
    u64: |value| vec![value as u32, (value >> 32) as u32];
    i64: |value| (value as u64).words();
    f64: |value| value.to_bits().words();
}
