//! How each argument and instruction depends on the lane. Only what is listed can be uniform.

mod amdgpu;
mod nvptx;

use wavelane_uniformity::Rule;

use crate::body::Site;
use crate::outline::{Outline, Signature};
use crate::statement::{Callee, Statement, address_space};
use crate::tokens::Token;
use crate::{Error, Options};
use amdgpu::Amdgpu;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Behaviour {
    Follows(Rule),
    /// Uniform if either of its two operands is.
    Either,
    /// Uniform if the operand at this position is.
    Only(u8),
}

impl Behaviour {
    pub const DIVERGENT: Self = Self::Follows(Rule::Divergent);
    const UNIFORM: Self = Self::Follows(Rule::Uniform);
    const OPERANDS: Self = Self::Follows(Rule::Operands);
    const PURE: Self = Self::Follows(Rule::Pure);
}

#[derive(Clone, Copy)]
pub(crate) enum Family {
    Amdgpu,
    Nvptx,
}

impl Family {
    pub fn of_triple(triple: Option<&str>) -> Result<Self, Error> {
        match triple.ok_or(Error::MissingTriple)? {
            triple if triple.starts_with("amdgcn") || triple.starts_with("amdgpu") => Ok(Self::Amdgpu),
            triple if triple.starts_with("nvptx") => Ok(Self::Nvptx),
            triple => Err(Error::UnsupportedTriple(triple.into())),
        }
    }
}

/// Both targets number these address spaces alike. A generic pointer may point to private memory.
const GENERIC: u32 = 0;
const PRIVATE: u32 = 5;

/// Intrinsics of all targets that are functions of their operands.
const PURE_INTRINSICS: &str = "abs acos arithmetic.fence asin atan atan2 bitreverse bswap canonicalize ceil clmul \
    convert copysign cos cosh ctlz ctpop cttz exp exp10 exp2 expect experimental.constrained fabs floor fma fmuladd \
    fptosi.sat fptoui.sat fptrunc.round frexp fshl fshr is.constant is.fpclass launder.invariant.group ldexp llrint \
    llround log log10 log2 lrint lround maximum maximumnum maxnum minimum minimumnum minnum modf nearbyint objectsize \
    pow powi ptrmask rint round roundeven sadd scmp sdiv.fix sin sincos sinh smax smin smul sqrt sshl ssub stepvector \
    strip.invariant.group tan tanh trunc uadd ucmp udiv.fix umax umin umul ushl usub vector";

/// Whether `name` is one of the words in `list`, or continues one after a dot, as an overloaded intrinsic does.
fn is_listed(name: &str, list: &str) -> bool {
    list.split(' ').filter_map(|word| name.strip_prefix(word)).any(|rest| rest.is_empty() || rest.starts_with('.'))
}

/// Whether two such instructions with the same operands give the same bits. Float operations need not.
pub(crate) fn is_exact(opcode: &str) -> bool {
    matches!(opcode, "add" | "sub" | "mul" | "udiv" | "sdiv" | "urem" | "srem" | "shl" | "lshr" | "ashr")
        || matches!(opcode, "and" | "or" | "xor" | "icmp" | "select" | "getelementptr" | "trunc" | "zext" | "sext")
        || matches!(opcode, "bitcast" | "ptrtoint" | "ptrtoaddr" | "inttoptr" | "addrspacecast" | "shufflevector")
        || matches!(opcode, "extractvalue" | "insertvalue" | "extractelement" | "insertelement")
}

/// The rules within one function.
pub(crate) struct Rules<'o, 'a> {
    outline: &'o Outline<'a>,
    is_kernel: bool,
    /// `None` on NVPTX.
    amdgpu: Option<Amdgpu>,
}

impl<'o, 'a> Rules<'o, 'a> {
    pub fn new(family: Family, outline: &'o Outline<'a>, signature: &Signature<'a>, options: &Options) -> Self {
        let names_kernel = |token: &Token| matches!(token.text, "amdgpu_kernel" | "spir_kernel" | "ptx_kernel");
        Self {
            outline,
            is_kernel: signature.before_name.iter().any(names_kernel)
                || outline.annotated_kernels.contains(signature.name),
            amdgpu: matches!(family, Family::Amdgpu).then(|| Amdgpu::new(outline, signature, options)),
        }
    }

    fn has_one_lane(&self) -> bool {
        self.amdgpu.as_ref().is_some_and(|amdgpu| amdgpu.has_one_lane)
    }

    pub fn argument(&self, parameter: &[Token]) -> Rule {
        let is_scalar = self.amdgpu.is_some() && parameter.iter().any(|token| token.is("inreg"));
        if self.is_kernel || is_scalar || self.has_one_lane() { Rule::Uniform } else { Rule::Divergent }
    }

    pub fn instruction(&self, statement: &Statement<'a>, site: &Site) -> Behaviour {
        let specific = match &self.amdgpu {
            Some(amdgpu) => amdgpu.instruction(self.outline, statement, site),
            None => nvptx::instruction(statement),
        };
        match specific.unwrap_or_else(|| self.common(statement)) {
            Behaviour::DIVERGENT if self.has_one_lane() => Behaviour::OPERANDS,
            behaviour => behaviour,
        }
    }

    fn common(&self, statement: &Statement<'a>) -> Behaviour {
        if let Some(call) = statement.call() {
            let name = if let Callee::Function(name) = call.callee { name } else { "" };
            let promises = |written| self.outline.attribute(written, "nodivergencesource").is_some();
            return match name.strip_prefix("llvm.") {
                Some(intrinsic) if is_listed(intrinsic, PURE_INTRINSICS) => Behaviour::PURE,
                _ if promises(call.attributes) || promises(self.outline.attributes_of(name)) => Behaviour::OPERANDS,
                _ => Behaviour::DIVERGENT,
            };
        }
        match statement.opcode {
            "phi" => Behaviour::Follows(Rule::Phi),
            "load" => match address_space(statement.field(1)) {
                None | Some(GENERIC | PRIVATE) => Behaviour::DIVERGENT,
                Some(_) => Behaviour::OPERANDS,
            },
            "alloca" | "freeze" => Behaviour::OPERANDS,
            "br" | "switch" | "indirectbr" | "fneg" | "fadd" | "fsub" | "fmul" | "fdiv" | "frem" | "fcmp" => {
                Behaviour::PURE
            }
            "fptrunc" | "fpext" | "fptoui" | "fptosi" | "uitofp" | "sitofp" => Behaviour::PURE,
            opcode if is_exact(opcode) => Behaviour::PURE,
            _ => Behaviour::DIVERGENT,
        }
    }
}
