//! A command buffer's life, and the state that its commands are recorded with.

use std::sync::Arc;

use super::{BoundSet, Command, Commands, Dispatch, Grid};
use crate::descriptors::{Set, SetLayout, Write};
use crate::failure::{Failure, Result, require};
use crate::gpu::limits::{BOUND_SETS, PUSH_CONSTANT_BYTES};
use crate::pipeline::Pipeline;

#[derive(Default)]
pub enum CommandBuffer {
    #[default]
    Initial,
    Recording(Recorder),
    /// A command was refused. Commands return nothing, so the program learns it when it ends the buffer.
    Invalid(ash::vk::Result),
    Executable(Commands),
}

impl CommandBuffer {
    pub fn record(&mut self, add: impl FnOnce(&mut Recorder) -> Result) -> Result {
        match self {
            Self::Recording(recorder) => add(recorder).inspect_err(|failure| *self = Self::Invalid(failure.code)),
            Self::Invalid(_) => Ok(()),
            Self::Initial | Self::Executable(_) => Err(Failure::invalid("the command buffer is not being recorded")),
        }
    }

    pub fn end(&mut self) -> Result {
        match self {
            Self::Recording(recorder) => *self = Self::Executable(Arc::new(std::mem::take(&mut recorder.commands))),
            Self::Invalid(code) => return Err((*code).into()),
            Self::Initial | Self::Executable(_) => return Err(Failure::invalid("the command buffer was not begun")),
        }
        Ok(())
    }

    pub fn commands(&self) -> Result<Commands> {
        match self {
            Self::Executable(commands) => Ok(commands.clone()),
            Self::Invalid(code) => Err((*code).into()),
            Self::Initial | Self::Recording(_) => Err(Failure::invalid("a command buffer has not been ended")),
        }
    }
}

#[derive(Default)]
pub struct Recorder {
    commands: Vec<Command>,
    pipeline: Option<Arc<Pipeline>>,
    sets: Vec<Option<BoundSet>>,
    push_constants: Vec<u8>,
}

impl Recorder {
    pub fn push(&mut self, command: Command) {
        self.commands.push(command);
    }

    pub fn bind_pipeline(&mut self, pipeline: Arc<Pipeline>) {
        self.pipeline = Some(pipeline);
    }

    fn set(&mut self, index: u32) -> Result<&mut Option<BoundSet>> {
        require!(index < BOUND_SETS, "set {index} is past the limit of {BOUND_SETS} sets");
        self.sets.resize(self.sets.len().max(index as usize + 1), None);
        Ok(&mut self.sets[index as usize])
    }

    pub fn bind_sets(&mut self, first: u32, sets: Vec<Arc<Set>>, mut offsets: &[u32]) -> Result {
        for (index, set) in (first..=u32::MAX).zip(sets) {
            let own = offsets.split_off(..set.layout.dynamic_offsets(None));
            let own = own.ok_or_else(|| Failure::invalid(format_args!("set {index} lacks a dynamic offset")))?;
            *self.set(index)? = Some(BoundSet { set, dynamic_offsets: own.to_vec(), is_pushed: false });
        }
        Ok(())
    }

    /// Descriptors that were pushed earlier stay, and earlier dispatches keep the set that they saw.
    pub fn push_descriptors(&mut self, index: u32, layout: &SetLayout, writes: Vec<Write>) -> Result {
        let bound = self.set(index)?;
        let earlier = bound.take().filter(|bound| bound.is_pushed && bound.set.layout == *layout);
        let set = earlier.map_or_else(|| Set::new(layout.clone()), |bound| Arc::unwrap_or_clone(bound.set));
        writes.into_iter().try_for_each(|write| set.write(write))?;
        *bound = Some(BoundSet { set: set.into(), dynamic_offsets: Vec::new(), is_pushed: true });
        Ok(())
    }

    pub fn push_constants(&mut self, offset: u32, bytes: &[u8]) -> Result {
        self.push_constants.resize(PUSH_CONSTANT_BYTES as usize, 0);
        let range = offset as usize..offset as usize + bytes.len();
        require!(range.end <= self.push_constants.len(), "push constants end at {PUSH_CONSTANT_BYTES} bytes");
        self.push_constants[range].copy_from_slice(bytes);
        Ok(())
    }

    pub fn dispatch(&mut self, grid: Grid) -> Result {
        let pipeline = self.pipeline.clone().ok_or_else(|| Failure::invalid("no compute pipeline is bound"))?;
        let is_bound = |set: u32| self.sets.get(set as usize).is_some_and(Option::is_some);
        let unbound = pipeline.kernel().bindings().find(|binding| !is_bound(binding.set));
        if let Some(binding) = unbound {
            let name = pipeline.name();
            return Err(Failure::invalid(format_args!(
                "pipeline `{name}` uses set {}, which is not bound",
                binding.set
            )));
        }
        self.push_constants(0, &[])?;
        let (sets, push_constants) = (self.sets.clone(), self.push_constants.clone());
        self.push(Command::Dispatch(Box::new(Dispatch { pipeline, sets, push_constants, grid })));
        Ok(())
    }
}
