//! Finds inputs on which a kernel that we know nothing about does some real work.
//!
//! Memory is filled in as the interpreter first reads it, with a value of the type being read. Integers are the hard
//! part, since they may be sizes, strides, indices, packed weights or addresses. A [`Recipe`] guesses which, and a
//! short search keeps the guesses that store the most different values, with no fault and in any order of execution.

use std::cell::Cell;
use std::collections::{BTreeMap, HashSet};

use fastrand::Rng;
use wavelane::{Binding, Dispatch, TexelClass};
use wavelane_interp::{Access, Buffer, Descriptor, FaultKind, Observer, Origin, Program, Region, Scalar, View};

use crate::images::made_up;

const BUFFER_BYTES: usize = 1 << 18;
/// Buffers for pointers to lead to, bound in a set that no kernel uses.
const SPARE_BUFFERS: u32 = 8;
const SPARE_SET: u32 = 99;
const ELEMENTS_OF_OPEN_ARRAYS: u32 = 12;
const STEP_LIMIT: u64 = 400_000;
const MUTATIONS: usize = 120;
/// The search gives up after about so many steps in all.
const PATIENCE: u64 = 8 * STEP_LIMIT;
/// The search stops at so many different stored values.
const PLENTY: usize = 24;

/// How to make up an integer.
#[derive(Clone, Copy)]
enum Guess {
    Exactly(u64),
    Below(u64),
    /// Random bits that are also modest numbers when read as halves or floats.
    Packed,
    Address,
}

const SIZES: [u64; 11] = [0, 1, 1, 2, 3, 4, 8, 16, 32, 64, 256];

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Source {
    PushConstant { offset: usize },
    Buffer(usize),
}

#[derive(Clone)]
struct Recipe {
    groups: [u32; 3],
    push_constants: Guess,
    buffers: Guess,
    exceptions: BTreeMap<Source, Guess>,
    negative_floats: bool,
}

/// One scalar that the kernel wrote.
#[derive(Clone, Copy)]
pub struct Store {
    pub buffer: usize,
    pub offset: usize,
    pub scalar: Scalar,
}

impl Store {
    pub fn read(self, buffer: &[u8]) -> u64 {
        buffer[self.offset..][..self.scalar.bytes()].iter().rfold(0, |raw, &byte| raw << 8 | u64::from(byte))
    }
}

pub struct Inputs {
    pub dispatch: Dispatch,
    /// The buffers as the interpreter left them.
    pub results: Vec<Vec<u8>>,
    pub stores: Vec<Store>,
    pub variety: usize,
}

struct Filler<'a> {
    recipe: &'a Recipe,
    random: Rng,
    /// Each buffer's address, in rising order.
    addresses: Vec<u64>,
    spare_addresses: Vec<u64>,
    /// For each buffer and then the push constants: the first contents, and which bytes are settled.
    memories: Vec<(Vec<u8>, Vec<bool>)>,
    stores: BTreeMap<(usize, usize), Scalar>,
    integer_sources: Vec<Source>,
}

impl Filler<'_> {
    fn next_address(&mut self) -> u64 {
        self.spare_addresses.rotate_left(1);
        self.spare_addresses[0]
    }

    fn invent(&mut self, buffer: Option<usize>, access: Access) -> u64 {
        let (source, usual) = match buffer {
            Some(buffer) => (Source::Buffer(buffer), self.recipe.buffers),
            None => (Source::PushConstant { offset: access.offset }, self.recipe.push_constants),
        };
        match access.scalar {
            Scalar::Pointer => return self.next_address(),
            Scalar::Float(_) => {
                let negative = self.recipe.negative_floats && buffer.is_some() && self.random.bool();
                return access
                    .scalar
                    .encode_float((0.05 + 0.9 * self.random.f64()) * if negative { -1.0 } else { 1.0 });
            }
            _ if !self.integer_sources.contains(&source) => self.integer_sources.push(source),
            _ => {}
        }
        match self.recipe.exceptions.get(&source).copied().unwrap_or(usual) {
            Guess::Exactly(value) => value,
            Guess::Below(bound) => self.random.u64(..bound),
            Guess::Address if access.scalar.bits() == 64 => self.next_address(),
            Guess::Address => 1,
            Guess::Packed => {
                (self.random.u64(..) & 0x83ff_83ff_83ff_83ff | 0x3c00_3c00_3c00_3c00) >> (access.offset % 2 * 8)
            }
        }
    }
}

impl Observer for Filler<'_> {
    fn access(&mut self, access: Access, view: &View) {
        let buffer = match access.origin {
            Origin::PushConstants => None,
            Origin::Buffer(index) | Origin::Image(index) => Some(index),
            Origin::Region(address) => Some(self.addresses.binary_search(&address).unwrap()),
        };
        let (memory, range) =
            (buffer.unwrap_or(self.memories.len() - 1), access.offset..access.offset + access.scalar.bytes());
        if access.writes {
            self.stores.insert((memory, access.offset), access.scalar);
        }
        if access.reads && self.memories[memory].1[range.clone()].contains(&false) {
            let invented = self.invent(buffer, access).to_le_bytes();
            let (first, settled) = &mut self.memories[memory];
            for (index, offset) in range.clone().enumerate().filter(|&(_, offset)| !settled[offset]) {
                first[offset] = invented[index];
                view.write(offset, &[invented[index]]);
            }
        }
        self.memories[memory].1[range].fill(true);
    }
}

struct Search<'a> {
    program: &'a Program,
    /// Has every binding. Only images have their bytes.
    layout: Dispatch,
    steps: Cell<u64>,
    best: Option<Inputs>,
    /// The recipe to vary next, how far it got, and the integers that it read.
    parent: Option<(Recipe, (usize, usize), Vec<Source>)>,
}

impl Search<'_> {
    fn run(&self, groups: [u32; 3], memories: &mut [Vec<u8>], reversed: bool, observer: &mut dyn Observer) -> bool {
        let (push_constants, contents) = memories.split_last_mut().unwrap();
        let mut dispatch = wavelane_interp::Dispatch::new(groups, Vec::new());
        for ((at, _), bytes) in self.layout.buffers().zip(&*contents) {
            let descriptor = Descriptor { set: at.set, binding: at.binding, element: at.element };
            let (view, address) = (View::copy_of(bytes).unwrap(), self.layout.address(at).unwrap());
            dispatch
                .addresses
                .map(Region { name: descriptor.to_string().into(), address, view: view.clone() })
                .unwrap();
            dispatch.buffers.push(Buffer { descriptor, view });
            dispatch.images.extend(self.layout.image(at).map(|image| (descriptor, image.clone())));
        }
        let descriptors =
            self.program.resources().iter().map(|it| Descriptor { set: it.set, binding: it.binding, element: 0 });
        dispatch.samplers.extend(descriptors.map(|descriptor| (descriptor, made_up::sampler())));
        (dispatch.push_constants, dispatch.step_limit, dispatch.reversed) =
            (push_constants.clone(), STEP_LIMIT, reversed);
        (dispatch.checks.undefined_values, dispatch.whole_undefined_values) = (true, true);
        // Shipped kernels return before a barrier, and AMD's barriers wait only for the waves that remain.
        dispatch.checks.barriers = false;
        let outcome = self.program.run(&dispatch, observer);
        for (bytes, buffer) in contents.iter_mut().zip(&dispatch.buffers) {
            buffer.view.read(0, bytes);
        }
        let steps = match &outcome {
            Ok(summary) => summary.steps,
            Err(fault) if fault.kind() == FaultKind::StepLimit => STEP_LIMIT,
            Err(_) => STEP_LIMIT / 20,
        };
        self.steps.update(|total| total + steps);
        outcome.is_ok()
    }

    /// The number of different texels that a run has written, less those that hold a NaN.
    fn new_texels(&self, before: &[Vec<u8>], after: &[Vec<u8>]) -> usize {
        let mut written = HashSet::new();
        for (((at, _), before), after) in self.layout.buffers().zip(before).zip(after) {
            let Some(format) = self.layout.image(at).map(|view| view.image.format).filter(|_| before != after) else {
                continue;
            };
            let changed =
                before.chunks(format.bytes()).zip(after.chunks(format.bytes())).filter(|(old, new)| old != new);
            let is_nan = |&word: &u32| format.class() == TexelClass::Float && f32::from_bits(word).is_nan();
            written.extend(changed.map(|(_, new)| format.decode(new)).filter(|colour| !colour.iter().any(is_nan)));
        }
        written.len()
    }

    fn attempt(&mut self, recipe: Recipe) {
        let blank = |size| (vec![0; size], vec![false; size]);
        let memories = self.layout.buffers().map(|(at, texels)| match self.layout.image(at) {
            Some(_) => (texels.to_vec(), vec![true; texels.len()]),
            None => blank(BUFFER_BYTES),
        });
        let mut filler = Filler {
            recipe: &recipe,
            random: Rng::with_seed(1),
            addresses: self.layout.buffers().filter_map(|(at, _)| self.layout.address(at)).collect(),
            spare_addresses: (0..SPARE_BUFFERS)
                .filter_map(|spare| self.layout.address(Binding::new(SPARE_SET, spare)))
                .collect(),
            memories: memories.chain([blank(self.program.push_constant_bytes() as usize)]).collect(),
            stores: BTreeMap::new(),
            integer_sources: Vec::new(),
        };
        let mut results: Vec<_> = filler.memories.iter().map(|memory| memory.0.clone()).collect();
        let finished = self.run(recipe.groups, &mut results, false, &mut filler);
        let Filler { memories, stores, integer_sources, .. } = filler;
        let first: Vec<_> = memories.into_iter().map(|memory| memory.0).collect();
        results.pop();

        let stores: Vec<_> =
            stores.into_iter().map(|((buffer, offset), scalar)| Store { buffer, offset, scalar }).collect();
        let changed =
            stores.iter().filter(|store| store.read(&first[store.buffer]) != store.read(&results[store.buffer]));
        let is_number = |&store: &&Store| {
            !matches!(store.scalar, Scalar::Float(_))
                || !store.scalar.decode_float(store.read(&results[store.buffer])).is_nan()
        };
        let mut variety =
            changed.filter(is_number).map(|store| store.read(&results[store.buffer])).collect::<HashSet<_>>().len();
        variety += self.new_texels(&first, &results);
        let record = self.best.as_ref().map_or(0, |best| best.variety);
        let order_free = || {
            let mut again = first.clone();
            self.run(recipe.groups, &mut again, true, &mut ()) && again[..results.len()] == results
        };
        if !finished || variety < record || variety > 0 && !order_free() {
            variety = 0;
        }

        let progress = (variety, integer_sources.len() + usize::from(finished));
        if variety > record {
            let mut dispatch = self.layout.clone();
            dispatch.groups = recipe.groups;
            for ((binding, _), bytes) in self.layout.buffers().zip(&first) {
                if dispatch.image(binding).is_none() {
                    dispatch.bind(binding, bytes.clone());
                }
            }
            dispatch.push_constants.clone_from(&first[results.len()]);
            dispatch.step_limit = 20 * STEP_LIMIT;
            self.best = Some(Inputs { dispatch, results, stores, variety });
        }
        if self.parent.as_ref().is_none_or(|parent| progress >= parent.1) {
            self.parent = Some((recipe, progress, integer_sources));
        }
    }

    fn mutant(&self, random: &mut Rng) -> Option<Recipe> {
        let (parent, _, sources) = self.parent.as_ref()?;
        let mut recipe = parent.clone();
        if random.u8(..6) == 0 {
            recipe.groups = random.choice([[1, 1, 1], [2, 1, 1], [3, 2, 1], [2, 1, 2], [8, 1, 1]])?;
        }
        for _ in 0..random.usize(1..=3) {
            // After a fault, the integers read last are the likeliest cause.
            let recent = if random.bool() { sources.len().saturating_sub(3) } else { 0 };
            let Some(&source) = random.choice(&sources[recent..]) else { break };
            let guess = match (source, random.u8(..8)) {
                (_, 0) => Guess::Address,
                (Source::Buffer(_), 1 | 2) => Guess::Packed,
                (Source::Buffer(_), 3..6) => Guess::Below(random.choice(SIZES)? + 1),
                _ => Guess::Exactly(random.choice(SIZES)?),
            };
            recipe.exceptions.insert(source, guess);
        }
        Some(recipe)
    }
}

pub fn find(program: &Program) -> Option<Inputs> {
    let mut layout = Dispatch::new([1; 3]);
    for used in program.bindings() {
        for element in 0..used.count.unwrap_or(ELEMENTS_OF_OPEN_ARRAYS) {
            layout.bind(Binding { set: used.set, binding: used.binding, element }, Vec::new());
        }
    }
    made_up::bind(program, &mut layout);
    for spare in 0..SPARE_BUFFERS {
        layout.bind(Binding::new(SPARE_SET, spare), Vec::new());
    }
    let sizes = [16, 256, 32, 4, 1, 64].map(Guess::Exactly).into_iter().chain([Guess::Address]);
    let mut openings = sizes.flat_map(|push_constants| {
        [(Guess::Packed, true, 2), (Guess::Below(4), false, 1)].map(|(buffers, negative_floats, groups)| Recipe {
            groups: [groups, 1, 1],
            push_constants,
            buffers,
            exceptions: BTreeMap::new(),
            negative_floats,
        })
    });
    let (mut search, mut random) =
        (Search { program, layout, steps: Cell::new(0), best: None, parent: None }, Rng::with_seed(1));
    let mut mutations = 0..MUTATIONS;
    while search.steps.get() < PATIENCE && search.best.as_ref().is_none_or(|best| best.variety < PLENTY) {
        let Some(recipe) = openings.next().or_else(|| mutations.next().and_then(|_| search.mutant(&mut random))) else {
            break;
        };
        search.attempt(recipe);
    }
    search.best
}
