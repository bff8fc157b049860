//! Turns a kernel's steps into slots: expands the pseudo instructions, picks encodings and pairs for VOPD.

use wavelane_isa::{AluWait, Cache, Encoding, Flags, Format, Generation, Inst, Modifiers, Op, Operand, Scope, Wave};

use super::input::{ALLOCATABLE_SGPRS, Fence, Item, Kernel, Label, Step, Switches};
use super::launch::LaunchLayout;
use super::pairing::{self, Seats};
use super::registers::{EXEC, Registers, VCC, VgprRange};
use super::slot::{Code, LabelInfo, Place, Role, Slot};
use super::waits::{Queue, Queues, Wait};

/// Stands for a distance until the code is laid out. It needs a literal, as any distance may.
const UNKNOWN_DISTANCE: Operand = Operand::Const(0x7fff_fff0);

/// Fills `code` from the kernel. A branch to a label that `far` marks becomes a long one.
pub fn lower(kernel: &Kernel, launch: &LaunchLayout, switches: Switches, far: &[bool], code: &mut Code) {
    code.slots.clear();
    code.slots.reserve(kernel.code.len() + 16);
    code.labels.clear();
    (code.scalars, code.vgprs, code.has_fence, code.has_transcendental) = (0, 0, false, false);
    (code.has_matrix_product, code.has_sample) = (false, false);
    if let (first, words @ 1..) = kernel.arrays {
        code.vgprs = first + words;
    }
    let mut has_cmpx = false;
    for item in kernel.code {
        match item.step {
            Step::Inst(inst) => has_cmpx |= inst.op.is(Flags::COMPARE) && inst.op.is(Flags::WRITES_EXEC),
            Step::Label(label) | Step::Branch(_, label) => {
                let index = label.0 as usize;
                code.labels.resize(code.labels.len().max(index + 1), LabelInfo::default());
                code.labels[index].used |= matches!(item.step, Step::Branch(..));
            }
            _ => {}
        }
    }
    let mut lowering = Lowering {
        kernel,
        code,
        origin: kernel.code.first().map_or(0, |item| item.origin),
        drain: Queues::NONE,
        window: 0,
        pairs: kernel.target.dual_issue && kernel.wave == Wave::W32 && !switches.omit_dual_issue,
        guards_permutes: has_cmpx && kernel.target.hazards.cmpx_permlane && !switches.omit_hazard_fixes,
        guards_products: !kernel.target.hazards.wait_states && !switches.omit_hazard_fixes,
        guards_long_addresses: kernel.target.hazards.nsa_after_exec && !switches.omit_hazard_fixes,
        guards_vcc_branches: kernel.target.hazards.stale_vccz && !switches.omit_hazard_fixes,
    };
    if kernel.needs_scratch_prologue() {
        launch.scratch_prologue(|inst| lowering.plain(inst));
    }
    for (at, item) in kernel.code.iter().enumerate() {
        lowering.origin = item.origin;
        match item.step {
            Step::Inst(ref inst) => lowering.instruction(inst),
            Step::Label(label) => lowering.label(label),
            Step::Branch(_, label) if falls_into(label, &kernel.code[at + 1..]) => {}
            Step::Branch(op, label) if switches.force_long_branches || far.get(label.0 as usize) == Some(&true) => {
                lowering.long_branch(op, label);
            }
            Step::Branch(op, label) => lowering.branch(Inst::immediate(op, 0), label),
            Step::ConstantAddress { sgpr, offset } => lowering.address(sgpr, Place::Data(offset)),
            Step::Barrier => lowering.barrier(),
            Step::Fence(fence) => lowering.fence(fence),
        }
    }
}

fn falls_into(label: Label, next: &[Item]) -> bool {
    next.iter().take_while(|item| matches!(item.step, Step::Label(_))).any(|item| item.step == Step::Label(label))
}

pub fn opposite_branch(branch: Op) -> Option<Op> {
    let pairs = [
        (Op::SCbranchScc0, Op::SCbranchScc1),
        (Op::SCbranchVccz, Op::SCbranchVccnz),
        (Op::SCbranchExecz, Op::SCbranchExecnz),
    ];
    pairs.into_iter().flat_map(|(a, b)| [(a, b), (b, a)]).find(|&(op, _)| op == branch).map(|(_, other)| other)
}

struct Lowering<'a> {
    kernel: &'a Kernel<'a>,
    code: &'a mut Code,
    origin: u32,
    /// The queues that a preceding fence needs empty before the next instruction.
    drain: Queues,
    /// The first slot that pairing may move.
    window: usize,
    pairs: bool,
    guards_permutes: bool,
    guards_products: bool,
    guards_long_addresses: bool,
    guards_vcc_branches: bool,
}

impl Lowering<'_> {
    #[inline(always)]
    fn push(&mut self, inst: &Inst, role: Role) -> &mut Slot {
        let (reads, writes) = Registers::touched_by(inst, self.kernel.wave, &mut self.code.vgprs);
        self.code.scalars |= reads.scalars() | writes.scalars();
        self.code.has_transcendental |= inst.op.is(Flags::TRANSCENDENTAL);
        self.code.has_sample |= inst.op.is(Flags::SAMPLER);
        let slot = self.code.slots.push_mut(Slot {
            reads,
            writes,
            inst: *inst,
            role,
            origin: self.origin,
            format: inst.op.format(),
            short: false,
            seats: Seats::ALL,
            drain: std::mem::take(&mut self.drain),
            wait: Wait::NONE,
            alu_wait: AluWait::NONE,
            nops: 0,
            delay: 0,
            clause: 0,
        });
        slot.short = matches!(slot.inst.shrink(self.kernel.target), Encoding::Short);
        slot
    }

    /// Adds a slot that nothing may be moved across.
    #[inline(never)]
    fn fixed(&mut self, inst: Inst, role: Role) {
        self.push(&inst, role);
        self.close_window();
    }

    fn plain(&mut self, inst: Inst) {
        self.fixed(inst, Role::Plain);
    }

    #[inline]
    fn instruction(&mut self, inst: &Inst) {
        if self.guards_permutes && inst.op.is(Flags::PERMUTE) {
            return self.guarded_permute(inst);
        }
        if inst.op.is(Flags::MATRIX) {
            return self.matrix_product(inst);
        }
        if self.guards_long_addresses && inst.is_long_nsa(self.kernel.target.generation) {
            self.guard_long_address();
        }
        let (pairs, (first, words)) = (self.pairs, self.kernel.arrays);
        let slot = self.push(inst, Role::Plain);
        match inst.op {
            Op::VMovrelsB32 => slot.reads |= Registers::of_vgprs(first, words),
            Op::VMovreldB32 => slot.writes |= Registers::of_vgprs(first, words),
            _ => {}
        }
        let sets_mode = slot.format == Format::Sopp || matches!(inst.op, Op::SSetregB32 | Op::SSetregImm32B32);
        if slot.writes.scalars() & EXEC != 0 || slot.drain != Queues::NONE || sets_mode {
            return self.close_window();
        }
        if pairs {
            if slot.short {
                slot.seats = Seats::of(slot);
            }
            pairing::pair_latest(&mut self.code.slots[self.window..], self.kernel.target);
        }
    }

    /// Nothing may be moved across the last slot.
    fn close_window(&mut self) {
        let end = self.code.slots.len();
        pairing::pair_last(&mut self.code.slots[self.window..end - 1], self.kernel.target);
        self.window = end;
    }

    /// A permute must not be the first VALU instruction after a `v_cmpx`, which any branch to a label might follow.
    fn guarded_permute(&mut self, inst: &Inst) {
        let is_valu = |slot: &Slot| slot.format.is_valu() && slot.inst.op != Op::VNop;
        let last = self.code.slots.iter().rfind(|slot| is_valu(slot) || matches!(slot.role, Role::Label(_)));
        if last.is_some_and(|slot| !is_valu(slot) || slot.inst.op.is(Flags::WRITES_EXEC)) {
            self.plain(Inst::new(Op::VMovB32, &inst.srcs[..1], &inst.srcs[..1]));
        }
        self.plain(*inst);
    }

    /// An image instruction with a long, scattered address must not directly follow a scalar write of EXEC.
    #[cold]
    fn guard_long_address(&mut self) {
        let last = self.code.slots.iter().rfind(|slot| slot.issues());
        if last.is_some_and(|slot| slot.format.is_salu() && slot.writes.scalars() & EXEC != 0) {
            self.plain(Inst::immediate(Op::SNop, 0));
        }
    }

    /// A VALU instruction must lie between a WMMA and the next one, if that takes its result as a factor.
    #[inline(never)]
    fn matrix_product(&mut self, inst: &Inst) {
        self.code.has_matrix_product = true;
        let range = |(operand, words)| VgprRange::of(operand, words);
        let (wave, slots) = (self.kernel.wave, &self.code.slots);
        let feeds_factor = |earlier: &Inst| {
            let result = earlier.writes(wave).map(range).next().unwrap_or_default();
            earlier.op.is(Flags::MATRIX) && inst.reads(wave).take(2).any(|factor| range(factor).meets(result))
        };
        let last = slots.iter().rfind(|slot| slot.format.is_valu() || matches!(slot.role, Role::Label(_)));
        if self.guards_products && last.is_some_and(|slot| !slot.format.is_valu() || feeds_factor(&slot.inst)) {
            self.plain(Inst::new(Op::VNop, &[], &[]));
        }
        // Pairing must not take that instruction away.
        self.push(inst, Role::Plain);
        self.close_window();
    }

    fn label(&mut self, label: Label) {
        let info = &mut self.code.labels[label.0 as usize];
        if info.used {
            info.slot = Some(self.code.slots.len() as u32);
            self.fixed(Inst::immediate(Op::SNop, 0), Role::Label(label));
        }
    }

    /// Whether the last write to VCC lies in this block and covers both halves.
    fn vcc_is_whole(&self) -> bool {
        let mut block =
            self.code.slots.iter().rev().take_while(|slot| !matches!(slot.role, Role::Label(_) | Role::Branch(_)));
        block.find(|slot| slot.writes.scalars() & VCC != 0).is_some_and(|slot| slot.writes.scalars() & VCC == VCC)
    }

    fn branch(&mut self, inst: Inst, label: Label) {
        if self.guards_vcc_branches && inst.op.is(Flags::READS_VCC) && !self.vcc_is_whole() {
            self.plain(Inst::new(Op::SMovB64, &[Operand::Vcc], &[Operand::Vcc]));
        }
        self.code.labels[label.0 as usize].last_branch = self.code.slots.len() as u32;
        self.fixed(inst, Role::Branch(label));
    }

    /// Computes a place's address in the pair from `sgpr`.
    fn address(&mut self, sgpr: u8, place: Place) {
        let [low, high] = [sgpr, sgpr + 1].map(Operand::Sgpr);
        self.plain(Inst::new(Op::SGetpcB64, &[low], &[]));
        if self.kernel.target.generation == Generation::Gfx12 {
            // On gfx12, `s_getpc` extends the 48-bit PC with zeros, but an address needs its sign extended.
            self.plain(Inst::new(Op::SSextI32I16, &[high], &[high]));
        }
        let behind = matches!(place, Place::Label(label) if self.code.labels[label.0 as usize].slot.is_some());
        self.fixed(Inst::new(Op::SAddU32, &[low], &[low, UNKNOWN_DISTANCE]), Role::Distance(place));
        self.plain(Inst::new(Op::SAddcU32, &[high], &[high, Operand::Const(if behind { u32::MAX } else { 0 })]));
    }

    fn long_branch(&mut self, op: Op, label: Label) {
        let skip = opposite_branch(op).map(|opposite| {
            let skip = Label(self.code.labels.len() as u32);
            self.code.labels.push(LabelInfo { used: true, ..LabelInfo::default() });
            self.branch(Inst::immediate(opposite, 0), skip);
            skip
        });
        self.address(ALLOCATABLE_SGPRS, Place::Label(label));
        self.branch(Inst::new(Op::SSetpcB64, &[], &[Operand::Sgpr(ALLOCATABLE_SGPRS)]), label);
        if let Some(skip) = skip {
            self.label(skip);
        }
    }

    fn barrier(&mut self) {
        if self.kernel.is_one_wave() {
            return;
        }
        // Scalar loads must complete first, since after the barrier another wave may overwrite what they read.
        self.drain.insert(Queue::Scalar);
        if self.kernel.target.has(Op::SBarrier) {
            return self.plain(Inst::immediate(Op::SBarrier, 0));
        }
        self.plain(Inst::new(Op::SBarrierSignal, &[], &[Operand::Const(u32::MAX)]));
        self.plain(Inst::immediate(Op::SBarrierWait, 0xffff));
    }

    fn fence(&mut self, fence: Fence) {
        let within_wave = fence.scope == Scope::Wave || fence.scope == Scope::Workgroup && self.kernel.is_one_wave();
        if within_wave || !(fence.acquire || fence.release) {
            return;
        }
        self.code.has_fence = true;
        let target = self.kernel.target;
        let control = target.cache_control(fence.scope);
        let cache = target.cache(Op::GlobalLoadB32, fence.scope);
        let scoped = |op: Op| {
            let cache = if matches!(op, Op::BufferGl0Inv | Op::BufferGl1Inv) { Cache(0) } else { cache };
            Inst::immediate(op, 0).with(Modifiers { cache, ..Modifiers::NONE })
        };
        if let Some(op) = control.write_back.filter(|_| fence.global && fence.release) {
            self.plain(scoped(op));
        }
        if fence.shared {
            self.drain.insert(Queue::Lds);
        }
        if fence.global && fence.release {
            self.drain.insert(Queue::Scalar);
        }
        if fence.global && !control.invalidate.is_empty() {
            self.drain.insert(Queue::Load);
            self.drain.insert(Queue::Sample);
            self.drain.insert(Queue::Store);
        }
        if fence.global && fence.acquire {
            control.invalidate.iter().for_each(|&op| self.plain(scoped(op)));
        }
    }
}
