//! What a running kernel did wrong, as data.

/// Something that a kernel did and must not.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Fault {
    /// What sort of thing it is.
    pub kind: FaultKind,
    /// The entry point's name.
    pub kernel: String,
    /// The workgroup's id.
    pub workgroup: [u32; 3],
    /// The local invocation index of the first lane at fault, unless a wave as a whole is.
    pub lane: Option<u32>,
    /// What happened, in one line.
    pub message: String,
    /// The instruction at fault.
    pub site: Site,
    /// Other instructions that took part, each with a sentence that says how.
    pub notes: Vec<(String, Site)>,
}

/// The kind of a [`Fault`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum FaultKind {
    /// An access outside a buffer, shared memory or a local array.
    OutOfRange,
    /// An address lacks the alignment that its access needs.
    Misaligned,
    /// A value that was never written reached a buffer, a branch or an address.
    UndefinedValue,
    /// So did a value read from an inactive lane.
    InactiveLane,
    /// Only part of a workgroup reached a barrier, or part of a subgroup an operation on cooperative matrices.
    DivergentBarrier,
    /// Nothing orders two accesses to one place in shared memory, and one of them writes.
    SharedRace,
    /// The same in a buffer or an image.
    BufferRace,
    /// A load that the compiler took to be of constant memory met a store of the same dispatch.
    StaleRead,
    /// The kernel reached code that is marked unreachable.
    Unreachable,
    /// The kernel used up its steps.
    StepLimit,
}

impl FaultKind {
    /// Every kind.
    pub const ALL: &[Self] = &[
        Self::OutOfRange,
        Self::Misaligned,
        Self::UndefinedValue,
        Self::InactiveLane,
        Self::DivergentBarrier,
        Self::SharedRace,
        Self::BufferRace,
        Self::StaleRead,
        Self::Unreachable,
        Self::StepLimit,
    ];

    /// Its name in reports, such as `out-of-range`.
    pub fn name(self) -> &'static str {
        match self {
            Self::OutOfRange => "out-of-range",
            Self::Misaligned => "misaligned",
            Self::UndefinedValue => "undefined-value",
            Self::InactiveLane => "inactive-lane",
            Self::DivergentBarrier => "divergent-barrier",
            Self::SharedRace => "shared-race",
            Self::BufferRace => "buffer-race",
            Self::StaleRead => "stale-read",
            Self::Unreachable => "unreachable",
            Self::StepLimit => "step-limit",
        }
    }
}

/// A place in a shader.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Site {
    /// The word offset of the SPIR-V instruction, unless the code stands for none.
    pub offset: Option<u32>,
    /// The source file and the line, if the module has debug info. A [`Kernel`](crate::Kernel) alone does not keep it.
    pub source: Option<(String, u32)>,
}

#[cfg(feature = "run")]
impl Site {
    pub(crate) fn new(offset: Option<u32>, module: Option<&wavelane_spirv::Module>) -> Self {
        let location = offset.zip(module).and_then(|(offset, module)| module.nearest_location(offset));
        Self { offset, source: location.map(|location| (location.file.name.clone(), location.line)) }
    }
}
