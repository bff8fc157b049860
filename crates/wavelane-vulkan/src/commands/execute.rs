//! Runs recorded commands, on a queue's thread.

use wavelane::Launch;
use wavelane_journal::Record;

use super::{Command, Commands, Dispatch, Grid};
use crate::failure::{Failure, Result, require};
use crate::gpu::Gpu;
use crate::gpu::limits::WORKGROUP_COUNTS;
use crate::journal;
use crate::sync::Monitor;

pub struct Executor<'a> {
    monitor: &'a Monitor,
    dispatches: u64,
}

impl Executor<'_> {
    /// A failure loses the device.
    pub fn run(monitor: &Monitor, buffers: Vec<Commands>) -> Result {
        let mut executor = Executor { monitor, dispatches: 0 };
        let outcome = buffers.iter().try_for_each(|commands| executor.execute(commands));
        if executor.dispatches > 0 {
            journal::write(Record::Dispatches(executor.dispatches));
        }
        outcome
    }

    fn execute(&mut self, commands: &[Command]) -> Result {
        let monitor = self.monitor;
        for command in commands {
            monitor.require_alive()?;
            match command {
                Command::Dispatch(dispatch) => {
                    self.dispatches += 1;
                    let in_pipeline =
                        |failure: Failure| failure.within(format!("pipeline `{}`", dispatch.pipeline.name()));
                    dispatch.launch().and_then(|launch| dispatch.pipeline.run(&launch)).map_err(in_pipeline)?;
                }
                Command::Copy { from, to } => to.memory()?.copy_from(&from.memory()?)?,
                Command::Fill { to, word } => to.memory()?.fill(*word)?,
                Command::Update { to, bytes } => to.memory()?.write(0, bytes)?,
                Command::CopyTexels { from, to } => to.copy_from(from)?,
                Command::Blit(blit) => blit.run()?,
                Command::Clear { to, colour } => to.clear(*colour)?,
                Command::PutEvent(event, is_set) => event.put(monitor, *is_set),
                Command::WaitForEvent(event) => monitor.wait(|| event.is_set())?,
                Command::Timestamp(pool, query) => pool.stamp(monitor, *query),
                Command::ResetQueries(pool, queries) => pool.reset(queries.clone()),
                Command::CopyQueries { pool, readout, to } => {
                    let _status =
                        pool.read(monitor, readout, |offset, bytes| Ok(to.memory()?.write(offset, bytes)?))?;
                }
                Command::Execute(secondary) => self.execute(secondary)?,
            }
        }
        Ok(())
    }
}

impl Dispatch {
    fn launch(&self) -> Result<Launch> {
        let gpu = Gpu::get()?;
        let (base, groups) = self.grid.read()?;
        let fits = |axis: usize| u64::from(base[axis]) + u64::from(groups[axis]) <= WORKGROUP_COUNTS[axis].into();
        require!((0..3).all(fits), "{groups:?} workgroups pass maxComputeWorkGroupCount, {WORKGROUP_COUNTS:?}");
        let mut launch = Launch::new(groups);
        (launch.base, launch.keep_going, launch.threads) = (base, true, gpu.settings.threads);
        launch.step_limit = gpu.settings.step_limit.unwrap_or(launch.step_limit);
        launch.push_constants.clone_from(&self.push_constants);
        for binding in self.pipeline.kernel().bindings() {
            let Some(Some(bound)) = self.sets.get(binding.set as usize) else { continue };
            bound.set.bind(&mut launch, &gpu.device, binding, &bound.dynamic_offsets)?;
        }
        Ok(launch)
    }
}

impl Grid {
    /// The first workgroup, and the counts.
    fn read(&self) -> Result<([u32; 3], [u32; 3])> {
        match self {
            Self::Direct { base, groups } => Ok((*base, *groups)),
            Self::Indirect(range) => {
                let mut counts = [[0; 4]; 3];
                range.memory()?.read(0, counts.as_flattened_mut())?;
                Ok(([0; 3], counts.map(u32::from_le_bytes)))
            }
        }
    }
}
