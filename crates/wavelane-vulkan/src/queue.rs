//! A queue, whose thread runs its batches one after another.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, mpsc};
use std::thread::JoinHandle;

use ash::vk;

use crate::commands::{Commands, Executor};
use crate::failure::Result;
use crate::sync::{Flag, Monitor, Semaphore};
use crate::threads;

#[derive(Default)]
pub struct Batch {
    pub waits: Vec<(Arc<Semaphore>, u64)>,
    pub buffers: Vec<Commands>,
    pub signals: Vec<(Arc<Semaphore>, u64)>,
    pub fence: Option<Arc<Flag>>,
}

impl Batch {
    fn run(self, monitor: &Monitor) -> Result {
        self.waits.iter().try_for_each(|(semaphore, value)| semaphore.wait(monitor, *value))?;
        Executor::run(monitor, self.buffers)?;
        self.signals.iter().for_each(|(semaphore, value)| semaphore.signal(monitor, *value));
        self.fence.iter().for_each(|fence| fence.put(monitor, true));
        Ok(())
    }
}

pub struct Queue {
    monitor: Arc<Monitor>,
    /// The batches that have not finished.
    pending: Arc<AtomicUsize>,
    worker: Option<(mpsc::Sender<Batch>, JoinHandle<()>)>,
}

impl Queue {
    pub fn start(monitor: &Arc<Monitor>) -> Result<Self> {
        let mut queue = Self { monitor: monitor.clone(), pending: Arc::default(), worker: None };
        let (monitor, pending) = (monitor.clone(), queue.pending.clone());
        let (sender, batches) = mpsc::channel::<Batch>();
        let thread = threads::spawn(move || {
            for batch in batches {
                match catch_unwind(AssertUnwindSafe(|| batch.run(&monitor))) {
                    Ok(Ok(())) => {}
                    Ok(Err(failure)) => monitor.lose(failure.message),
                    Err(_) => monitor.lose(Some("a bug in Wavelane: a queue panicked".into())),
                }
                monitor.signal(|| pending.fetch_sub(1, SeqCst));
            }
        });
        queue.worker = Some((sender, thread?));
        Ok(queue)
    }

    /// Returns at once. The fence is signalled after the last batch.
    pub fn submit(&self, batches: Vec<Batch>, fence: Option<Arc<Flag>>) -> Result {
        self.monitor.require_alive()?;
        for batch in batches.into_iter().chain([Batch { fence, ..Batch::default() }]) {
            self.pending.fetch_add(1, SeqCst);
            self.worker
                .as_ref()
                .and_then(|(sender, _)| sender.send(batch).ok())
                .ok_or(vk::Result::ERROR_DEVICE_LOST)?;
        }
        Ok(())
    }

    pub fn wait_idle(&self) -> Result {
        self.monitor.wait(|| self.pending.load(SeqCst) == 0)
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        // The program should have waited. If it has not, its work must not go on waiting for a semaphore.
        self.monitor.lose(None);
        if let Some((sender, thread)) = self.worker.take() {
            drop(sender);
            let _ = thread.join();
        }
    }
}
