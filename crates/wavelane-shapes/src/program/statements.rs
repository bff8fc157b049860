//! Structured control flow.

use super::Generator;
use super::variables::Source;
use super::writer::Id;

#[derive(Clone, Copy, PartialEq)]
pub enum Return {
    Never,
    ToCaller,
    /// Stores the kernel's results first.
    WithResults,
}

/// What a statement may hold, given the constructs round it.
#[derive(Clone, Copy)]
pub struct Place {
    /// How many more constructs may nest here.
    depth: u32,
    break_to: Option<Id>,
    continue_to: Option<Id>,
    returns: Return,
    /// False in a switch that falls through, since SPIR-V does not say which lanes run together there.
    may_use_subgroup: bool,
}

impl Place {
    pub fn outermost(depth: u32, returns: Return) -> Self {
        Self { depth, break_to: None, continue_to: None, returns, may_use_subgroup: true }
    }
}

impl Generator {
    pub fn block(&mut self, place: Place) {
        for _ in 0..self.rng.u8(1..4) {
            let inner = Place { depth: place.depth.saturating_sub(1), ..place };
            match self.rng.u8(if place.depth > 0 { 0..13 } else { 7..13 }) {
                0..=2 => self.selection(inner),
                3..=5 => self.repeat(inner),
                6 => self.switch(inner),
                7 | 8 => self.exit(place),
                9 if place.may_use_subgroup && !self.helpers.is_empty() => self.call(),
                _ => self.assignment(place.may_use_subgroup),
            }
        }
    }

    fn call(&mut self) {
        let helper = self.pick(&self.helpers.clone());
        let arguments: String = self.variables.all().map(|(id, _)| format!(" {id}")).collect();
        self.out.chain(&format!("OpFunctionCall %void {helper}{arguments}"));
    }

    fn selection(&mut self, place: Place) {
        let [then, otherwise, merge] = [(); 3].map(|()| self.out.id());
        let (condition, has_else) = (self.condition(place.may_use_subgroup), self.rng.bool());
        let other = if has_else { otherwise } else { merge };
        self.out.add(&format!("OpSelectionMerge {merge} None; OpBranchConditional {condition} {then} {other}"));
        for label in [then].into_iter().chain(has_else.then_some(otherwise)) {
            self.out.add(&format!("{label} = OpLabel"));
            self.block(place);
            self.out.add(&format!("OpBranch {merge}"));
        }
        self.out.add(&format!("{merge} = OpLabel"));
    }

    /// An assignment and then a break, a continue or a return, under a condition.
    fn exit(&mut self, place: Place) {
        let mut exits: Vec<_> = place.break_to.iter().chain(&place.continue_to).map(|&target| Some(target)).collect();
        exits.extend((place.returns != Return::Never).then_some(None));
        let Some(exit) = self.rng.choice(exits) else { return self.assignment(place.may_use_subgroup) };
        let (then, merge, condition) = (self.out.id(), self.out.id(), self.condition(place.may_use_subgroup));
        self.out.add(&format!(
            "OpSelectionMerge {merge} None; OpBranchConditional {condition} {then} {merge}; {then} = OpLabel"
        ));
        self.assignment(place.may_use_subgroup);
        if exit.is_none() && place.returns == Return::WithResults {
            self.store_results();
        }
        let terminator = exit.map_or("OpReturn".into(), |target| format!("OpBranch {target}"));
        self.out.add(&format!("{terminator}; {merge} = OpLabel"));
    }

    /// A loop of at most four iterations, which tests at its top or at its bottom.
    fn repeat(&mut self, place: Place) {
        let [before, header, body, latch, merge, counter, next] = [(); 7].map(|()| self.out.id());
        let bound = if self.rng.u8(..3) == 0 {
            format!("#{}", self.rng.u8(2..5))
        } else {
            let value = self.read(Source::Any);
            self.out.chain(&format!("OpShiftRightLogical %uint {value} #7; OpUMod %uint $ #5")).to_string()
        };
        let (tests_first, votes) = (self.rng.u8(..3) > 0, place.may_use_subgroup && self.rng.u8(..6) == 0);
        let vote = if votes { "; OpGroupNonUniformAny %bool #3 $" } else { "" };
        self.out.add(&format!("OpBranch {before}; {before} = OpLabel; OpBranch {header}; {header} = OpLabel"));
        self.out.add(&format!("{counter} = OpPhi %uint #0 {before} {next} {latch}"));
        let enter = if tests_first {
            let goes_on = self.out.chain(&format!("OpULessThan %bool {counter} {bound}{vote}"));
            format!("OpBranchConditional {goes_on} {body} {merge}")
        } else {
            format!("OpBranch {body}")
        };
        let hint = self.pick(&["None", "DontUnroll"]);
        self.out.add(&format!("OpLoopMerge {merge} {latch} {hint}; {enter}; {body} = OpLabel"));
        self.counters.push(counter);
        self.block(Place { break_to: Some(merge), continue_to: Some(latch), ..place });
        self.out.add(&format!("OpBranch {latch}; {latch} = OpLabel; {next} = OpIAdd %uint {counter} #1"));
        if self.rng.u8(..4) == 0 {
            self.assignment(place.may_use_subgroup);
        }
        self.counters.pop();
        if tests_first {
            self.out.add(&format!("OpBranch {header}"));
        } else {
            let goes_on = self.out.chain(&format!("OpULessThan %bool {next} {bound}{vote}"));
            self.out.add(&format!("OpBranchConditional {goes_on} {header} {merge}"));
        }
        self.out.add(&format!("{merge} = OpLabel"));
        // The counter is uniform in the loop, but not after it if lanes left in different iterations.
        self.accumulate(Source::Uniform, counter);
    }

    /// Each case has one value of the selector, since lanes with different values need not run a case together.
    fn switch(&mut self, place: Place) {
        let (merge, cases) = (self.out.id(), [(); 3].map(|()| self.out.id()));
        let value = self.read(Source::Any);
        let selector = self.out.chain(&format!("OpShiftRightLogical %uint {value} #5; OpUMod %uint $ #3"));
        let [default, one, two] = cases;
        self.out.add(&format!("OpSelectionMerge {merge} None; OpSwitch {selector} {default} 1 {one} 2 {two}"));
        let falls_through = self.rng.u8(..3) == 0;
        let place =
            Place { break_to: Some(merge), may_use_subgroup: place.may_use_subgroup && !falls_through, ..place };
        for (case, next) in cases.into_iter().zip([one, two, merge]) {
            self.out.add(&format!("{case} = OpLabel"));
            self.block(place);
            self.out.add(&format!("OpBranch {}", if falls_through { next } else { merge }));
        }
        self.out.add(&format!("{merge} = OpLabel"));
    }
}
