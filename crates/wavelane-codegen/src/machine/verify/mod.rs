//! Checks the rules of the machine IR, for the form that the code is in.

mod control;
mod definitions;
mod operands;

use super::{Code, Flow, Form};

/// The message names the first block or instruction that breaks a rule.
pub fn verify(code: &Code) -> Result<(), String> {
    control::check_exits(code)?;
    let mut flow = Flow::default();
    flow.compute(code);
    control::check_loops(code, &flow)?;
    for block in code.blocks.indices() {
        for inst in code.insts_of(block) {
            operands::check(code, inst).map_err(|problem| format!("{}: {problem}", code.describe(block, inst)))?;
        }
        control::check_params(code, &flow, block).map_err(|problem| format!("{block}: {problem}"))?;
        control::check_order(code, block)?;
    }
    if code.form == Form::Physical { Ok(()) } else { definitions::check(code, &flow) }
}

fn require(holds: bool, problem: &'static str) -> Result<(), &'static str> {
    if holds { Ok(()) } else { Err(problem) }
}
