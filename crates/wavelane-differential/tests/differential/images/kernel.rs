//! A random kernel with its inputs. Binding 0 holds a row of operands for each operation and lane, and binding 1 gets
//! four words for each row.

use fastrand::Rng;
use wavelane::Dispatch;

use super::operands::{Row, rows};
use super::operation::{Abilities, Kind, Operation};
use super::resource::{Resource, Usage};
use super::{Dialect, GROUPS, ITERATIONS, pick};
use crate::case::{bytes_of, output, same_described_words, words};

const DERIVATIVES: [&str; 9] =
    ["dFdx", "dFdy", "fwidth", "dFdxFine", "dFdyFine", "fwidthFine", "dFdxCoarse", "dFdyCoarse", "fwidthCoarse"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Quads {
    None,
    Squares,
    Rows,
}

/// The control flow around some operations. A number decides which lanes take part.
#[derive(Clone, Copy)]
pub enum Flow {
    Straight,
    Branch(u32),
    Loop(u32),
}

pub struct Kernel {
    pub size: [usize; 3],
    pub quads: Quads,
    pub resources: Vec<Resource>,
    pub operations: Vec<Operation>,
    /// Each with the operations inside it.
    pub blocks: Vec<(Flow, std::ops::Range<usize>)>,
    rows: Vec<Row>,
}

impl Kernel {
    pub fn new(seed: u64, dialect: Dialect) -> Self {
        let (random, turn) = (&mut Rng::with_seed(seed), seed as usize);
        let quads =
            if dialect == Dialect::Wgsl { Quads::None } else { [Quads::None, Quads::Squares, Quads::Rows][turn % 3] };
        let size = match quads {
            Quads::None => pick(random, &[[64, 1, 1], [7, 3, 1], [35, 1, 2]]),
            Quads::Squares => pick(random, &[[8, 8, 1], [2, 2, 3], [6, 4, 3], [10, 2, 2]]),
            Quads::Rows => pick(random, &[[32, 1, 1], [3, 4, 1], [17, 4, 1]]),
        };
        let special = [Usage::Compared, Usage::Atomic, Usage::Compared, Usage::Unnormalised, Usage::Atomic][turn % 5];
        let plan = [
            (Usage::Sampled, 2 * turn),
            (Usage::Sampled, 2 * turn + 1),
            (Usage::Storage, turn),
            (special, random.usize(..99)),
        ];
        let resource = |(at, (usage, turn)): (u32, _)| Resource::new(2 + 2 * at, usage, turn, dialect, random);
        let resources: Vec<_> = (0..).zip(plan).map(resource).collect();

        let (abilities, mut operations) = (Abilities { dialect, has_quads: quads != Quads::None }, Vec::new());
        for (at, resource) in resources.iter().enumerate() {
            for number in 0..random.usize(1..=if resource.usage.is_storage() { 2 } else { 4 }) {
                operations.push(Operation::new(&resources, at, number == 0, abilities, random));
            }
        }
        if abilities.has_quads {
            operations.push(Operation::plain(Kind::Derivative(pick(random, &DERIVATIVES))));
            operations.extend((dialect == Dialect::Extended).then(|| Operation::plain(Kind::Lane)));
        }
        random.shuffle(&mut operations);

        let (mut blocks, mut start) = (Vec::new(), 0);
        while start < operations.len() {
            let (end, bits) = (operations.len().min(start + random.usize(1..=3)), random.u32(..) | random.u32(..));
            blocks.push((
                pick(random, &[Flow::Straight, Flow::Straight, Flow::Branch(bits), Flow::Loop(bits)]),
                start..end,
            ));
            start = end;
        }
        let lanes = size.iter().product();
        let rows = operations.iter().flat_map(|it| rows(it, &resources[it.resource], lanes, dialect, random)).collect();
        Self { size, quads, resources, operations, blocks, rows }
    }

    pub fn lanes(&self) -> usize {
        self.size.iter().product()
    }

    /// The first row of an operation.
    pub fn first_row(&self, operation: usize) -> usize {
        operation * ITERATIONS * GROUPS * self.lanes()
    }

    pub fn dispatch(&self) -> Dispatch {
        let mut dispatch = Dispatch::new([GROUPS as u32, 1, 1]);
        dispatch.bind(0, bytes_of(self.rows.iter().flat_map(Row::words))).bind(1, vec![0; 16 * self.rows.len()]);
        self.resources.iter().for_each(|resource| resource.bind(&mut dispatch));
        dispatch
    }

    /// Requires each operation's results to be within its tolerance, and all images to be equal.
    pub fn compare(&self, expected: &Dispatch, actual: &Dispatch, is_foreign: bool) -> Result<(), String> {
        let [right, ours] = [expected, actual].map(|dispatch| words(output(dispatch)).collect::<Vec<_>>());
        let mut problems = Vec::new();
        for (number, operation) in self.operations.iter().enumerate() {
            let resource = &self.resources[operation.resource];
            let (is_float, tolerance) = (operation.gives_floats(resource), operation.tolerance(resource, is_foreign));
            let is_close =
                |a: u32, b: u32| a == b || is_float && (f32::from_bits(a) - f32::from_bits(b)).abs() <= tolerance;
            let rows = (self.first_row(number)..self.first_row(number + 1)).filter(|&row| !self.rows[row].is_open);
            let mut wrong = rows.filter(|row| (4 * row..4 * row + 4).any(|word| !is_close(right[word], ours[word])));
            let Some(at) = wrong.next() else { continue };
            let [right, ours] = [&right, &ours].map(|words| match &words[4 * at..][..4] {
                words if is_float => format!("{:?}", words.iter().map(|&it| f32::from_bits(it)).collect::<Vec<_>>()),
                words => format!("{words:x?}"),
            });
            let row = self.rows[at];
            let (view, sampler) = (&resource.elements[row.image].view, resource.samplers.get(row.sampler));
            problems.push(format!(
                "row {at} gives {ours}, not {right} within {tolerance}; {} more rows differ\n    {operation:?}\n    \
                {row:?}\n    {view:?}\n    {sampler:?}",
                wrong.count()
            ));
        }
        for ((binding, right), (_, ours)) in expected.buffers().zip(actual.buffers()) {
            let Some(view) = actual.image(binding) else { continue };
            let [right, ours] = [right, ours].map(|bytes| [bytes, &[0; 3]].concat());
            let same = same_described_words(&right, &ours, |word| format!("word {word} of binding {binding}"));
            problems.extend(same.err().map(|problem| format!("{problem}\n    {view:?}")));
        }
        if problems.is_empty() { Ok(()) } else { Err(problems.join("\n  ")) }
    }
}
