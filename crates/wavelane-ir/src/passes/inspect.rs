//! Prints and verifies a draft between passes, by emitting a kernel from it.

use super::emit::Emitter;
use super::hoist::Hoister;
use super::liveness::Liveness;
use super::schedule::Schedule;
use crate::verify::Stage;
use crate::{Builder, Kernel, PassControl, Value};

#[derive(Debug, Default)]
pub(super) struct Inspector {
    schedule: Schedule,
    emitter: Emitter,
    kernel: Kernel,
}

/// A draft as some passes have left it.
#[derive(Clone, Copy)]
pub(super) struct Snapshot<'a> {
    pub builder: &'a Builder,
    pub liveness: &'a Liveness,
    /// The schedule, once there is one.
    pub order: Option<&'a [Value]>,
}

impl Inspector {
    /// Verifies the output of `passes`, if `control` asks for that.
    ///
    /// # Panics
    /// If it breaks a rule of the IR, which is a bug in Wavelane.
    pub fn verify(&mut self, passes: &[&str], snapshot: Snapshot, control: &PassControl) {
        if control.verify {
            let kernel = self.emit(snapshot);
            if let Err(fault) = kernel.verify_as(Stage::Unfinished) {
                panic!("after {}, {fault}, in\n{kernel}", passes.join(", "));
            }
        }
    }

    /// Prints it once, if `control` asks for the output of any of `passes`.
    pub fn print(&mut self, passes: &[&str], snapshot: Snapshot, control: &mut PassControl) {
        if let Some(pass) = passes.iter().rfind(|pass| control.prints(pass)) {
            control.print(pass, self.emit(snapshot));
        }
    }

    /// Does both, after a pass that runs alone.
    pub fn after(&mut self, pass: &str, snapshot: Snapshot, control: &mut PassControl) {
        self.verify(&[pass], snapshot, control);
        self.print(&[pass], snapshot, control);
    }

    fn emit(&mut self, Snapshot { builder, liveness, order }: Snapshot) -> &Kernel {
        if order.is_none() {
            self.schedule.lay_out(&builder.draft, liveness, &Hoister::default());
        }
        self.emitter.run(&builder.draft, liveness, order.unwrap_or(&self.schedule.order), &mut self.kernel);
        self.kernel.interface.clone_from(&builder.interface);
        self.kernel.slots.clone_from(&builder.slots);
        &self.kernel
    }
}
