//! One entry point in the form that an engine runs.

use std::collections::{BTreeMap, BTreeSet};

use wavelane_interp::{Buffer, Program};
use wavelane_spirv::Module;

use super::{Device, Engine, Launch, Memory};
use crate::run::emulation::Emulation;
use crate::run::hip::Function;
use crate::run::interpreter;
use crate::{
    ArgumentKind, Binding, Compiler, Error, ErrorKind, Fault, Interpreter, Kernel, Options, Profile, Resource,
};

pub(super) enum Code {
    Emulated { kernel: Kernel, emulation: Box<Emulation> },
    Interpreted { program: Program, interpreter: Interpreter },
    Hip { kernel: Kernel, function: Function },
}

/// What code takes from a launch.
#[derive(Default)]
pub(super) struct Needs {
    /// An array is there as its element 0.
    pub bindings: BTreeMap<Binding, Use>,
    /// The images and samplers among them.
    pub resources: BTreeSet<(Binding, Resource)>,
    pub push_constant_bytes: u64,
}

/// What compiled code does with a binding.
#[derive(Clone, Copy, Default)]
pub(super) struct Use {
    pub may_write: bool,
    pub may_assume_constant: bool,
}

impl Code {
    pub fn new(device: &Device, spirv: &[u8], options: &Options) -> Result<Self, Error> {
        let compile = || Compiler::new().compile(spirv, options);
        Ok(match &device.engine {
            Engine::Emulator => {
                let (kernel, module) = (compile()?, Module::parse(spirv).map_err(Error::unreadable)?);
                Self::Emulated { emulation: Emulation::new(&kernel, Some(module))?.into(), kernel }
            }
            &Engine::Interpreter(interpreter) => {
                Self::Interpreted { program: interpreter::decode(spirv, options)?, interpreter }
            }
            Engine::Hip(hip) => {
                let kernel = compile()?;
                Self::Hip { function: hip.load(&kernel)?, kernel }
            }
        })
    }

    pub fn compiled(&self) -> Option<&Kernel> {
        match self {
            Self::Emulated { kernel, .. } | Self::Hip { kernel, .. } => Some(kernel),
            Self::Interpreted { .. } => None,
        }
    }

    pub fn needs(&self) -> Needs {
        let mut needs = Needs::default();
        if let Self::Interpreted { program, .. } = self {
            let buffers = program.bindings().iter().map(|it| Binding::new(it.set, it.binding));
            let resources = program.resources().iter().map(|it| Binding::new(it.set, it.binding));
            needs.bindings.extend(buffers.chain(resources).map(|binding| (binding, Use::default())));
            needs
                .resources
                .extend(program.resources().iter().map(|it| (Binding::new(it.set, it.binding), it.resource)));
            needs.push_constant_bytes = program.push_constant_bytes();
        }
        for argument in self.compiled().iter().flat_map(|kernel| &kernel.argument_layout().arguments) {
            match argument.kind {
                ArgumentKind::Buffer { binding, writable, .. } => {
                    needs.bindings.insert(binding.first(), Use { may_write: writable, may_assume_constant: !writable });
                }
                ArgumentKind::BufferTable(binding) => {
                    needs.bindings.insert(binding, Use { may_write: true, may_assume_constant: true });
                }
                ArgumentKind::Descriptor(binding, resource) | ArgumentKind::DescriptorTable(binding, resource) => {
                    needs.resources.insert((binding, resource));
                    let (Resource::Image(ty), used) = (resource, needs.bindings.entry(binding).or_default()) else {
                        continue;
                    };
                    used.may_write |= ty.is_storage;
                    used.may_assume_constant = true;
                }
                ArgumentKind::PushConstants => needs.push_constant_bytes = argument.size.into(),
                ArgumentKind::BufferSize(_) | ArgumentKind::WorkgroupCount(_) | ArgumentKind::WorkgroupBase(_) => {}
            }
        }
        needs
    }

    pub fn launch(&self, device: &Device, options: &Options, launch: &Launch) -> Result<Vec<Fault>, Error> {
        match self {
            Self::Emulated { kernel, emulation } => Ok(emulate(device, kernel, emulation, launch, false)?.0),
            Self::Interpreted { program, interpreter } => {
                let buffer = |(binding, memory): (&Binding, &Memory)| {
                    Ok(Buffer { descriptor: binding.descriptor(), view: memory.view()?.clone() })
                };
                let buffers = launch.buffers.iter().map(buffer).collect::<Result<_, Error>>()?;
                interpret(
                    device,
                    program,
                    interpreter.dispatch(launch.groups, buffers, &launch.images, options),
                    launch,
                )
            }
            Self::Hip { kernel, function } => {
                function.launch(kernel, &launch.values(|_, memory| Ok(memory.span()?.address()))?).map(|_| Vec::new())
            }
        }
    }

    pub fn profile(&self, device: &Device, launch: &Launch) -> Result<(Vec<Fault>, Profile), Error> {
        let Self::Emulated { kernel, emulation } = self else {
            return Err(Error::new(ErrorKind::Options, "only the emulator can profile a kernel"));
        };
        emulate(device, kernel, emulation, launch, true)
            .map(|(faults, profile)| (faults, Profile::new(kernel, &profile)))
    }
}

fn emulate(
    device: &Device,
    kernel: &Kernel,
    emulation: &Emulation,
    launch: &Launch,
    estimate: bool,
) -> Result<(Vec<Fault>, wavelane_emu::Profile), Error> {
    let layout = kernel.argument_layout();
    let mut space = device.addresses.for_launch(launch.buffers.len() + layout.arguments.len());
    let values = launch.values(|binding, memory| space.place(&format!("binding {binding}"), memory.view()?.clone()))?;
    let arguments = kernel.fill_arguments(&values, |table| space.place(&table.name(), table.view()?))?;
    let mut run = wavelane_emu::Launch::new(launch.groups, kernel.workgroup_size(), &arguments);
    (run.step_limit, run.group_step_limit) = (u64::MAX, launch.step_limit);
    (run.keep_going, run.threads, run.estimate) = (launch.keep_going, launch.threads, estimate);
    let profile = emulation.run(kernel, &run, &space.space, launch.base)?;
    Ok((profile.faults.iter().filter_map(|fault| emulation.fault(kernel, fault, launch.base)).collect(), profile))
}

fn interpret(
    device: &Device,
    program: &Program,
    mut run: wavelane_interp::Dispatch,
    launch: &Launch,
) -> Result<Vec<Fault>, Error> {
    (run.base, run.keep_going) = (launch.base, launch.keep_going);
    (run.step_limit, run.group_step_limit) = (u64::MAX, launch.step_limit);
    run.addresses = device.addresses.for_launch(0).space;
    run.push_constants.clone_from(&launch.push_constants);
    run.push_constants.resize(run.push_constants.len().next_multiple_of(4), 0);
    let summary = interpreter::run(program, &run)?;
    Ok(summary.faults.iter().filter_map(|fault| interpreter::fault(program, fault)).collect())
}
