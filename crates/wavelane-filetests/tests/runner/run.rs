//! One run line: `PASS [--target GPU] [--wave LANES] [--disable PASS,...]`.

use wavelane_codegen::{Backend, Options};
use wavelane_ir::{Frontend, Interface, Kernel, PassControl, PassName};
use wavelane_isa::{Target, Wave};

use crate::{RUN, Result};

fn passes() -> impl Iterator<Item = &'static PassName> {
    wavelane_ir::PASSES.iter().chain(wavelane_codegen::PASSES)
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
            "mach" => self.compile_machine_code(input)?,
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
        if wavelane_ir::PASSES.iter().any(|pass| pass.name == self.pass) {
            let wave = Wave::from_lanes(lanes).ok_or("a wave has 32 or 64 lanes")?;
            Frontend::default().optimise(&kernel, Options::new(self.target).array_room(wave), &mut self.control);
        } else {
            Backend::default().compile(&kernel, &Options::new(self.target), &mut self.control)?;
        }
        Ok(())
    }

    fn compile_machine_code(&mut self, input: &str) -> Result {
        let lanes = self.wave.unwrap_or(self.target.default_wave().lanes());
        let mut backend = Backend::default();
        backend.code = input.replacen(RUN, &format!("target {} wave{lanes} ;", self.target.name), 1).parse()?;
        let options = Options::new(self.target);
        backend.allocate(&options, &mut self.control)?;
        let interface = Interface { name: "main".into(), workgroup_size: [lanes, 1, 1], ..Interface::default() };
        backend.finish(&interface, &options, &mut self.control)?;
        Ok(())
    }
}
