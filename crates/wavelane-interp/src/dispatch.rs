//! What a caller gives to a run, and what it may watch.

use std::collections::BTreeMap;

use wavelane_image::{ImageView, Sampler};
use wavelane_memory::{AddressSpace, View};

use crate::Fault;
use crate::scalar::Scalar;

/// Where a buffer is bound. `element` is 0 unless the binding is an array of buffers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Descriptor {
    pub set: u32,
    pub binding: u32,
    pub element: u32,
}

impl std::fmt::Display for Descriptor {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "binding {}.{}", self.set, self.binding)?;
        if self.element == 0 { Ok(()) } else { write!(out, "[{}]", self.element) }
    }
}

/// The range that a descriptor gives. It may overlap others, be empty, or be smaller than the buffer's type.
#[derive(Clone, Debug)]
pub struct Buffer {
    pub descriptor: Descriptor,
    pub view: View,
}

/// The faults that a GPU would let pass.
#[derive(Clone, Copy, Debug)]
pub struct Checks {
    /// A workgroup barrier that not every invocation reaches together. Without the check, a barrier waits for each
    /// subgroup that has not ended. Also a matrix load, store or multiply-add that not all of its subgroup does alike.
    pub barriers: bool,
    /// Unordered accesses to one place in shared memory, a buffer or an image, of which one writes.
    pub races: bool,
    /// A value read from an inactive lane, once it reaches a buffer, an image, a branch or an address.
    pub inactive_lanes: bool,
    /// The same for unwritten variables, `OpUndef`, and operations outside their domain, such as division by zero.
    pub undefined_values: bool,
}

impl Default for Checks {
    fn default() -> Self {
        Self { barriers: true, races: true, inactive_lanes: true, undefined_values: false }
    }
}

#[derive(Clone, Debug)]
pub struct Dispatch {
    pub groups: [u32; 3],
    /// The id of the first workgroup, as in `vkCmdDispatchBase`.
    pub base: [u32; 3],
    pub buffers: Vec<Buffer>,
    /// The buffers that hold images, in the texture unit's layout. Each view is valid, and its image fits the buffer.
    /// To an image instruction, a buffer with no view is a null descriptor.
    pub images: BTreeMap<Descriptor, ImageView>,
    pub samplers: BTreeMap<Descriptor, Sampler>,
    /// What device addresses reach.
    pub addresses: AddressSpace,
    pub push_constants: Vec<u8>,
    /// The most steps that the whole run may take. A step is one scalar operation of one subgroup.
    pub step_limit: u64,
    /// The most steps that one workgroup may take.
    pub group_step_limit: u64,
    pub checks: Checks,
    /// Vulkan's `robustBufferAccess2`: a scalar that is not wholly inside its descriptor's range reads as zero and
    /// is not written, with no fault.
    pub robust: bool,
    /// Goes on after a kernel's bug as hardware would, and lists it in [`Summary::faults`]. Step limits, unreachable
    /// code and a lack of memory still stop the run.
    pub keep_going: bool,
    /// Takes a number as undefined if any operand has an undefined bit, even one that is masked away or multiplied
    /// by zero. The emulator does so, and tests that compare with it need inputs on which it does not fault.
    pub whole_undefined_values: bool,
    /// Runs workgroups, subgroups and the lanes of a store last to first, to show whether their order matters.
    pub reversed: bool,
}

impl Dispatch {
    pub fn new(groups: [u32; 3], buffers: Vec<Buffer>) -> Self {
        Self {
            groups,
            base: [0; 3],
            buffers,
            images: BTreeMap::new(),
            samplers: BTreeMap::new(),
            addresses: AddressSpace::default(),
            push_constants: Vec::new(),
            step_limit: 1 << 30,
            group_step_limit: u64::MAX,
            checks: Checks::default(),
            robust: false,
            keep_going: false,
            whole_undefined_values: false,
            reversed: false,
        }
    }

    pub(crate) fn workgroups(&self) -> u128 {
        self.groups.map(u128::from).iter().product()
    }

    /// The id of the workgroup that runs after `ordinal` others.
    pub(crate) fn workgroup(&self, ordinal: u128) -> [u32; 3] {
        let [x, y, _] = self.groups.map(u128::from);
        let index = if self.reversed { self.workgroups() - 1 - ordinal } else { ordinal };
        let position = [index % x, index / x % y, index / (x * y)];
        std::array::from_fn(|axis| self.base[axis].wrapping_add(position[axis] as u32))
    }
}

#[derive(Clone, Debug, Default)]
pub struct Summary {
    pub steps: u64,
    /// The sum over all steps of the number of active lanes.
    pub lane_steps: u64,
    /// With [`Dispatch::keep_going`], the first fault of each kind at each instruction, in the order met.
    pub faults: Vec<Fault>,
}

/// Watches a run. `()` watches nothing.
pub trait Observer {
    /// Called each time a subgroup computes a result, if [`crate::Options::observe_results`] is set.
    fn result(&mut self, _result: &Observation<'_>) {}

    /// Called before each access to a buffer or to the push constants. It may fill in the bytes, so that inputs can
    /// be made up with the types that the kernel reads.
    fn access(&mut self, _access: Access, _view: &View) {}
}

impl Observer for () {}

/// How an access reaches a view.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    PushConstants,
    /// An index into [`Dispatch::buffers`].
    Buffer(usize),
    /// The same, for a texel.
    Image(usize),
    /// The first address of a region of [`Dispatch::addresses`].
    Region(u64),
}

#[derive(Clone, Copy, Debug)]
pub struct Access {
    pub origin: Origin,
    pub offset: usize,
    pub scalar: Scalar,
    pub reads: bool,
    pub writes: bool,
}

/// The value of one SPIR-V result in the lanes that computed it together.
pub struct Observation<'a> {
    pub id: u32,
    pub workgroup: [u32; 3],
    pub subgroup: u32,
    /// The active lanes, a bit each.
    pub active: u64,
    /// Those of them whose value the enabled [`Checks`] take to be undefined.
    pub undefined: u64,
    /// Equal for two subgroups that are in the same chain of calls and in the same iteration of each loop.
    pub instance: u64,
    /// For each scalar component, its bits in every lane of the subgroup.
    pub components: &'a [&'a [u64]],
}

impl Observation<'_> {
    /// Whether all active lanes with a defined value hold the same bits.
    pub fn is_uniform(&self) -> bool {
        self.components.iter().all(|values| {
            let mut values = crate::execute::lanes(self.active & !self.undefined).map(|lane| values[lane]);
            values.next().is_none_or(|first| values.all(|value| value == first))
        })
    }
}
