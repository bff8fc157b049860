//! The rules that are particular to AMDGPU.

use super::{Behaviour, GENERIC, PRIVATE, is_listed};
use crate::Options;
use crate::body::Site;
use crate::outline::{Outline, Signature};
use crate::statement::{Callee, Statement, address_space};
use crate::tokens::Token;

/// The result is in a scalar register, whatever the operands.
const UNIFORM: &str = "ballot fcmp icmp if.break readfirstlane readlane s.barrier.signal.isfirst s.get.barrier.state \
    s.get.named.barrier.state s.getpc s.getreg s.memrealtime s.memtime s.sendmsg.rtn wave.reduce";

/// Arithmetic, and what is fixed for a whole wave.
const PURE: &str = "add.max add.min addrspacecast.nonnull alignbyte ashr.pk bitop3 class cluster.id cluster.workgroup \
    cos cubeid cubema cubesc cubetc cvt.f16 cvt.f32 cvt.off cvt.pk cvt.pknorm cvt.pkrtz cvt.scalef32 cvt.sr \
    dispatch.id dispatch.ptr div.fixup div.fmas div.scale dot4 exp2 fdiv.fast fdot2 fdot2c fma.legacy fmad.ftz fmed3 \
    fmul.legacy fract frexp groupstaticsize implicit.buffer.ptr implicitarg.ptr is.private is.shared \
    kernarg.segment.ptr lds.kernel.id lerp log make.buffer.rsrc mqsad msad mul mulhi perm pk.add prng qsad queue.ptr \
    rcp reloc.constant rsq s.bitreplicate s.get.waveid.in.workgroup s.quadmask s.wqm sad sat.pk4 sbfe sdot2 sdot4 \
    sdot8 sffbh sin sqrt sudot4 sudot8 tanh trig.preop ubfe udot2 udot4 udot8 wave.id wavefrontsize workgroup.id";

/// Reads of memory that all lanes share, and copies.
const OPERANDS: &str = "ds.bpermute image.gather4 image.getresinfo image.load image.msaa.load image.sample \
    raw.buffer.load raw.ptr.buffer.load raw.ptr.tbuffer.load raw.tbuffer.load s.buffer.load softwqm strict.wqm \
    strict.wwm struct.buffer.load struct.ptr.buffer.load struct.ptr.tbuffer.load struct.tbuffer.load wqm wwm";

pub(super) struct Amdgpu {
    pub has_one_lane: bool,
    /// 64 where the processor is unknown: what holds for those waves holds for their halves.
    wave_size: u64,
    workgroup_size: Option<[u64; 3]>,
    /// Whether a generic address of private memory holds the lane's number.
    has_global_scratch: bool,
}

impl Amdgpu {
    pub fn new<'a>(outline: &Outline<'a>, signature: &Signature<'a>, options: &Options) -> Self {
        let written = &signature.after_parameters;
        let setting = |name| Some(outline.attribute(written, name)?.get(1)?.name());
        let cpu = setting("\"target-cpu\"").or(options.cpu.as_deref()).unwrap_or_default();
        let has_feature = |name| setting("\"target-features\"").is_some_and(|list| list.split(',').any(|f| f == name));
        let is_wave32 = has_feature("+wavefrontsize32") || cpu.starts_with("gfx1");
        let workgroup_size = outline.attribute(written, "!reqd_work_group_size").and_then(|after| {
            let sizes = outline.group(after.first()?.text).iter().filter_map(|token| token.text.parse::<u32>().ok());
            sizes.map(u64::from).collect::<Vec<_>>().try_into().ok()
        });
        Self {
            has_one_lane: workgroup_size == Some([1; 3]) || setting("\"amdgpu-flat-work-group-size\"") == Some("1,1"),
            wave_size: if is_wave32 && !has_feature("+wavefrontsize64") { 32 } else { 64 },
            workgroup_size,
            has_global_scratch: has_feature("+globally-addressable-scratch")
                || ["gfx125", "gfx12-5", "gfx13"].iter().any(|family| cpu.starts_with(family)),
        }
    }

    pub fn instruction(&self, outline: &Outline, statement: &Statement, site: &Site) -> Option<Behaviour> {
        if let Some(call) = statement.call() {
            return match call.callee {
                Callee::Function(name) if is_listed(name, "llvm.read_register") => {
                    let register = outline.group(call.arguments.last()?.text).first()?.name();
                    let is_scalar = ["exec", "m0", "flat_scratch", "s"].iter().any(|name| register.starts_with(name));
                    is_scalar.then_some(Behaviour::UNIFORM)
                }
                Callee::Function(name) => self.intrinsic(name.strip_prefix("llvm.amdgcn.")?, call.arguments, site),
                Callee::Assembly(constraints) if statement.opcode == "call" => {
                    outputs(constraints).all(is_scalar_constraint).then_some(Behaviour::UNIFORM)
                }
                _ => None,
            };
        }
        match statement.opcode {
            "addrspacecast" => {
                let (from, to) = statement.rest.split_at(statement.rest.iter().rposition(|token| token.is("to"))?);
                (self.reveals_lane(from) && address_space(to) == Some(GENERIC)).then_some(Behaviour::DIVERGENT)
            }
            "extractvalue" => is_scalar_member(statement, site)?.then_some(Behaviour::UNIFORM),
            "lshr" | "ashr" => {
                let [value, amount] = statement.binary_operands()?;
                self.hides_lane(site, value, amount.text.parse().ok()?).then_some(Behaviour::UNIFORM)
            }
            "and" => {
                let [a, b] = statement.binary_operands()?;
                let hides = |&(id, mask, _): &_| self.hides_lane(site, id, low_zeros(site, mask));
                let (.., mask) = [(a, b, 1), (b, a, 0)].into_iter().find(hides)?;
                // LLVM forgets to ask whether the mask is uniform.
                Some(if site.operands.len() == 2 { Behaviour::Only(mask) } else { Behaviour::UNIFORM })
            }
            _ => None,
        }
    }

    fn intrinsic(&self, name: &str, arguments: &[Token], site: &Site) -> Option<Behaviour> {
        let fills_waves = |lanes: u64| lanes.is_multiple_of(self.wave_size);
        let is_fixed_id = self.workgroup_size.is_some_and(|[x, y, z]| match name {
            "workitem.id.y" => y == 1 || fills_waves(x),
            "workitem.id.z" => z == 1 || fills_waves(x * y),
            _ => false,
        });
        Some(match name {
            _ if is_listed(name, "addrspacecast.nonnull") && self.reveals_lane(arguments) => Behaviour::DIVERGENT,
            _ if is_fixed_id || is_listed(name, PURE) => Behaviour::PURE,
            _ if is_listed(name, UNIFORM) => Behaviour::UNIFORM,
            _ if is_listed(name, OPERANDS) => Behaviour::OPERANDS,
            // An operand that is missing is a constant.
            _ if is_listed(name, "wave.shuffle") && site.operands.len() < 2 => Behaviour::UNIFORM,
            _ if is_listed(name, "wave.shuffle") => Behaviour::Either,
            _ => return None,
        })
    }

    fn reveals_lane(&self, pointer: &[Token]) -> bool {
        self.has_global_scratch && address_space(pointer) == Some(PRIVATE)
    }

    /// Whether `value` is the x id, and a wave's lanes agree on all but its lowest `bits`.
    fn hides_lane(&self, site: &Site, value: Token, bits: u32) -> bool {
        let stays_aligned = |[x, y, z]: [u64; 3]| y * z == 1 || x <= self.wave_size || x.is_multiple_of(self.wave_size);
        let is_id = |made: Statement| {
            made.call().is_some_and(|call| matches!(call.callee, Callee::Function("llvm.amdgcn.workitem.id.x")))
        };
        bits >= self.wave_size.ilog2()
            && self.workgroup_size.is_some_and(stays_aligned)
            && site.definition(value).is_some_and(is_id)
    }
}

/// How many low bits of `value` are known to be zero, from it or from the instruction that makes it.
fn low_zeros(site: &Site, value: Token) -> u32 {
    let of_constant = |token: Token| token.text.parse::<i64>().ok().map(i64::trailing_zeros);
    let of_definition = || {
        let made = site.definition(value)?;
        let [_, right] = made.binary_operands()?;
        match made.opcode {
            "shl" => right.text.parse().ok(),
            "and" | "mul" => of_constant(right),
            _ => None,
        }
    };
    of_constant(value).or_else(of_definition).unwrap_or(0)
}

/// Whether an `extractvalue` takes a scalar register from a result that is divergent as a whole. In another block,
/// lanes might hold results from different iterations of a loop.
fn is_scalar_member(statement: &Statement, site: &Site) -> Option<bool> {
    let [aggregate, index] = statement.binary_operands()?;
    let (made, index) = (site.definition(aggregate)?, index.text.parse().ok()?);
    let is_scalar = match made.call()?.callee {
        Callee::Function(name) => is_listed(name, "llvm.amdgcn.if llvm.amdgcn.else") && index == 1,
        Callee::Assembly(constraints) => is_scalar_constraint(outputs(constraints).nth(index)?),
        Callee::Indirect => false,
    };
    Some(is_scalar && site.is_defined_in_this_block(aggregate))
}

/// The constraints of the results of inline assembly. An output through a pointer is no result.
fn outputs(constraints: &str) -> impl Iterator<Item = &str> {
    constraints.split(',').filter_map(|constraint| constraint.strip_prefix('=')).filter(|rest| !rest.starts_with('*'))
}

fn is_scalar_constraint(constraint: &str) -> bool {
    let constraint = constraint.trim_start_matches('&');
    constraint == "s" || ["{s", "{vcc", "{exec", "{m0"].iter().any(|register| constraint.starts_with(register))
}
