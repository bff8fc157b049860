//! From SPIR-V to the IR, in one walk over each function's blocks with every call inlined.
//!
//! Composites become lists of scalars, pointers are followed at compile time, and locals become SSA values. The module
//! is not trusted: the types of operands and the dominance of definitions are checked on the way, so that whatever
//! reaches the builder is well formed.

mod arguments;
mod atomics;
mod built_ins;
mod composites;
mod constants;
mod convert;
mod cooperative;
mod derivatives;
mod dominance;
mod entry;
mod error;
mod expr;
mod extended;
mod float_dots;
mod flow;
mod images;
mod instructions;
mod integer;
mod limits;
mod matrix;
mod memory;
mod options;
mod plan;
mod pointers;
mod real;
mod robust;
mod shared_layout;
mod small_floats;
mod subgroup;
mod survey;
mod switch;
mod trace;
mod types;
mod values;
mod variables;

use std::cell::{RefCell, RefMut};
use std::fmt::Display;

use wavelane_spirv::resolved::MatrixTarget;
use wavelane_spirv::{Module, Resolved};

pub use error::{Error, ErrorKind};
pub use options::Options;

use crate::Builder;

type Result<T = ()> = std::result::Result<T, Error>;

/// Reads modules into a [`Builder`], and keeps its buffers from one to the next.
#[derive(Debug, Default)]
pub struct Importer {
    survey: survey::Survey,
    /// By type: the scalar of a scalar, vector, matrix or pointer that the compiler takes.
    scalars: Vec<Option<types::Scalar>>,
    values: values::Values,
    dominance: dominance::Dominance,
    flow: flow::Flow,
    bindings: Vec<arguments::Binding>,
    resources: Vec<images::ResourceBinding>,
}

impl Importer {
    /// Starts `builder` afresh, and leaves the kernel in it with only the root block open.
    pub fn import(&mut self, module: &Module, options: &Options, builder: &mut Builder) -> Result {
        builder.start();
        let matrices = MatrixTarget { unit: options.matrix_unit, lanes: options.wave_size };
        let resolved = &Resolved::for_target(module, &options.specialisations, Some(matrices));
        builder.array_room = options.array_room;
        if resolved.has_cooperative_matrices() {
            builder.array_room.registers = options.array_room.registers.saturating_sub(cooperative::EXTRA_REGISTERS);
        }
        let cell = RefCell::new(std::mem::take(builder));
        let mut import = Import {
            module,
            resolved,
            options,
            emit: expr::Emitter(&cell),
            state: std::mem::take(self),
            plans: Vec::new(),
            launch: arguments::Launch { is_from_webgpu: module.is_from_webgpu(), ..arguments::Launch::default() },
            always_exact: false,
            origin: 0,
            has_lines: false,
            unmarked_call: None,
            work: 0,
        };
        let result = import.kernel();
        *self = import.state;
        *builder = cell.into_inner();
        result
    }
}

/// One run of the importer.
struct Import<'a> {
    module: &'a Module,
    resolved: &'a Resolved<'a>,
    options: &'a Options,
    emit: expr::Emitter<'a>,
    state: Importer,
    /// By the function's index in the module.
    plans: Vec<Option<std::rc::Rc<plan::Plan<'a>>>>,
    launch: arguments::Launch,
    /// Whether the entry point forbids every rewrite that changes a float result.
    always_exact: bool,
    /// The word offset of the instruction being read.
    origin: u32,
    /// Whether an `OpLine` has been read in any function.
    has_lines: bool,
    /// The call to a function with no lines of its own, such as naga's helpers. Its code counts as the call's.
    unmarked_call: Option<u32>,
    work: usize,
}

impl<'a> Import<'a> {
    fn kernel(&mut self) -> Result {
        let entry = self.entry_point()?;
        self.state.values.reset(self.module.bound());
        self.state.dominance.clear();
        self.accept_types();
        self.state.survey.run(entry.function)?;
        self.execution_modes(entry)?;
        self.global_variables()?;
        self.body(entry.function)
    }

    /// The builder, for one statement that evaluates no [`expr::Expr`].
    #[inline]
    fn builder(&self) -> RefMut<'a, Builder> {
        self.emit.builder()
    }

    #[inline]
    fn set_origin(&mut self, origin: u32) {
        self.origin = origin;
        self.builder().set_origin(self.unmarked_call.unwrap_or(origin));
    }

    /// Counts `work` towards the limit on growth.
    #[inline]
    fn spend(&mut self, work: usize) -> Result {
        self.work += work;
        if self.work > limits::WORK || self.builder().size() > limits::OPERATIONS {
            return Err(self.too_large());
        }
        Ok(())
    }

    #[cold]
    fn too_large(&self) -> Error {
        let (work, operations) = (limits::WORK, limits::OPERATIONS);
        self.limit(format_args!(
            "with its calls inlined, the kernel has over {work} instructions and scalars, or {operations} operations"
        ))
    }

    /// An error that starts with the name of the instruction being read.
    #[cold]
    fn invalid(&self, problem: impl Display) -> Error {
        self.error(ErrorKind::Invalid, format_args!("{} {problem}", self.instruction_name()))
    }

    fn instruction_name(&self) -> String {
        self.module.inst_at(self.origin).name()
    }

    #[cold]
    fn unsupported(&self, feature: impl Display) -> Error {
        self.error(ErrorKind::Unsupported, feature)
    }

    #[cold]
    fn limit(&self, problem: impl Display) -> Error {
        self.error(ErrorKind::Limit, problem)
    }

    #[cold]
    fn error(&self, kind: ErrorKind, message: impl Display) -> Error {
        Error::new(kind, Some(self.origin), message)
    }
}
