//! A run of instructions that a wave executes as one, so that it is fetched, checked and counted once.

use std::sync::OnceLock;

use crate::history::Transitions;
use crate::mode::Mode;
use crate::step::{Action, Step};

/// A branch into the middle of a block starts another block, so blocks overlap. A limit on their length bounds the
/// instructions that are decoded twice.
const MAX_STEPS: usize = 64;

pub(crate) struct Effect {
    pub action: Action,
    pub pc: u64,
    /// The instruction's index in the block.
    pub step: usize,
}

/// A block continues through unconditional branches, and ends at any other change of control. EXEC is the same for all
/// its vector instructions.
pub(crate) struct Block {
    /// Its number among the kernel's blocks. One that is made for a single execution has none.
    pub id: Option<usize>,
    /// Never empty.
    pub steps: Box<[Step]>,
    pub effects: Box<[Effect]>,
    /// The address at which a wave goes on, unless the last instruction changes it.
    pub end: u64,
    /// The block is one `movrel`, whose registers depend on M0 and so are worked out on each execution.
    pub is_movrel: bool,
    pub transitions: Transitions,
    /// The float mode that the block was prepared for. `variant` is the same code, prepared for another mode.
    pub mode: Mode,
    pub variant: OnceLock<Box<Block>>,
}

type Prepared = (Step, Vec<Action>);

impl Block {
    /// Starts with `first`, and takes the instructions that `prepare` gives for the following addresses.
    ///
    /// An illegal one is left to start another block, since a wave may fault before it gets there.
    pub fn new(id: Option<usize>, mode: Mode, first: Prepared, prepare: impl Fn(u64) -> Option<Prepared>) -> Self {
        let (mut end, is_movrel) = (first.0.pc, first.0.is_movrel());
        let (mut steps, mut effects, mut next, mut exec_changed) = (Vec::new(), Vec::new(), Some(first), false);
        while let Some((step, actions)) = next {
            let is_last = is_movrel
                || steps.len() + 1 == MAX_STEPS
                || matches!(actions.last(), Some(Action::Branch(_) | Action::Control));
            let actions = actions.into_iter().chain(step.uses.writes_exec().then_some(Action::CheckExec));
            effects.extend(actions.map(|action| Effect { action, pc: step.pc, step: steps.len() }));
            (end, exec_changed) = (step.next(), exec_changed || step.uses.writes_exec());
            steps.push(step);
            next = if is_last { None } else { prepare(end) };
            next = next.filter(|(step, _)| !(step.is_movrel() || exec_changed && step.class.is_vector()));
        }
        Self {
            id,
            steps: steps.into(),
            effects: effects.into(),
            end,
            is_movrel,
            transitions: Transitions::default(),
            mode,
            variant: OnceLock::new(),
        }
    }

    /// A block of one instruction, for a single execution.
    pub fn single(mode: Mode, instruction: Prepared) -> Self {
        Self::new(None, mode, instruction, |_| None)
    }
}
