//! Random kernels that share memory. The interpreter must confirm each witness, and each suggested barrier.

use fastrand::Rng;
use wavelane::{CauseKind, CheckOptions, Finding, Rule, Shader};
use wavelane_interp::{Buffer, Descriptor, Dispatch, FaultKind, Options, Program, View};
use wavelane_shapes::seeds;

use crate::saved::source_options;

/// The kernel's uniform input takes these values, which include all that the checker tries for it.
const COUNTS: [u32; 10] = [0, 1, 2, 3, 4, 5, 31, 63, 127, 16383];
const GROUPS: u32 = 4;

enum Line {
    Text(String),
    /// A read or a write of an element of `a` or `b`.
    Access {
        array: &'static str,
        index: String,
        is_write: bool,
    },
}

struct Kernel {
    lanes: u32,
    lines: Vec<Line>,
}

struct Generator {
    rng: Rng,
    kernel: Kernel,
    /// The counters of the loops that are open.
    counters: Vec<String>,
    /// Out of 8: how often a barrier follows a statement that the whole workgroup reaches.
    care: usize,
    is_in_main: bool,
}

impl Generator {
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }

    fn say(&mut self, text: impl Into<String>) {
        self.kernel.lines.push(Line::Text(text.into()));
    }

    fn uniform(&mut self) -> String {
        match self.rng.choice(self.counters.clone()).filter(|_| self.rng.bool()) {
            Some(counter) => counter,
            None => self.pick(&["1u", "2u", "3u", "8u", "n", "group", "(n % 4u)"]).into(),
        }
    }

    fn index(&mut self) -> String {
        let (u, lanes) = (self.uniform(), self.kernel.lanes);
        let index = match self.rng.usize(..20) {
            0..=7 => "t".into(),
            8 => format!("t + {lanes}u"),
            9 => format!("t + {lanes}u * ({u} & 1u)"),
            10 | 11 => format!("t + {u}"),
            12 => format!("t ^ {u}"),
            13 => format!("{}u - t", lanes - 1),
            14 => format!("2u * t + ({u} & 1u)"),
            15 => "t % 4u * LANES / 4u + t / 4u".into(),
            16 => u,
            17 => format!("t / {}", self.pick(&["2u", "8u"])),
            18 => format!("data[t] & {}", self.pick(&["3u", "255u"])),
            _ => "2u * t + (data[t] & 1u)".into(),
        };
        format!("({index}) % {}u", 2 * lanes)
    }

    fn block(&mut self, depth: usize, is_uniform: bool) {
        for _ in 0..self.rng.usize(1..4) {
            self.statement(depth, is_uniform);
            if is_uniform && self.rng.usize(..8) < self.care {
                let barrier = if self.rng.usize(..16) == 0 { "storageBarrier();" } else { "workgroupBarrier();" };
                self.say(barrier);
            }
        }
    }

    fn nest(&mut self, head: String, depth: usize, is_uniform: bool) {
        let has_else = head.starts_with("if") && self.rng.usize(..3) == 0;
        self.say(head + " {");
        self.block(depth - 1, is_uniform);
        if has_else {
            self.say("} else {");
            self.block(depth - 1, is_uniform);
        }
        self.say("}");
    }

    fn statement(&mut self, depth: usize, is_uniform: bool) {
        let (u, counter) = (self.uniform(), format!("i{}", self.kernel.lines.len()));
        match self.rng.usize(..if depth == 0 { 5 } else { 10 }) {
            4 if self.is_in_main && is_uniform => self.say("helper();"),
            0..=4 => {
                let (array, index, is_write) = (self.pick(&["a", "b"]), self.index(), self.rng.bool());
                self.kernel.lines.push(Line::Access { array, index, is_write });
            }
            5 | 6 => {
                let test = self.pick(&["t < U", "t == U", "t >= U", "t % 2u == U % 2u", "(data[t] & 1u) == 1u"]);
                self.nest(format!("if {}", test.replace('U', &u)), depth, false);
            }
            7 => {
                let test = self.pick(&["> 1u", "== 0u", "== 3u", "% 2u == 1u"]);
                self.nest(format!("if {u} {test}"), depth, is_uniform);
            }
            _ => {
                let (start, test, step, is_shared) = self.pick(&[
                    ("0u", "< 3u", "+= 1u", true),
                    ("0u", "< n % 4u", "+= 1u", true),
                    ("0u", "< group", "+= 1u", true),
                    ("LANES / 2u", "> 0u", "/= 2u", true),
                    ("t", "< 40u", "+= LANES", false),
                ]);
                self.counters.extend(is_shared.then(|| counter.clone()));
                let head = format!("for (var {counter} = {start}; {counter} {test}; {counter} {step})");
                self.nest(head, depth, is_uniform && is_shared);
                self.counters.pop_if(|_| is_shared);
            }
        }
    }
}

impl Kernel {
    fn random(seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        let (lanes, care) = ([16, 32, 64][rng.usize(..3)], rng.usize(5..=8));
        let kernel = Self { lanes, lines: Vec::new() };
        let mut generator = Generator { rng, kernel, counters: Vec::new(), care, is_in_main: false };
        generator.say(format!(
            "const LANES = {lanes}u; var<workgroup> a: array<u32, 2 * LANES>; var<workgroup> b: array<u32, 2 * LANES>; \
             @group(0) @binding(0) var<uniform> n: u32; @group(0) @binding(1) var<storage> data: array<u32>; \
             var<private> t: u32; var<private> group: u32; var<private> sum: u32; fn helper() {{"
        ));
        generator.block(0, true);
        generator.say(
            "} @compute @workgroup_size(LANES) \
             fn main(@builtin(local_invocation_index) index: u32, @builtin(workgroup_id) id: vec3u) { \
             t = index; group = id.x % 4u;",
        );
        generator.is_in_main = true;
        generator.block(2, true);
        generator.block(1, true);
        generator.say("}");
        generator.kernel
    }

    /// The text, with each access under the condition that `guard` gives for its line number and its index.
    fn text(&self, guard: impl Fn(u32, &str) -> Option<String>) -> String {
        let lines = (1..).zip(&self.lines).map(|(number, line)| match line {
            Line::Text(text) => text.clone(),
            Line::Access { array, index, is_write } => {
                // No two lanes or lines write one value.
                let write = format!("{array}[{index}] = t + {number}000u;");
                let access = if *is_write { write } else { format!("sum += {array}[{index}];") };
                guard(number, index).map_or(access.clone(), |condition| format!("if {condition} {{ {access} }}"))
            }
        });
        lines.collect::<Vec<_>>().join("\n")
    }
}

fn shader(text: &str) -> Shader {
    Shader::read("random.wgsl", text.as_bytes(), &source_options(None)).unwrap_or_else(|error| panic!("{error}"))
}

/// The kinds of faults that the interpreter finds, over all counts. Data is random, and sends two `lanes` each way.
fn faults(text: &str, lanes: [u32; 2]) -> Vec<FaultKind> {
    let program = Program::new(shader(text).module().clone().into(), &Options::default()).unwrap();
    let buffer = |binding, words: Vec<u32>| {
        let view = View::zeroed(4 * words.len()).unwrap();
        view.write(0, &words.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<_>>());
        Buffer { descriptor: Descriptor { set: 0, binding, element: 0 }, view }
    };
    let patterns = if text.contains("data[t]") { 0..4 } else { 0..1 };
    let runs = patterns.flat_map(|pattern| COUNTS.map(|count| (pattern, count))).flat_map(|(pattern, count)| {
        let mut rng = Rng::with_seed(u64::from(4 * count + pattern));
        let mut data: Vec<_> = (0..64).map(|_| if pattern == 3 { 1 } else { rng.u32(..) }).collect();
        (0..).zip(lanes).for_each(|(bit, lane)| data[lane as usize] = data[lane as usize] & !1 | pattern >> bit & 1);
        let dispatch = Dispatch::new([GROUPS, 1, 1], vec![buffer(0, vec![count]), buffer(1, data)]);
        program.run(&Dispatch { keep_going: true, ..dispatch }, &mut ()).map_or_else(|it| vec![it], |it| it.faults)
    });
    runs.map(|fault| fault.kind()).collect()
}

fn line(finding: &Finding, kind: Option<CauseKind>) -> Option<u32> {
    let place = match kind {
        Some(kind) => &finding.causes.iter().rfind(|cause| cause.kind == kind)?.place,
        None => &finding.place,
    };
    Some(place.line.as_ref()?.number)
}

/// The kernel with nothing left of its accesses but the witness's: two lanes, each on its line, at the one element.
/// Where data picks the element, the witness's lanes are only an example, so all lanes stay.
fn witness_alone(kernel: &Kernel, finding: &Finding) -> String {
    let witness = finding.witness.as_ref().unwrap();
    let element = witness.element.split(['[', ']']).nth(1).unwrap();
    let lines = [finding.causes[0].place.line.as_ref().unwrap().number, line(finding, None).unwrap()];
    let is_from_data =
        |&line: &u32| matches!(&kernel.lines[line as usize - 1], Line::Access { index, .. } if index.contains("data"));
    kernel.text(|number, index| {
        let lanes = lines.iter().zip(witness.lanes).filter(|(line, _)| **line == number);
        let tests = lanes.map(|(_, lane)| match lines.iter().any(is_from_data) {
            true => "true".into(),
            false => format!("(t == {lane}u && {index} == {element}u)"),
        });
        Some(tests.chain(["false".into()]).collect::<Vec<_>>().join(" || "))
    })
}

/// `text` with a barrier where `finding` says, if that is before a line or after an access.
fn mended(text: &str, finding: &Finding) -> Option<String> {
    let is_before = finding.help.starts_with("put a workgroup barrier before");
    let is_after = finding.help.starts_with("put a workgroup barrier after the access");
    let at = line(finding, Some(CauseKind::Barrier)).filter(|_| is_before || is_after)?;
    let lines = (1..).zip(text.lines()).map(|(number, line)| match (number == at, is_before) {
        (true, true) => format!("workgroupBarrier(); {line}"),
        (true, false) => format!("{line} workgroupBarrier();"),
        (false, _) => line.into(),
    });
    Some(lines.collect::<Vec<_>>().join("\n"))
}

fn races(text: &str, strict: bool) -> Vec<Finding> {
    let mut options = CheckOptions::default();
    options.strict = strict;
    let findings = wavelane::check(&shader(text), &options).unwrap();
    assert!(findings.iter().all(|finding| finding.rule == Rule::SharedRace), "{text}");
    findings
}

#[test]
#[expect(clippy::print_stdout, reason = "the manual quotes these counts")]
fn the_interpreter_confirms_each_witness() {
    let (mut kernels, mut racy, mut found, mut found_if_strict, mut witnesses, mut barriers) = (0, 0, 0, 0, 0, 0);
    for seed in seeds(0..120) {
        let kernel = Kernel::random(seed);
        let text = kernel.text(|_, _| None);
        let (findings, kinds) = (races(&text, false), faults(&text, [0, 1]));
        assert!(kinds.iter().all(|&kind| kind == FaultKind::SharedMemoryRace), "{kinds:?}\n{text}");
        for finding in &findings {
            let alone = witness_alone(&kernel, finding);
            assert!(
                faults(&alone, finding.witness.as_ref().unwrap().lanes).contains(&FaultKind::SharedMemoryRace),
                "seed {seed}: {}\n{alone}",
                finding.message
            );
            if let Some(mended) = mended(&text, finding) {
                let kinds = faults(&mended, [0, 1]);
                assert!(
                    kinds.iter().all(|&kind| kind == FaultKind::SharedMemoryRace),
                    "seed {seed}: {kinds:?}\n{mended}"
                );
                let is_same = |other: &Finding| (&other.message, &other.help) == (&finding.message, &finding.help);
                assert!(!races(&mended, false).iter().any(is_same), "seed {seed}: {}\n{mended}", finding.message);
                barriers += 1;
            }
        }
        kernels += 1;
        witnesses += findings.len();
        racy += usize::from(!kinds.is_empty());
        found += usize::from(!findings.is_empty());
        found_if_strict += usize::from(!kinds.is_empty() && !races(&text, true).is_empty());
    }
    println!(
        "{racy} of {kernels} kernels race on the interpreter; check finds {found}, and {found_if_strict} with --strict"
    );
    println!(
        "the interpreter confirms all {witnesses} witnesses, and the whole workgroup reaches all {barriers} new barriers"
    );
    assert!(found * 10 >= racy * 8 && racy * 4 > kernels && racy * 5 < kernels * 4 && barriers * 8 > witnesses);
}
