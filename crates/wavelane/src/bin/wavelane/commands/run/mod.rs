mod buffers;
mod declared;
mod element;
mod npy;
mod report;

use std::path::PathBuf;

use wavelane::{Binding, Compiler, Dispatch, Error, ErrorKind, Hip, Interpreter, Purpose, Shader};

use self::buffers::{Buffers, Contents};
use self::declared::Declarations;
use self::report::Cost;
use crate::compile_args::{CompileArgs, located, show_printed};
use crate::outcome::{Failure, Outcome, Status};
use crate::{console, files, progress, shader_args};

#[derive(clap::Args)]
#[command(after_help = "\
A BINDING is [SET.]NUMBER, or [SET.]NUMBER[INDEX] in an array of buffers.
A PATH holds raw bytes, or an array if it ends in .npy.

Example:
  wavelane run scan.comp --groups 4 --buffer 0=in.npy --buffer 1=zeros:4096 --save 1=out.npy")]
pub struct Args {
    /// The shader, or `-` for standard input
    file: PathBuf,
    /// The number of workgroups
    #[arg(long, value_name = "X[,Y[,Z]]", default_value = "1", value_parser = groups)]
    groups: [u32; 3],
    /// Binds a buffer
    #[arg(long = "buffer", value_name = "BINDING=PATH|zeros:BYTES", value_parser = pair::<Binding, Contents>)]
    buffers: Vec<(Binding, Contents)>,
    /// Writes a buffer to a file after the run
    #[arg(long = "save", value_name = "BINDING=PATH", value_parser = pair::<Binding, PathBuf>)]
    saves: Vec<(Binding, PathBuf)>,
    /// The push constants
    #[arg(long, value_name = "PATH")]
    push: Option<PathBuf>,
    /// Puts a buffer's device address in the push constants, at a byte offset
    #[arg(long = "push-address", value_name = "OFFSET=BINDING", value_parser = pair::<u32, Binding>)]
    pushed_addresses: Vec<(u32, Binding)>,
    /// What runs the kernel
    #[arg(long, value_enum, default_value = "emulator")]
    on: Engine,
    /// Shows what ran, estimates its cycles, and lists the source lines where waves stall and lanes idle
    #[arg(long)]
    profile: bool,
    /// Stops a kernel after so many steps, summed over all workgroups
    #[arg(long, value_name = "STEPS", default_value_t = Dispatch::STEP_LIMIT)]
    step_limit: u64,
    /// The emulator's threads; with 1, atomics come in the same order on every run [default: one a core]
    #[arg(long, value_name = "N")]
    threads: Option<std::num::NonZeroUsize>,
    /// Prints nothing but errors
    #[arg(short, long, conflicts_with = "profile")]
    quiet: bool,
    /// Lets a kind of fault pass: `undefined` on the emulator, the others on the interpreter
    #[arg(long, value_enum, value_name = "FAULT", value_delimiter = ',')]
    allow: Vec<Fault>,
    /// Also faults on the use of an unwritten variable, or of an undefined result such as a division by zero
    #[arg(long, help_heading = INTERPRETER)]
    undefined: bool,
    #[command(flatten)]
    compile: CompileArgs,
}

const INTERPRETER: &str = "Interpreter options";

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Engine {
    /// Compiles the shader, and executes the code object's bytes
    Emulator,
    /// Executes the SPIR-V itself and checks it for divergence bugs; --wave may also be 8 or 16
    Interpreter,
    /// Compiles the shader for the AMD GPU that HIP finds, and runs and times it there
    Hip,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Fault {
    DivergentBarrier,
    InactiveLane,
    Race,
    Undefined,
}

fn groups(text: &str) -> Result<[u32; 3], &'static str> {
    match text.split(',').map(|count| count.trim().parse()).collect::<Result<Vec<_>, _>>().as_deref() {
        Ok(&[x]) => Ok([x, 1, 1]),
        Ok(&[x, y]) => Ok([x, y, 1]),
        Ok(&[x, y, z]) => Ok([x, y, z]),
        _ => Err("write one to three whole numbers, such as 4 or 16,16"),
    }
}

fn pair<K, V>(text: &str) -> Result<(K, V), String>
where
    K: std::str::FromStr<Err: ToString>,
    V: std::str::FromStr<Err: ToString>,
{
    let (key, value) = text.split_once('=').ok_or("it has no `=`")?;
    Ok((
        key.parse().map_err(|error: K::Err| error.to_string())?,
        value.parse().map_err(|error: V::Err| error.to_string())?,
    ))
}

pub fn run(args: &Args) -> Outcome {
    if args.profile && args.on != Engine::Emulator {
        return Err(Failure::new("--profile counts and times machine instructions, so it needs --on emulator"));
    }
    if (args.undefined || args.allow.iter().any(|&fault| fault != Fault::Undefined)) && args.on != Engine::Interpreter {
        return Err(Failure::new("--undefined, and --allow for any fault but `undefined`, need --on interpreter"));
    }
    if args.undefined && args.allow.contains(&Fault::Undefined) {
        return Err(Failure::new("--undefined and --allow undefined contradict each other"));
    }
    if args.on == Engine::Interpreter && args.compile.passes.is_given() {
        return Err(Failure::new("--print-after, --disable and --verify are for the compiler, not the interpreter"));
    }
    let mut compiler = args.compile.passes.compiler()?;
    for (at, (_, path)) in args.saves.iter().enumerate() {
        files::spare(&args.file, path)?;
        if args.saves[..at].iter().any(|(_, earlier)| files::is_same(earlier, path)) {
            return Err(Failure::new("two buffers would be saved to it").in_file(path));
        }
    }
    let shader = shader_args::load(&args.file, &args.compile.shader.options(Purpose::Run, false));
    let shader = shader.map_err(|failure| failure.in_file(&args.file))?;
    let mut dispatch = Dispatch::new(args.groups);
    (dispatch.step_limit, dispatch.estimate) = (args.step_limit, args.profile);
    dispatch.threads = args.threads.map_or(0, Into::into);
    let declarations = Declarations::new(&shader, args.compile.shader.entry.as_deref(), &args.pushed_addresses);
    let buffers = Buffers::bind(&args.buffers, &declarations, &mut dispatch)?;
    dispatch.allow_undefined = args.allow.contains(&Fault::Undefined);
    if let Some(path) = &args.push {
        dispatch.push_constants = buffers::read(path, "the push constants", declarations.push_constants())?.1;
    }
    for &(offset, binding) in &args.pushed_addresses {
        dispatch.push_address(offset, binding);
    }
    if let Some((binding, _)) = args.saves.iter().find(|save| dispatch.buffer(save.0).is_none()) {
        return Err(Failure::new(format_args!("cannot save binding {binding}, since no --buffer gives it")));
    }

    let result = progress::with_spinner("running", || execute(args, &mut compiler, &shader, &mut dispatch));
    show_printed(&compiler, &args.file);
    let cost = match result {
        Ok(cost) => cost,
        Err(error) => {
            console::error(&located(&error, &shader).in_file(&args.file));
            return Ok(if error.kind() == ErrorKind::Fault { Status::Findings } else { Status::Failed });
        }
    };
    let saves = args.saves.iter().map(|(binding, path)| (path.as_path(), buffers.encode(&dispatch, *binding, path)));
    files::write_together(&saves.collect::<Vec<_>>())?;
    if !args.quiet {
        let mut text = buffers.describe_changes(&dispatch) + &cost.summary();
        if let (true, Cost::Emulated(_, profile)) = (args.profile, &cost) {
            text += &report::profile(profile, shader.module());
        }
        let text = console::printable(&text);
        if args.saves.iter().any(|save| files::is_standard_stream(&save.1)) {
            console::note(text.trim_end());
        } else {
            console::print(text)?;
        }
    }
    Ok(Status::Done)
}

fn execute(args: &Args, compiler: &mut Compiler, shader: &Shader, dispatch: &mut Dispatch) -> Result<Cost, Error> {
    let mut options = args.compile.options();
    match args.on {
        Engine::Hip => {
            let hip = Hip::open()?;
            options.target = args.compile.machine.target.as_deref().unwrap_or(hip.target()).into();
            let kernel = compiler.compile(shader.spirv(), &options)?;
            hip.run(&kernel, dispatch).map(|time| Cost::Timed(Box::new(kernel), hip.name().into(), time))
        }
        Engine::Emulator => {
            let kernel = compiler.compile(shader.spirv(), &options)?;
            kernel.emulate(dispatch).map(|profile| Cost::Emulated(Box::new(kernel), profile))
        }
        Engine::Interpreter => {
            let mut interpreter = Interpreter::default();
            interpreter.divergent_barriers = !args.allow.contains(&Fault::DivergentBarrier);
            interpreter.inactive_lanes = !args.allow.contains(&Fault::InactiveLane);
            interpreter.races = !args.allow.contains(&Fault::Race);
            interpreter.undefined_values = args.undefined;
            interpreter.run(shader.spirv(), &options, dispatch).map(Cost::Interpreted)
        }
    }
}
