//! The ways in which the entry point reaches each instance.

use std::collections::HashSet;

use super::{Analysis, InstanceId};
use crate::graph::BlockId;

/// An instance, with one chain of calls that leads to it.
#[derive(Clone, Copy)]
pub(crate) struct Frame {
    pub instance: InstanceId,
    /// The calling frame, and the block that ends in the call.
    pub caller: Option<(usize, BlockId)>,
    /// Whether some invocations are missing when the call starts.
    pub is_parted: bool,
}

/// One frame for each instance that whole groups call, and one for each that partial groups call.
pub(crate) type Frames = Vec<Frame>;

impl Analysis<'_> {
    pub fn frames(&self) -> Frames {
        let mut frames = vec![Frame { instance: self.root, caller: None, is_parted: false }];
        let (mut seen, mut next) = (HashSet::new(), 0);
        while let Some(&frame) = frames.get(next) {
            let instance = self.instance(frame.instance);
            for (block, callee) in (0..).zip(&instance.callees).filter_map(|(block, callee)| Some((block, (*callee)?)))
            {
                let is_parted = frame.is_parted || instance.parting(block).is_some();
                if seen.insert((callee, is_parted)) {
                    frames.push(Frame { instance: callee, caller: Some((next, block)), is_parted });
                }
            }
            next += 1;
        }
        frames
    }
}
