//! Chooses the entry point, and reads what it asks of a launch.

use spirv::{AddressingModel, BuiltIn, Capability, Decoration, ExecutionMode, ExecutionModel, MemoryModel, Op};
use wavelane_spirv::raw::EntryPoint;

use super::survey::Constant;
use super::types::Class;
use super::values::Entry;
use super::{Error, ErrorKind, Import, Result, limits};

impl<'a> Import<'a> {
    pub(super) fn entry_point(&mut self) -> Result<EntryPoint<'a>> {
        let (module, wanted) = (self.module, self.options.entry.as_deref());
        let fail = |kind, message: String| Err(Error::new(kind, None, message));
        let named = || module.entry_points().filter(|entry| wanted.is_none_or(|name| entry.name == name));
        let names = || module.entry_points().map(|entry| entry.name.to_string()).collect::<Vec<_>>().join(", ");
        let mut compute = named().filter(|entry| entry.model == ExecutionModel::GLCompute);
        let entry = match (compute.next(), compute.next(), named().next(), wanted) {
            (Some(entry), None, ..) => entry,
            (Some(_), ..) => return fail(ErrorKind::Options, format!("choose an entry point from: {}", names())),
            (.., Some(other), _) if other.model == ExecutionModel::Kernel => {
                return fail(ErrorKind::Unsupported, "OpenCL kernels".into());
            }
            (.., Some(other), _) => {
                let message = format!("the {:?} stage; only compute shaders can be compiled", other.model);
                return fail(ErrorKind::Unsupported, message);
            }
            (.., Some(name)) => {
                return fail(
                    ErrorKind::Options,
                    format!("no entry point is named {name}; the module has: {}", names()),
                );
            }
            _ => return fail(ErrorKind::Invalid, "the module has no entry point".into()),
        };
        if let Some(model @ (AddressingModel::Physical32 | AddressingModel::Physical64)) = module.addressing_model() {
            return fail(ErrorKind::Unsupported, format!("the {model:?} addressing model"));
        }
        if !matches!(self.options.wave_size, 32 | 64) {
            return fail(ErrorKind::Options, format!("a wave has 32 or 64 lanes, not {}", self.options.wave_size));
        }
        self.launch.has_vulkan_memory_model = module.memory_model() == Some(MemoryModel::Vulkan);
        self.launch.has_explicit_shared_layout =
            module.capabilities().any(|it| it == Capability::WorkgroupMemoryExplicitLayoutKHR);
        let mut builder = self.builder();
        builder.interface.name = entry.name.to_string();
        builder.interface.wave_size = self.options.wave_size;
        self.origin = entry.function.inst().offset();
        Ok(entry)
    }

    pub(super) fn execution_modes(&mut self, entry: EntryPoint<'a>) -> Result {
        let mut size = None;
        for mode in entry.modes() {
            self.set_origin(mode.inst.offset());
            match (mode.mode, mode.operands) {
                (Some(ExecutionMode::LocalSize), &[x, y, z]) => size = Some([x, y, z].map(u64::from)),
                (Some(ExecutionMode::LocalSizeId), &[x, y, z]) => {
                    size = Some([self.constant_operand(x)?, self.constant_operand(y)?, self.constant_operand(z)?]);
                }
                (Some(ExecutionMode::SignedZeroInfNanPreserve | ExecutionMode::FPFastMathDefault), _) => {
                    self.always_exact = true;
                }
                (
                    Some(
                        ExecutionMode::DenormPreserve
                        | ExecutionMode::RoundingModeRTE
                        | ExecutionMode::SubgroupUniformControlFlowKHR
                        | ExecutionMode::MaximallyReconvergesKHR
                        | ExecutionMode::DerivativeGroupLinearKHR
                        | ExecutionMode::DerivativeGroupQuadsKHR
                        | ExecutionMode::QuadDerivativesKHR,
                    ),
                    _,
                ) => {}
                (Some(other), _) => return Err(self.unsupported(format_args!("the {other:?} execution mode"))),
                (None, _) => return Err(self.unsupported(format_args!("execution mode {}", mode.inst.operand(1)?))),
            }
        }
        let size = self.workgroup_size_constant()?.or(size);
        let size = size.ok_or_else(|| Error::new(ErrorKind::Invalid, None, "the entry point has no workgroup size"))?;
        let ([x, y, z], most) = (size, limits::WORKGROUP_LANES);
        if !(1..=most.into()).contains(&x.saturating_mul(y).saturating_mul(z)) {
            return Err(self.limit(format_args!("a workgroup has from 1 to {most} invocations, not {x} x {y} x {z}")));
        }
        self.builder().interface.workgroup_size = size.map(|length| length as u32);
        Ok(())
    }

    /// A constant that is decorated as the workgroup's size overrides the execution mode.
    fn workgroup_size_constant(&mut self) -> Result<Option<[u64; 3]>> {
        let Some(id) = self.launch.workgroup_size_constant else { return Ok(None) };
        let components = self.vector(id, Class::Int)?;
        match *components {
            [x, y, z] if let [Some(x), Some(y), Some(z)] = [x, y, z].map(|it| it.as_constant()) => Ok(Some([x, y, z])),
            _ => Err(self.invalid("needs the WorkgroupSize constant to be three integers")),
        }
    }

    /// Reads the types and the operations on specialisation constants, and lists the variables.
    pub(super) fn declarations(&mut self) -> Result {
        for inst in self.module.globals() {
            self.origin = inst.offset();
            let (id, result) = match inst.op() {
                Some(Op::Constant | Op::SpecConstant | Op::ConstantNull) => {
                    self.state.survey.note_constant(inst.id(), Constant::Scalar);
                    continue;
                }
                Some(Op::ConstantComposite | Op::SpecConstantComposite) => {
                    self.state.survey.note_constant(inst.id(), Constant::Composite);
                    if self.module.decoration(inst.id(), Decoration::BuiltIn) == Some(BuiltIn::WorkgroupSize as u32) {
                        self.launch.workgroup_size_constant = Some(inst.id());
                    }
                    continue;
                }
                Some(Op::Variable | Op::UntypedVariableKHR) => {
                    self.launch.variables.push(inst);
                    continue;
                }
                Some(Op::SpecConstantOp) => {
                    self.state.survey.note_constant(inst.id(), Constant::Scalar);
                    (inst.id(), self.specialised_operation(inst))
                }
                Some(Op::TypeForwardPointer) => {
                    let pointer = self.module.def(inst.operand(0)?)?;
                    if !pointer.is(Op::TypePointer) && !pointer.is(Op::TypeUntypedPointerKHR) {
                        return Err(self.invalid("names what is not a pointer type"));
                    }
                    (pointer.id(), self.declare_type(pointer))
                }
                _ if inst.ty() == 0
                    && inst.id() != 0
                    && matches!(self.state.values.entry(inst.id()), Entry::Missing) =>
                {
                    (inst.id(), self.declare_type(inst))
                }
                _ => continue,
            };
            if let Err(error) = result {
                self.state.values.refuse(id, error);
            }
            self.spend(0)?;
        }
        Ok(())
    }
}
