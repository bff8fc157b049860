//! Cooperative matrices in a decoded kernel, and which lanes hold their elements.

use std::sync::Arc;

use wavelane_matrix::{Fragment, Shape};

use crate::Options;
use crate::scalar::Scalar;
use crate::step::{Place, Slot};

/// One of the places in a subgroup's share of a matrix.
#[derive(Clone, Copy)]
pub(crate) struct Holder {
    pub lane: usize,
    pub index: usize,
}

/// How a subgroup shares out a matrix. Elements are numbered row by row.
///
/// The element type has no say, so that a conversion stays within each lane.
pub(crate) struct Distribution {
    pub rows: usize,
    pub columns: usize,
    /// For each element, where the lowest lane that has it holds it.
    pub holders: Box<[Holder]>,
    /// For each index, the element in each lane.
    pub elements: Box<[Box<[usize]>]>,
}

fn fragment(shape: Shape, options: &Options) -> Option<Fragment> {
    options.matrix_unit?.fragment(shape, options.subgroup_size)
}

impl Distribution {
    /// How many elements each lane holds.
    pub fn length(shape: Shape, options: &Options) -> u32 {
        fragment(shape, options).map_or((shape.rows * shape.columns).div_ceil(options.subgroup_size), |it| it.length)
    }

    /// Without a layout from the matrix unit, the elements are dealt to the lanes in turn. If they run out during the
    /// last round, it goes on with copies of the first.
    pub fn new(shape: Shape, options: &Options) -> Self {
        let (fragment, lanes, count) = (fragment(shape, options), options.subgroup_size, shape.rows * shape.columns);
        let element = |lane, index| match fragment.map(|fragment| fragment.position(lane, index)) {
            Some(position) => position.row * shape.columns + position.column,
            None => (index * lanes + lane) % count,
        };
        let elements: Box<[Box<[usize]>]> = (0..Self::length(shape, options))
            .map(|index| (0..lanes).map(|lane| element(lane, index) as usize).collect())
            .collect();
        let mut holders: Box<[_]> = vec![Holder { lane: 0, index: 0 }; count as usize].into();
        for lane in (0..lanes as usize).rev() {
            for (index, held) in elements.iter().enumerate().rev() {
                holders[held[lane]] = Holder { lane, index };
            }
        }
        Self { rows: shape.rows as usize, columns: shape.columns as usize, holders, elements }
    }
}

pub(crate) struct Matrix {
    pub distribution: Arc<Distribution>,
    pub scalar: Scalar,
    /// One for each index.
    pub slots: Box<[Slot]>,
}

/// A load or a store.
pub(crate) struct MatrixAccess {
    pub matrix: Matrix,
    /// That of the first element.
    pub place: Place,
    pub is_column_major: bool,
    pub stride: Slot,
    /// The bytes in one unit of the stride.
    pub stride_unit: u64,
}

/// A × B + C. The elements are all floats or all integers.
pub(crate) struct MultiplyAdd {
    pub a: Term,
    pub b: Term,
    pub c: Term,
    pub result: Term,
    pub saturates: bool,
}

pub(crate) struct Term {
    pub matrix: Matrix,
    pub is_signed: bool,
}
