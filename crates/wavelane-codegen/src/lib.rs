//! Internal to Wavelane: turns its IR into AMD code objects. `docs/backend.md` follows a kernel through the passes.

mod checker;
mod dead_code;
mod emit;
mod error;
pub mod finish;
mod leave_ssa;
mod legalise;
pub mod machine;
mod parity;
mod regalloc;
mod schedule;
mod select;

use wavelane_ir::{ArrayRoom, Divergence, Interface, Kernel, PassControl, PassName};
use wavelane_isa::{Op, Target, Wave};

pub use checker::check_allocation;
use dead_code::DeadCode;
use emit::Emitter;
pub use error::Error;
use finish::{Finished, Finisher, Switches};
use leave_ssa::LeaveSsa;
use legalise::Legaliser;
use machine::{Code, Flow, Form, Inst, Vgprs};
use regalloc::{Allocator, Strategy};
use schedule::Scheduler;
use select::Selection;

/// The back end's passes, in order. `coalesce` and `split` are parts of `regalloc`, and `vopd` is part of `finish`.
pub const PASSES: &[PassName] = &[
    PassName { name: "select", is_optional: false },
    PassName { name: "sweep", is_optional: true },
    PassName { name: "legalise", is_optional: false },
    PassName { name: "schedule", is_optional: true },
    PassName { name: "leave-ssa", is_optional: false },
    PassName { name: "coalesce", is_optional: true },
    PassName { name: "split", is_optional: true },
    PassName { name: "regalloc", is_optional: false },
    PassName { name: "tidy", is_optional: true },
    PassName { name: "vopd", is_optional: true },
    PassName { name: "finish", is_optional: false },
];

#[derive(Clone, Copy, Debug)]
pub struct Options {
    pub target: &'static Target,
    /// The most VGPRs that the kernel may use.
    pub max_vgprs: Option<u32>,
    /// How many waves should fit on a SIMD.
    pub occupancy: Option<u32>,
    /// Spills nearly every value, to test that path.
    pub force_spills: bool,
    /// Makes every branch a long one, to test that path.
    pub force_long_branches: bool,
}

impl Options {
    /// With this many, the widest instructions can still have their operands in registers.
    pub const FEWEST_VGPRS: u32 = 24;

    pub fn new(target: &'static Target) -> Self {
        Self { target, max_vgprs: None, occupancy: None, force_spills: false, force_long_branches: false }
    }

    /// What the front end must know of the machine. Its other options have their defaults.
    pub fn for_front_end(&self, wave: Wave) -> wavelane_ir::Options {
        wavelane_ir::Options {
            wave_size: wave.lanes(),
            mixed_sign_dot: self.target.has(Op::VDot4I32Iu8),
            narrow_dots: self.target.has(Op::VDot2F32Bf16),
            float8: self.target.has(Op::VCvtF32Fp8),
            matrix_unit: self.target.matrix_unit,
            texture_unit: self.target.texture_unit,
            array_room: self.array_room(wave),
            ..wavelane_ir::Options::default()
        }
    }

    /// What the front end may give to local arrays.
    pub fn array_room(&self, wave: Wave) -> ArrayRoom {
        let (target, mut room) = (self.target, ArrayRoom::default());
        let mut vgprs = self.max_vgprs.unwrap_or(Target::VGPRS);
        if let Some(waves) = self.occupancy {
            vgprs = vgprs.min(target.vgprs_for_waves(wave, waves));
            room.lane_shared_bytes = target.lds_pool_bytes / (Target::SIMDS * waves * wave.lanes());
        }
        if target.has(Op::VMovrelsB32) {
            room.registers = vgprs.saturating_sub(Self::FEWEST_VGPRS).min(vgprs / 2);
        }
        room
    }

    fn vgprs(&self, wave: Wave, interface: &Interface) -> Vgprs {
        let waves = interface.workgroup_size.iter().product::<u32>().div_ceil(wave.lanes());
        let for_waves = |waves| self.target.vgprs_for_waves(wave, waves);
        // A workgroup's waves must all fit at once.
        let limit = for_waves(waves.div_ceil(Target::SIMDS)).min(self.max_vgprs.unwrap_or(u32::MAX));
        let wanted = self.occupancy.map(for_waves);
        let planned = wanted.unwrap_or(for_waves(self.target.waves_for_lds(interface.shared_bytes, waves)));
        Vgprs { limit, goal: wanted.unwrap_or(limit).min(limit), planned: planned.min(limit) }
    }
}

/// Holds the passes' buffers. Keep one to compile many kernels with few allocations.
#[derive(Default)]
pub struct Backend {
    /// What the next step works on.
    pub code: Code,
    spare_insts: Vec<Inst>,
    flow: Flow,
    divergence: Divergence,
    selection: Selection,
    dead_code: DeadCode,
    legaliser: Legaliser,
    scheduler: Scheduler,
    leave_ssa: LeaveSsa,
    allocator: Allocator,
    emitter: Emitter,
    finisher: Finisher,
}

impl Backend {
    pub fn compile<'a>(
        &'a mut self,
        kernel: &'a Kernel,
        options: &Options,
        control: &mut PassControl,
    ) -> Result<Finished<'a>, Error> {
        self.select(kernel, options, control)?;
        self.allocate(options, control)?;
        self.finish(&kernel.interface, options, control)
    }

    pub fn select(&mut self, kernel: &Kernel, options: &Options, control: &mut PassControl) -> Result<(), Error> {
        let (target, interface) = (options.target, &kernel.interface);
        let wave = Wave::from_lanes(interface.wave_size).filter(|wave| target.waves.contains(wave));
        let wave = wave.ok_or(Error::WaveSize { target: target.name, lanes: interface.wave_size })?;
        if interface.shared_bytes > target.lds_bytes {
            return Err(Error::SharedMemory {
                target: target.name,
                needed: interface.shared_bytes,
                limit: target.lds_bytes,
            });
        }
        if interface.array_words > 0 && !target.has(Op::VMovrelsB32) {
            return Err(Error::NoIndexedRegisters { target: target.name });
        }
        self.code.reset(target, wave);
        self.code.vgprs = options.vgprs(wave, interface);
        (self.code.private_bytes, self.code.array_words) = (interface.private_bytes, interface.array_words);
        self.divergence.compute(kernel);
        select::check_array_indices(kernel, &self.divergence)?;
        self.selection.run(kernel, &self.divergence, &mut self.code);
        inspect("select", &self.code, control)
    }

    /// Runs the passes that the code has not yet been through, up to emission.
    pub fn allocate(&mut self, options: &Options, control: &mut PassControl) -> Result<(), Error> {
        let Self { code, flow, spare_insts, .. } = self;
        if code.form == Form::Ssa {
            if control.is_enabled("sweep") {
                self.dead_code.run(code);
            }
            inspect("sweep", code, control)?;
        }
        flow.compute(code);
        if code.form == Form::Ssa {
            self.legaliser.run(code, flow, spare_insts);
            inspect("legalise", code, control)?;
        }
        if code.form == Form::Legal {
            if control.is_enabled("schedule") {
                self.scheduler.run(code, flow, control.is_enabled("vopd"), spare_insts);
            }
            code.form = Form::Scheduled;
            inspect("schedule", code, control)?;
        }
        if code.form == Form::Scheduled {
            self.leave_ssa.run(code, flow, spare_insts);
            inspect("leave-ssa", code, control)?;
        }
        if code.form == Form::OutOfSsa {
            let before = control.verify.then(|| code.clone());
            let (coalesces, splits) = (control.is_enabled("coalesce"), control.is_enabled("split"));
            let strategy = Strategy { coalesces, splits, force_spills: options.force_spills };
            self.allocator.run(code, flow, strategy).map_err(|_| Error::OutOfRegisters)?;
            inspect(asked_for(control, "regalloc", &["coalesce", "split"]), code, control)?;
            let verdict = before.map_or(Ok(()), |before| check_allocation(&before, code));
            verdict.map_err(|problem| Error::Bug(format!("the allocation is wrong: {problem}")))?;
        }
        if code.form == Form::Allocated {
            if control.is_enabled("tidy") {
                self.dead_code.run(code);
            }
            inspect("tidy", code, control)?;
        }
        Ok(())
    }

    /// Encodes the code, which must have been allocated.
    pub fn finish<'a>(
        &'a mut self,
        interface: &'a Interface,
        options: &Options,
        control: &mut PassControl,
    ) -> Result<Finished<'a>, Error> {
        let Code { target, wave, launch, .. } = self.code;
        self.emitter.run(&self.code);
        let (scratch_bytes, limit) = (self.emitter.scratch_bytes, target.lane_scratch_bytes(wave));
        if scratch_bytes > limit {
            return Err(Error::ScratchMemory {
                target: target.name,
                lanes: wave.lanes(),
                needed: scratch_bytes,
                limit,
            });
        }
        let (lds_bytes, code) = (interface.shared_bytes, &self.emitter.items[..]);
        let arrays = (self.code.array_vgpr, self.code.array_words);
        let placed = finish::Kernel { target, wave, interface, launch, arrays, lds_bytes, scratch_bytes, code };
        let (omit_dual_issue, force_long_branches) = (!control.is_enabled("vopd"), options.force_long_branches);
        let switches = Switches { omit_dual_issue, force_long_branches, ..Switches::default() };
        let finished = self.finisher.finish(&placed, switches).map_err(|error| Error::Bug(error.to_string()))?;
        control.print(asked_for(control, "finish", &["vopd"]), finished.instructions());
        Ok(finished)
    }
}

fn inspect(pass: &str, code: &Code, control: &mut PassControl) -> Result<(), Error> {
    control.print(pass, code);
    let verdict = if control.verify { machine::verify(code) } else { Ok(()) };
    verdict.map_err(|problem| Error::Bug(format!("after `{pass}`, {problem}")))
}

/// A part of a pass has no output of its own, so printing after it prints the whole pass's.
fn asked_for<'a>(control: &PassControl, pass: &'a str, parts: &[&'a str]) -> &'a str {
    parts.iter().copied().find(|part| control.print_after.iter().any(|name| name == part)).unwrap_or(pass)
}
