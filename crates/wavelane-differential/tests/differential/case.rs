//! A module with its inputs, and the ways to run it.

use std::fs;
use std::panic::{AssertUnwindSafe, catch_unwind};

use wavelane::{Compiler, Dispatch, Interpreter, Options, PassOptions};

use crate::settings::{Machine, machines_by_wave};
use crate::tools::work_folder;

/// A rare path to force the compiler down.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stress {
    None,
    Spills,
    NoOptimiser,
    LongBranches,
    FewRegisters,
}

impl Stress {
    pub const ALL: [Self; 5] = [Self::None, Self::Spills, Self::NoOptimiser, Self::LongBranches, Self::FewRegisters];

    /// Three seeds in seven have none.
    pub fn of_seed(seed: u64) -> Self {
        Self::ALL.get((seed % 7) as usize).copied().unwrap_or(Self::None)
    }
}

#[derive(Clone)]
pub struct Case {
    pub name: String,
    pub module: Vec<u8>,
    pub specialisations: Vec<(u32, u64)>,
    pub dispatch: Dispatch,
    pub stress: Stress,
    pub is_robust: bool,
}

impl Case {
    /// A kernel that reads binding 0 and writes binding 1.
    pub fn new(name: impl Into<String>, module: Vec<u8>, groups: u32, input: Vec<u8>, output_bytes: usize) -> Self {
        let mut dispatch = Dispatch::new([groups, 1, 1]);
        dispatch.bind(0, input).bind(1, vec![0; output_bytes]);
        Self::with_dispatch(name, module, dispatch)
    }

    pub fn with_dispatch(name: impl Into<String>, module: Vec<u8>, dispatch: Dispatch) -> Self {
        Self {
            name: name.into(),
            module,
            specialisations: Vec::new(),
            dispatch,
            stress: Stress::None,
            is_robust: false,
        }
    }

    pub fn options(&self, machine: &Machine) -> Options {
        let mut options = Options::default();
        options.target.clone_from(&machine.target);
        options.wave_size = Some(machine.wave);
        options.specialisations.clone_from(&self.specialisations);
        options.robust_buffer_access = self.is_robust;
        options.max_vgprs = (self.stress == Stress::FewRegisters).then_some(32);
        options
    }

    pub fn compiler(&self) -> Compiler {
        let mut passes = PassOptions::default();
        passes.force_spills = self.stress == Stress::Spills;
        passes.disable.extend((self.stress == Stress::NoOptimiser).then(|| "all".into()));
        passes.force_long_branches = self.stress == Stress::LongBranches;
        Compiler::with_passes(&passes).unwrap()
    }

    /// The same choices on the command line.
    pub fn flags(&self, machine: &Machine) -> String {
        let stress = match self.stress {
            Stress::None => "",
            Stress::Spills => " --force-spills",
            Stress::NoOptimiser => " --disable all",
            Stress::LongBranches => " --force-long-branches",
            Stress::FewRegisters => " --max-vgprs 32",
        };
        format!("--target {} --wave {}{stress}", machine.target, machine.wave)
    }

    /// With every check on, so that a result is one that SPIR-V defines.
    pub fn interpret(&self, wave: u32) -> Result<Dispatch, String> {
        self.interpret_as(&Machine { target: Options::default().target, wave })
    }

    /// The same, with a machine's layout of cooperative matrices.
    pub fn interpret_as(&self, machine: &Machine) -> Result<Dispatch, String> {
        let (mut interpreter, mut dispatch) = (Interpreter::default(), self.dispatch.clone());
        interpreter.undefined_values = true;
        let flags = format!("--on interpreter --undefined --target {} --wave {}", machine.target, machine.wave);
        match interpreter.run(&self.module, &self.options(machine), &mut dispatch) {
            Ok(_) => Ok(dispatch),
            Err(error) => Err(self.keep(&error.to_string(), &flags)),
        }
    }

    /// Runs the compiled kernel on each machine, and has `judge` look at what it leaves.
    pub fn emulate(&self, machines: &[Machine], judge: impl Fn(&Dispatch) -> Result<(), String>) -> Result<(), String> {
        let mut compiler = self.compiler();
        machines.iter().try_for_each(|machine| {
            let mut dispatch = self.dispatch.clone();
            let run = || {
                compiler.compile(&self.module, &self.options(machine)).and_then(|kernel| kernel.emulate(&mut dispatch))
            };
            let run = catch_unwind(AssertUnwindSafe(run))
                .map_or(Err("panics".into()), |run| run.map_err(|error| error.to_string()));
            run.and_then(|_| judge(&dispatch)).map_err(|problem| self.keep(&problem, &self.flags(machine)))
        })
    }

    /// Requires compiled code on every machine to leave the interpreter's bytes at binding 1.
    pub fn agrees(&self) -> Result<(), String> {
        machines_by_wave().iter().try_for_each(|(wave, machines)| {
            let expected = self.interpret(*wave)?;
            self.emulate(machines, |actual| same_words(output(&expected), output(actual)))
        })
    }

    /// Unlike `unwrap`, this keeps the problem's lines.
    #[track_caller]
    pub fn assert_agrees(&self) {
        if let Err(problem) = self.agrees() {
            panic!("{problem}");
        }
    }

    /// Saves the inputs, and adds to `problem` the command that runs them again.
    pub fn keep(&self, problem: &str, flags: &str) -> String {
        let folder = work_folder(&format!("failures/{}", self.name));
        let save = |name: &str, bytes: &[u8]| {
            fs::write(folder.join(name), bytes).unwrap();
            name.to_owned()
        };
        let [x, y, z] = self.dispatch.groups;
        let mut command = format!("wavelane run {} --groups {x},{y},{z}", save("kernel.spv", &self.module));
        if self.dispatch.buffers().any(|(binding, _)| self.dispatch.image(binding).is_some()) {
            // No flag describes a view, so the test must be run again.
            return format!("{problem}\n    with {flags}, in '{}'", folder.join("kernel.spv").display());
        }
        for (position, (binding, bytes)) in self.dispatch.buffers().enumerate() {
            command += &format!(" --buffer '{binding}={}'", save(&format!("{position}.bin"), bytes));
        }
        if !self.dispatch.push_constants.is_empty() {
            command += &format!(" --push {}", save("push.bin", &self.dispatch.push_constants));
        }
        command.extend(self.specialisations.iter().map(|(id, value)| format!(" --spec {id}={value:#x}")));
        if self.is_robust {
            command += " --robust-buffer-access";
        }
        format!("{problem}\n    cd '{}' && {command} {flags}", folder.display())
    }
}

pub fn words(bytes: &[u8]) -> impl Iterator<Item = u32> {
    bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word))
}

pub fn bytes_of(words: impl IntoIterator<Item = u32>) -> Vec<u8> {
    words.into_iter().flat_map(u32::to_le_bytes).collect()
}

pub fn output(dispatch: &Dispatch) -> &[u8] {
    dispatch.buffer(1).expect("the kernel writes binding 1")
}

pub fn same_words(expected: &[u8], actual: &[u8]) -> Result<(), String> {
    same_described_words(expected, actual, |index| format!("word {index}"))
}

/// `describe` says what a word's index stands for.
pub fn same_described_words(expected: &[u8], actual: &[u8], describe: impl Fn(usize) -> String) -> Result<(), String> {
    let mut differences =
        words(expected).zip(words(actual)).enumerate().filter(|(_, (expected, actual))| expected != actual);
    let Some((index, (expected, actual))) = differences.next() else { return Ok(()) };
    Err(format!("{} is {actual:#x}, not {expected:#x}; {} more words differ", describe(index), differences.count()))
}
