//! One run line: `PASS [--target GPU] [--wave LANES] [--disable PASS,...]`.

use wavelane_codegen::Backend;
use wavelane_ir::{Frontend, Kernel, PassControl, PassName};
use wavelane_isa::Target;

use crate::{RUN, Result};

/// Stands for the whole compile, and prints its assembly.
const ASSEMBLY: PassName = PassName { name: "assembly", is_optional: false };

fn passes() -> impl Iterator<Item = &'static PassName> {
    wavelane_ir::PASSES.iter().chain([&ASSEMBLY])
}

pub struct Run {
    pass: &'static str,
    target: &'static Target,
    wave: Option<u32>,
    control: PassControl,
}

impl Run {
    pub fn parse(arguments: &str) -> Result<Run> {
        let mut words = arguments.split_whitespace();
        let name = words.next().unwrap_or_default();
        let pass = passes().find(|pass| pass.name == name).ok_or_else(|| format!("`{name}` is not a pass"))?.name;
        let control = PassControl { print_after: vec![pass.into()], verify: true, ..PassControl::default() };
        let mut run = Run { pass, target: Target::by_name("gfx1100")?, wave: None, control };
        while let Some(option) = words.next() {
            let value = words.next().ok_or_else(|| format!("`{option}` needs a value"))?;
            match option {
                "--target" => run.target = Target::by_name(value)?,
                "--wave" => run.wave = Some(value.parse()?),
                "--disable" => value.split(',').try_for_each(|name| run.disable(name))?,
                _ => return Err(format!("`{option}` is not an option").into()),
            }
        }
        Ok(run)
    }

    fn disable(&mut self, name: &str) -> Result {
        if name != "all" && !passes().any(|pass| pass.name == name && pass.is_optional) {
            return Err(format!("`{name}` is not an optional pass").into());
        }
        self.control.disable.push(name.into());
        Ok(())
    }

    /// What the pass leaves of an input. `kind` is the extension of the input's file.
    pub fn output(mut self, kind: &str, input: &str) -> Result<String> {
        match kind {
            "ir" => self.compile_kernel(input)?,
            _ => return Err(format!("`.{kind}` is not a kind of input").into()),
        }
        let heading = format!("; after {}\n", self.pass);
        let printed = self.control.printed.strip_prefix(&heading);
        Ok(printed.ok_or_else(|| format!("`{}` printed nothing", self.pass))?.to_owned())
    }

    fn compile_kernel(&mut self, input: &str) -> Result {
        // The wave size goes where the first run line is, so that errors name the right line.
        let lanes = self.wave.unwrap_or(self.target.default_wave().lanes());
        let kernel: Kernel = input.replacen(RUN, &format!("wave {lanes} ;"), 1).parse()?;
        let mut frontend = Frontend::default();
        let kernel = frontend.optimise(&kernel, &mut self.control);
        if wavelane_ir::PASSES.iter().any(|pass| pass.name == self.pass) { Ok(()) } else { self.generate_code(kernel) }
    }

    fn generate_code(&mut self, kernel: &Kernel) -> Result {
        kernel.verify()?;
        let options =
            wavelane_codegen::Options { target: self.target, force_spills: false, switches: Default::default() };
        let mut backend = Backend::default();
        let assembly = backend.compile(kernel, &options)?.assembly();
        self.control.print(ASSEMBLY.name, assembly);
        Ok(())
    }
}
