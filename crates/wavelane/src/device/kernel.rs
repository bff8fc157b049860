//! A kernel that a device is ready to launch.

use std::collections::BTreeSet;
use std::sync::Arc;

use wavelane_interp::{Buffer, Program};
use wavelane_spirv::Module;

use super::addresses::Addresses;
use super::{Device, Engine, Launch};
use crate::emulation::{Emulation, TABLE, table_view};
use crate::hip::Function;
use crate::interpreter;
use crate::{ArgumentKind, Binding, Compiler, Dispatch, Error, ErrorKind, Fault, Interpreter, Kernel, Options};

/// One entry point on one [`Device`]. Several threads may launch it at once.
pub struct LoadedKernel {
    code: Code,
    addresses: Arc<Addresses>,
    bindings: Vec<Binding>,
    push_constant_bytes: u64,
    options: Options,
}

enum Code {
    Emulated { kernel: Kernel, emulation: Box<Emulation> },
    Interpreted { program: Program, interpreter: Interpreter },
    Hip { kernel: Kernel, function: Function },
}

/// The bindings that a kernel's arguments name, and the size of its push constants.
fn needs(kernel: &Kernel) -> (BTreeSet<Binding>, u64) {
    let (mut bindings, mut push_constant_bytes) = (BTreeSet::new(), 0);
    for argument in &kernel.argument_layout().arguments {
        match argument.kind {
            ArgumentKind::Buffer { binding, .. } | ArgumentKind::BufferTable(binding) => {
                bindings.insert(Binding { element: 0, ..binding });
            }
            ArgumentKind::PushConstants => push_constant_bytes = argument.size.into(),
            _ => {}
        }
    }
    (bindings, push_constant_bytes)
}

impl LoadedKernel {
    pub(super) fn new(device: &Device, spirv: &[u8], options: &Options) -> Result<Self, Error> {
        let compile = || Compiler::new().compile(spirv, options);
        let code = match &device.engine {
            Engine::Emulator => {
                let (kernel, module) = (compile()?, Module::parse(spirv).map_err(Error::unreadable)?);
                Code::Emulated { emulation: Emulation::new(&kernel, Some(module))?.into(), kernel }
            }
            &Engine::Interpreter(interpreter) => {
                Code::Interpreted { program: interpreter::decode(spirv, options)?, interpreter }
            }
            Engine::Hip(hip) => {
                let kernel = compile()?;
                Code::Hip { function: hip.load(&kernel)?, kernel }
            }
        };
        let (bindings, push_constant_bytes) = match &code {
            Code::Emulated { kernel, .. } | Code::Hip { kernel, .. } => needs(kernel),
            Code::Interpreted { program, .. } => {
                let bindings = program.bindings().iter().map(|used| Binding::new(used.set, used.binding));
                (bindings.collect(), program.push_constant_bytes())
            }
        };
        let (addresses, bindings) = (device.addresses.clone(), bindings.into_iter().collect());
        Ok(Self { code, addresses, bindings, push_constant_bytes, options: options.clone() })
    }

    /// Its machine code and statistics. The interpreter has none.
    pub fn compiled(&self) -> Option<&Kernel> {
        match &self.code {
            Code::Emulated { kernel, .. } | Code::Hip { kernel, .. } => Some(kernel),
            Code::Interpreted { .. } => None,
        }
    }

    /// The bindings that it uses, in order. An array of buffers is there once, as its element 0.
    pub fn bindings(&self) -> &[Binding] {
        &self.bindings
    }

    /// Runs the kernel to its end. With [`Launch::keep_going`] it gives the faults that it went past; otherwise the
    /// first is the error.
    pub fn launch(&self, launch: &Launch) -> Result<Vec<Fault>, Error> {
        self.require(launch)?;
        match &self.code {
            Code::Emulated { kernel, emulation } => self.emulate(kernel, emulation, launch),
            Code::Interpreted { program, interpreter } => self.interpret(program, interpreter, launch),
            Code::Hip { kernel, function } => {
                function.launch(kernel, &launch.values(|_, memory| Ok(memory.span()?.address()))?).map(|_| Vec::new())
            }
        }
    }

    fn require(&self, launch: &Launch) -> Result<(), Error> {
        if launch.base != [0; 3] && !self.options.dispatch_base {
            return Err(Error::new(
                ErrorKind::Options,
                "a first workgroup is given, but the kernel was not made to take one",
            ));
        }
        if let Some((binding, _)) = launch.buffers.iter().find(|(_, memory)| memory.len() > Dispatch::BUFFER_LIMIT) {
            return Err(Error::dispatch(format_args!(
                "binding {binding} is over the limit of {} bytes",
                Dispatch::BUFFER_LIMIT
            )));
        }
        let (needed, given) = (self.push_constant_bytes, launch.push_constants.len());
        match given.next_multiple_of(4) as u64 >= needed {
            true => Ok(()),
            false => {
                Err(Error::dispatch(format_args!("the kernel needs {needed} bytes of push constants, but has {given}")))
            }
        }
    }

    fn emulate(&self, kernel: &Kernel, emulation: &Emulation, launch: &Launch) -> Result<Vec<Fault>, Error> {
        let mut space = self.addresses.for_launch(launch.buffers.len() + self.bindings.len());
        let values =
            launch.values(|binding, memory| space.place(&format!("binding {binding}"), memory.view()?.clone()))?;
        let arguments = kernel.argument_layout().fill(&values, |table| space.place(TABLE, table_view(table)?))?;
        let mut run = wavelane_emu::Launch::new(launch.groups, kernel.workgroup_size(), &arguments);
        (run.step_limit, run.group_step_limit) = (u64::MAX, launch.step_limit);
        (run.keep_going, run.threads) = (launch.keep_going, launch.threads);
        let profile = emulation.run(kernel, &run, &space.space, launch.base)?;
        Ok(profile.faults.iter().filter_map(|fault| emulation.fault(kernel, fault, launch.base)).collect())
    }

    fn interpret(&self, program: &Program, interpreter: &Interpreter, launch: &Launch) -> Result<Vec<Fault>, Error> {
        let buffer = |(binding, memory): (&Binding, &super::Memory)| {
            Ok(Buffer { descriptor: binding.descriptor(), view: memory.view()?.clone() })
        };
        let mut run = interpreter.dispatch(
            launch.groups,
            launch.buffers.iter().map(buffer).collect::<Result<_, Error>>()?,
            &self.options,
        );
        (run.base, run.addresses, run.keep_going) =
            (launch.base, self.addresses.for_launch(0).space, launch.keep_going);
        (run.step_limit, run.group_step_limit) = (u64::MAX, launch.step_limit);
        run.push_constants.clone_from(&launch.push_constants);
        run.push_constants.resize(run.push_constants.len().next_multiple_of(4), 0);
        let summary = interpreter::run(program, &run)?;
        Ok(summary.faults.iter().filter_map(|fault| interpreter::fault(program, fault)).collect())
    }
}
