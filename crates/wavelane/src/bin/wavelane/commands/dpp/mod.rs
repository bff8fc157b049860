mod drawing;
mod pattern;
mod trial;

use serde_json::json;
use wavelane_isa::exchange::{self, Lanes, Plan};
use wavelane_isa::{Dpp, Dpp16, DppCtrl, Target, Wave};

use crate::compile_args::MachineArgs;
use crate::console;
use crate::outcome::{Failure, Outcome, Status};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  wavelane dpp solve 'lane ^ 5' --target gfx942")]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Lists the 16-lane controls that the target has
    #[command(after_help = "Example:\n  wavelane dpp table --target gfx942 --format json")]
    Table(Common),
    /// Draws which lane each lane reads under one control
    #[command(after_help = "Examples:\n  wavelane dpp show 'row_shr:3 bank_mask:0xe'\n  wavelane dpp show 0x141")]
    Show {
        /// A control in LLVM's syntax, with any masks and flags, or its number
        #[arg(required = true)]
        control: Vec<String>,
        #[command(flatten)]
        common: Common,
    },
    /// Finds the cheapest instructions for a lane pattern, and checks them on the emulator
    #[command(after_help = SOLVE_HELP)]
    Solve {
        /// The lane that each lane reads: an expression in `lane`, or a list
        #[arg(allow_hyphen_values = true)]
        pattern: String,
        /// Finds code that is also exact when some lanes are off
        #[arg(long)]
        partial: bool,
        #[command(flatten)]
        common: Common,
    },
}

const SOLVE_HELP: &str = "\
An expression has C's integer operators. A lane does not care if its result is no lane of the wave.
A list repeats in each group of that many lanes, and `_` marks a lane that does not care.

Examples:
  wavelane dpp solve 'lane ^ 5'
  wavelane dpp solve '(lane + 1) % 32' --partial
  wavelane dpp solve 1,0,_,2";

#[derive(clap::Args)]
struct Common {
    #[command(flatten)]
    machine: MachineArgs,
    /// How to print the answer
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    Text,
    Json,
}

pub fn run(args: &Args) -> Outcome {
    let (Action::Table(common) | Action::Show { common, .. } | Action::Solve { common, .. }) = &args.action;
    let ((target, wave), json) = (common.machine.options().machine()?, common.format == Format::Json);
    console::print(match &args.action {
        Action::Table(_) => table(target, wave, json),
        Action::Show { control, .. } => show(read_control(&control.join(" "), target)?, wave, json),
        Action::Solve { pattern, partial, .. } => {
            solve(pattern, if *partial { Lanes::Any } else { Lanes::All }, target, wave, json)?
        }
    })?;
    Ok(Status::Done)
}

fn sources(dpp: Dpp, wave: Wave) -> Vec<Option<u32>> {
    (0..wave.lanes()).map(|lane| dpp.source_lane(lane, wave)).collect()
}

fn table(target: &Target, wave: Wave, json: bool) -> String {
    let row = |ctrl: DppCtrl| {
        let (code, syntax, sources) = (ctrl.encode(), ctrl.to_string(), sources(ctrl.into(), wave));
        if json {
            format!("{}\n", json!({ "ctrl": code, "syntax": syntax, "sources": sources }))
        } else {
            format!("{code:#05x}  {syntax:<20}{}\n", drawing::numbers(sources))
        }
    };
    let heading = format!("{:<27}{}\n", "ctrl   read by lane", drawing::numbers((0..wave.lanes()).map(Some)));
    (!json).then_some(heading).into_iter().chain(DppCtrl::all(target).map(row)).collect()
}

fn read_control(text: &str, target: &Target) -> Result<Dpp, Failure> {
    let dpp = match pattern::number(text.trim()).and_then(|code| u16::try_from(code).ok()) {
        Some(code) => DppCtrl::decode(code, target)?.into(),
        None => text.parse::<Dpp>()?,
    };
    dpp.check(target)?;
    Ok(dpp)
}

fn show(dpp: Dpp, wave: Wave, json: bool) -> String {
    let (code, syntax) = match dpp {
        Dpp::Dpp16(full) if full == Dpp16::new(full.ctrl) => (Some(full.ctrl.encode()), full.ctrl.to_string()),
        Dpp::Dpp16(masked) => (Some(masked.ctrl.encode()), dpp.to_string()),
        Dpp::Dpp8(_) => (None, dpp.to_string()),
    };
    if json {
        return format!("{}\n", json!({ "ctrl": code, "syntax": syntax, "sources": sources(dpp, wave) }));
    }
    let code = code.map_or_else(String::new, |code| format!(" (ctrl {code:#05x})"));
    format!("{syntax}{code}\n\n{}", drawing::control(dpp, wave))
}

fn solve(text: &str, lanes: Lanes, target: &'static Target, wave: Wave, json: bool) -> Result<String, Failure> {
    let pattern = pattern::parse(text, wave)?;
    let plan = exchange::solve(target, &pattern, lanes);
    let code = plan.map(|plan| trial::checked_code(&plan, &pattern, target)).transpose()?;
    if json {
        let sources: Vec<_> = (0..wave.lanes()).map(|lane| pattern.source(lane)).collect();
        let (cost, all) = (plan.as_ref().map(Plan::cost), plan.as_ref().map(Plan::needs_all_lanes));
        return Ok(format!(
            "{}\n",
            json!({ "sources": sources, "instructions": code, "cost": cost, "needs_all_lanes": all })
        ));
    }
    let machine = format!("{} wave{}", target.name, wave.lanes());
    let (Some(plan), Some(code)) = (plan, code) else {
        let twice = if target.wide_bpermute || wave == Wave::W32 {
            ""
        } else {
            ", which reaches only its own half of the wave"
        };
        return Ok(format!("; On {machine}, nothing found is cheaper than ds_bpermute_b32{twice}.\n"));
    };
    if code.is_empty() {
        return Ok("; Each lane reads itself, so no instruction is needed.\n".into());
    }
    let result = if plan.uniform_lane().is_some() { "s0" } else { "v1" };
    let exact = if plan.needs_all_lanes() { "Needs all lanes on" } else { "Exact with any lanes on" };
    Ok(format!(
        "{}\n; From v0 to {result} on {machine}, cost {}. {exact}. Checked on the emulator.\n",
        code.join("\n"),
        plan.cost()
    ))
}
