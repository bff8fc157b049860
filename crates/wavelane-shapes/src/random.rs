//! Random kernels in SSA form, with the shapes of control flow that optimisers leave and front ends rarely write.

use std::collections::HashMap;
use std::fmt::Write;

use fastrand::Rng;

use crate::kernel;

/// The assembly of a kernel that ends, and whose output depends on every branch that each invocation takes.
///
/// It has breaks and continues with and without a selection round them, returns, loops of one block, continue
/// constructs that hold other constructs, fall-through, 64-bit selectors, unreachable merge blocks and continue
/// targets, and values and pointers that are used after the construct that made them.
pub fn random(seed: u64) -> String {
    let values = ["%lane", "%u1", "%u0", "%out"].map(String::from);
    let (rng, block) = (Rng::with_seed(seed), Some("%entry".into()));
    let mut generator = Generator { rng, text: String::new(), names: 0, block, values, edges: HashMap::new() };
    let exits = Exits { may_return: true, ..Exits::default() };
    generator.add("%far = OpIAdd %uint %lane %u64".into());
    for _ in 0..3 {
        generator.statement(&exits, 0);
    }
    generator.finish();
    kernel("%ulong = OpTypeInt 64 0; %u64 = OpConstant %uint 64", &generator.text)
}

/// Two hashes, a count of all trips so far, and a pointer.
type Values = [String; 4];
const TRIPS: usize = 2;
const POINTER: usize = 3;

#[derive(Clone, Default)]
struct Exits {
    loop_exits: Vec<String>,
    switch_merge: Option<String>,
    may_return: bool,
}

struct Generator {
    rng: Rng,
    text: String,
    names: usize,
    /// The open block, unless the path has ended.
    block: Option<String>,
    values: Values,
    /// By target: each block that branches there, with its values.
    edges: HashMap<String, Vec<(String, Values)>>,
}

impl Generator {
    fn statements(&mut self, exits: &Exits, depth: u32) {
        for _ in 0..self.rng.u32(1..3) {
            self.statement(exits, depth + 1);
        }
    }

    fn statement(&mut self, exits: &Exits, depth: u32) {
        if self.block.is_none() {
            return;
        }
        self.stir();
        match self.rng.u32(if depth < 2 {
            0..6
        } else if depth < 5 {
            0..10
        } else {
            6..10
        }) {
            0..=2 => self.selection(exits, depth),
            3 | 4 => self.repeat(exits, depth),
            5 => self.switch(exits, depth),
            6 => {
                if let Some(exit) = self.exit(exits) {
                    let next = self.name();
                    self.choose(&exit, &next);
                    self.start(&next);
                }
            }
            7 => self.values[POINTER] = self.define("OpAccessChain %to_word %buffer %u0 %far".into()),
            _ => {}
        }
    }

    fn stir(&mut self) {
        let (which, number) = (self.rng.usize(..2), self.rng.u32(..16));
        let product = self.define(format!("OpIMul %uint {} %u13", self.values[which]));
        let sum = self.define(format!("OpIAdd %uint {product} {}", self.values[1 - which]));
        self.values[which] = self.define(format!("OpBitwiseXor %uint {sum} %u{number}"));
    }

    /// Statements, and then a way out or a branch to `onward`.
    fn arm(&mut self, label: &str, onward: &str, exits: &Exits, depth: u32) {
        self.start(label);
        self.statements(exits, depth);
        match (self.rng.u32(..10), self.exit(exits), self.exit(exits)) {
            _ if self.block.is_none() => {}
            // In a continue construct, even a dead block must lead to the back edge.
            (..=4, ..) if !exits.may_return => self.branch(onward),
            (0, ..) if depth > 1 => self.finish(),
            (1..=3, Some(exit), _) => self.branch(&exit),
            (4, Some(one), Some(other)) if one != other => self.choose(&one, &other),
            (5, Some(exit), _) if exit != onward => self.choose(&exit, onward),
            _ => self.branch(onward),
        }
    }

    fn selection(&mut self, exits: &Exits, depth: u32) {
        let [merge, then, otherwise] = [(); 3].map(|()| self.name());
        let exit = self.exit(exits).filter(|_| self.rng.bool());
        let other = if self.rng.bool() { otherwise.clone() } else { exit.unwrap_or(merge.clone()) };
        let condition = self.condition();
        self.add(format!("OpSelectionMerge {merge} None"));
        self.end(format!("OpBranchConditional {condition} {then} {other}"), &[&then, &other]);
        self.arm(&then, &merge, exits, depth);
        if other == otherwise {
            self.arm(&otherwise, &merge, exits, depth);
        }
        self.start(&merge);
    }

    fn switch(&mut self, exits: &Exits, depth: u32) {
        let merge = self.name();
        let cases: Vec<_> = (0..self.rng.usize(1..5)).map(|_| self.name()).collect();
        let mut labels = Vec::new();
        for case in &cases {
            labels.extend(std::iter::repeat_n(case.clone(), self.rng.usize(1..3)));
        }
        labels.extend(self.rng.bool().then(|| merge.clone()));
        let default = cases.get(self.rng.usize(..=cases.len())).unwrap_or(&merge);
        let mut selector = self.define(format!("OpUMod %uint {} %u11", self.values[0]));
        let suffix = if self.rng.u8(..4) == 0 { "L" } else { "" };
        if suffix == "L" {
            selector = self.define(format!("OpUConvert %ulong {selector}"));
        }
        let list: String =
            labels.iter().enumerate().map(|(value, label)| format!(" {value}{suffix} {label}")).collect();
        self.add(format!("OpSelectionMerge {merge} None"));
        let targets: Vec<_> = labels.iter().chain([default]).map(String::as_str).collect();
        self.end(format!("OpSwitch {selector} {default}{list}"), &targets);
        let exits = Exits { switch_merge: Some(merge.clone()), ..exits.clone() };
        for (index, case) in cases.iter().enumerate() {
            let onward = cases.get(index + 1).filter(|_| self.rng.bool()).unwrap_or(&merge);
            self.arm(case, onward, &exits, depth);
        }
        self.start(&merge);
    }

    fn repeat(&mut self, outer: &Exits, depth: u32) {
        let [header, body, target, merge, latch] = [(); 5].map(|()| self.name());
        let limit = self.define(format!("OpIAdd %uint {} %u3", self.values[TRIPS]));
        let (before, carried) = (self.block.clone().expect("a block is open"), [(); 3].map(|()| self.name()));
        let (is_one_block, tests_first) = (self.rng.u8(..6) == 0, self.rng.bool());
        let latch = if is_one_block { header.clone() } else { latch };
        self.branch(&header);
        self.start(&header);
        for (index, carried) in carried.iter().enumerate() {
            self.values[index] = self.define(format!("OpPhi %uint {} {before} {carried} {latch}", self.values[index]));
        }
        self.values[TRIPS] = self.define(format!("OpIAdd %uint {} %u1", self.values[TRIPS]));
        let goes_on = self.define(format!("OpULessThan %bool {} {limit}", self.values[TRIPS]));
        if is_one_block {
            self.stir();
        } else {
            self.add(format!("OpLoopMerge {merge} {target} None"));
            if tests_first {
                self.end(format!("OpBranchConditional {goes_on} {body} {merge}"), &[&body, &merge]);
            } else {
                self.branch(&body);
            }
            let loop_exits = vec![merge.clone(), target.clone()];
            self.arm(&body, &target, &Exits { loop_exits, switch_merge: None, may_return: outer.may_return }, depth);
            if !self.edges.contains_key(&target) {
                let copies = carried.map(|name| format!("{name} = OpCopyObject %uint %u0; ")).concat();
                self.add(format!("{target} = OpLabel; OpBranch {latch}; {latch} = OpLabel; {copies}OpBranch {header}"));
                return self.start(&merge);
            }
            self.start(&target);
            self.statement(&Exits::default(), depth + 3);
            self.branch(&latch);
            self.start(&latch);
        }
        for (carried, value) in carried.iter().zip(self.values.clone()) {
            self.add(format!("{carried} = OpCopyObject %uint {value}"));
        }
        if is_one_block {
            self.add(format!("OpLoopMerge {merge} {header} None"));
        }
        if tests_first && !is_one_block {
            self.branch(&header);
        } else {
            self.end(format!("OpBranchConditional {goes_on} {header} {merge}"), &[&merge]);
        }
        self.start(&merge);
    }

    fn exit(&mut self, exits: &Exits) -> Option<String> {
        let all: Vec<_> = exits.loop_exits.iter().chain(&exits.switch_merge).cloned().collect();
        self.rng.choice(all)
    }

    fn finish(&mut self) {
        if self.block.is_some() {
            let sum = self.define(format!("OpIAdd %uint {} {}", self.values[0], self.values[1]));
            self.end(format!("OpStore {} {sum}; OpReturn", self.values[POINTER]), &[]);
        }
    }

    fn condition(&mut self) -> String {
        let (which, bound) = (self.rng.usize(..2), self.rng.u32(1..7));
        let rest = self.define(format!("OpUMod %uint {} %u7", self.values[which]));
        self.define(format!("OpULessThan %bool {rest} %u{bound}"))
    }

    fn choose(&mut self, one: &str, other: &str) {
        let (condition, targets) = (self.condition(), if self.rng.bool() { [one, other] } else { [other, one] });
        self.end(format!("OpBranchConditional {condition} {}", targets.join(" ")), &targets);
    }

    fn branch(&mut self, target: &str) {
        self.end(format!("OpBranch {target}"), &[target]);
    }

    fn end(&mut self, terminator: String, targets: &[&str]) {
        self.add(terminator);
        let block = self.block.take().expect("a block is open");
        for &target in targets {
            let edges = self.edges.entry(target.into()).or_default();
            if edges.last().is_none_or(|(from, _)| *from != block) {
                edges.push((block.clone(), self.values.clone()));
            }
        }
    }

    /// Starts a block, with a phi only for a value on which the edges to it differ.
    fn start(&mut self, label: &str) {
        self.add(format!("{label} = OpLabel"));
        let Some(edges) = self.edges.remove(label) else { return self.add("OpUnreachable".into()) };
        self.block = Some(label.into());
        for index in 0..self.values.len() {
            self.values[index] = if edges.iter().all(|(_, values)| values[index] == edges[0].1[index]) {
                edges[0].1[index].clone()
            } else if index == POINTER {
                "%out".into()
            } else {
                let pairs: String = edges.iter().map(|(from, values)| format!(" {} {from}", values[index])).collect();
                self.define(format!("OpPhi %uint{pairs}"))
            };
        }
    }

    fn define(&mut self, operation: String) -> String {
        let name = self.name();
        self.add(format!("{name} = {operation}"));
        name
    }

    fn name(&mut self) -> String {
        self.names += 1;
        format!("%n{}", self.names)
    }

    fn add(&mut self, line: String) {
        let _ = writeln!(self.text, "{line}");
    }
}
