//! Command buffers: what they hold, how they are recorded, and how they run.

mod buffer;
mod execute;

use std::ops;
use std::sync::Arc;

pub use buffer::{CommandBuffer, Recorder};
pub use execute::Executor;

use crate::descriptors::Set;
use crate::images::{Blit, Block};
use crate::memory::Range;
use crate::pipeline::Pipeline;
use crate::query::{QueryPool, Readout};
use crate::sync::Flag;

pub type Commands = Arc<Vec<Command>>;

/// A barrier is no command, as a queue finishes each one before it starts the next.
pub enum Command {
    Dispatch(Box<Dispatch>),
    Copy { from: Range, to: Range },
    Fill { to: Range, word: u32 },
    Update { to: Range, bytes: Vec<u8> },
    CopyTexels { from: Box<Block>, to: Box<Block> },
    Blit(Box<Blit>),
    Clear { to: Box<Block>, colour: [u32; 4] },
    PutEvent(Arc<Flag>, bool),
    WaitForEvent(Arc<Flag>),
    Timestamp(Arc<QueryPool>, usize),
    ResetQueries(Arc<QueryPool>, ops::Range<usize>),
    CopyQueries { pool: Arc<QueryPool>, readout: Readout, to: Range },
    Execute(Commands),
}

pub struct Dispatch {
    pipeline: Arc<Pipeline>,
    /// They are read when the dispatch runs, as a program may update them until then.
    sets: Vec<Option<BoundSet>>,
    push_constants: Vec<u8>,
    grid: Grid,
}

pub enum Grid {
    Direct {
        base: [u32; 3],
        groups: [u32; 3],
    },
    /// The counts are in a buffer.
    Indirect(Range),
}

#[derive(Clone)]
struct BoundSet {
    set: Arc<Set>,
    dynamic_offsets: Vec<u32>,
    is_pushed: bool,
}
