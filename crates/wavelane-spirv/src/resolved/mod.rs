//! What a module's declarations mean: types, byte layout, specialised constants, workgroup size and resources.
//!
//! Internal to Wavelane: nothing here is covered by semantic versioning. The importer, the checker, the MLIR writer and
//! the command share it. The interpreter works all of this out again on purpose, so that it can serve as the oracle.
//!
//! [`Resolved::new`] walks the declarations once and never fails. A declaration that is invalid, unsupported or over a
//! limit keeps its error for whoever asks about it, so one that is never used is not held against the module.

mod arithmetic;
mod constants;
mod cooperative;
mod derivative_group;
mod entry;
mod evaluate;
mod float;
mod images;
mod layout;
mod resources;
mod scalar;
mod types;

use std::collections::BTreeMap;
use std::fmt::Display;

use spirv::Op;

pub use self::arithmetic::Rounding;
pub use self::constants::{Constant, ConstantId, Number, SpecConstant, Value};
pub use self::cooperative::{CooperativeMatrix, MatrixTarget};
pub use self::derivative_group::DerivativeGroup;
pub use self::entry::{Extent, has_workgroups};
pub use self::float::FloatFormat;
pub use self::images::Opaque;
pub use self::layout::{MAX_TYPE_DEPTH, MatrixLayout};
pub use self::resources::{Buffer, Descriptor};
pub use self::scalar::Scalar;
pub use self::types::{Elements, Kind, Member, Type, TypeId};
use crate::raw::Inst;
use crate::{Error, ErrorKind, Id, Module};

/// A module's declarations, with given values for its specialisation constants.
#[derive(Debug)]
pub struct Resolved<'m> {
    module: &'m Module,
    /// By id: its index in `types` or in `constants`, if the entry there has that id.
    indices: Vec<u32>,
    /// Each comes after its members or elements.
    types: Vec<Type>,
    members: Vec<Member>,
    /// Each comes after its parts.
    constants: Vec<Constant>,
    constant_parts: Vec<ConstantId>,
    spec_constants: Vec<SpecConstant>,
    matrix_target: Option<MatrixTarget>,
    /// In the order of their types.
    matrices: Vec<(TypeId, CooperativeMatrix)>,
    /// The constant that is decorated as the `WorkgroupSize` built-in.
    workgroup_size: Option<Id>,
    variables: Vec<Inst<'m>>,
    /// Why each of the other types and constants is missing or has no value.
    errors: BTreeMap<Id, Error>,
}

impl<'m> Resolved<'m> {
    /// `specs` gives specialisation constants their bits, by `SpecId`. The last value for an id counts.
    pub fn new(module: &'m Module, specs: &[(u32, u64)]) -> Self {
        Self::for_target(module, specs, None)
    }

    /// With a target, each cooperative matrix is laid out as the words that one lane holds, or refused.
    pub fn for_target(module: &'m Module, specs: &[(u32, u64)], matrix_target: Option<MatrixTarget>) -> Self {
        let mut resolved = Self {
            module,
            indices: vec![0; module.bound() as usize],
            types: Vec::with_capacity(64),
            members: Vec::with_capacity(32),
            constants: Vec::with_capacity(128),
            constant_parts: Vec::new(),
            spec_constants: Vec::new(),
            matrix_target,
            matrices: Vec::new(),
            workgroup_size: None,
            variables: Vec::with_capacity(16),
            errors: BTreeMap::new(),
        };
        resolved.types.push(Type::NOTHING);
        let specs = specs.iter().copied().collect();
        for inst in module.globals() {
            let (id, outcome) = match (inst.op(), inst.operands()) {
                (Some(Op::Variable | Op::UntypedVariableKHR), _) => {
                    resolved.variables.push(inst);
                    continue;
                }
                (Some(Op::TypeForwardPointer), &[pointer, ..]) => (pointer, resolved.declare_forward(inst, pointer)),
                (Some(op), _) if op.is_constant() || op == Op::Undef => {
                    (inst.id(), resolved.declare_constant(op, inst, &specs))
                }
                _ if inst.ty() == 0 && inst.id() != 0 => (inst.id(), resolved.declare_type(inst)),
                _ => continue,
            };
            if let Err(error) = outcome {
                resolved.errors.entry(id).or_insert(error);
            }
        }
        resolved
    }

    pub fn module(&self) -> &'m Module {
        self.module
    }

    /// Why `id` is not the `wanted` kind of declaration, or not yet where `user` needs it.
    #[cold]
    fn missing(&self, user: Option<Inst<'_>>, id: Id, wanted: &str) -> Error {
        let known = self.errors.get(&id).cloned().or_else(|| self.module.unknown_definition(id));
        known.unwrap_or_else(|| match user {
            Some(user) => user.error(format_args!("uses %{id} before it is {wanted}")),
            None => Error::new(ErrorKind::Damaged, None, format!("%{id} is used as {wanted}")),
        })
    }
}

#[cold]
fn unsupported(inst: Inst<'_>, feature: impl Display) -> Error {
    Error::new(ErrorKind::Unsupported, Some(inst.offset()), feature.to_string())
}

#[cold]
fn limit(inst: Inst<'_>, problem: impl Display) -> Error {
    Error::new(ErrorKind::Limit, Some(inst.offset()), problem.to_string())
}
