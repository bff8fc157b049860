//! Random kernels with one barrier: whenever the interpreter sees it diverge, the checker must have said so.

use fastrand::Rng;
use wavelane::{CheckOptions, Dispatch, ErrorKind, Interpreter, Options, Purpose, Shader, SourceOptions};
use wavelane_shapes::seeds;

struct Generator {
    rng: Rng,
    /// How many statements come before the barrier, until it is placed.
    barrier_in: Option<usize>,
    loops: usize,
    is_in_main: bool,
}

impl Generator {
    fn below(&mut self, bound: usize) -> usize {
        self.rng.usize(..bound)
    }

    fn pick(&mut self, choices: &[&'static str]) -> &'static str {
        choices[self.below(choices.len())]
    }

    fn variable(&mut self) -> &'static str {
        self.pick(&["a", "b", "pair.x", "pair.y", "list[0]", "list[a % 2u]", "global"])
    }

    fn value(&mut self, depth: usize) -> String {
        let (constant, operator) =
            (self.pick(&["1u", "2u", "3u", "7u", "8u", "16u"]), self.pick(&["+", "&", "|", "^"]));
        match self.below(if depth == 0 { 4 } else { 9 }) {
            0 => self.pick(&["n", "n", "group", "local", "id", "(id / 8u)", "(id - local)"]).into(),
            1 => format!("(n * 0u + {constant})"),
            2 | 3 => self.variable().into(),
            4 | 5 => format!("({} {operator} {})", self.value(depth - 1), self.value(depth - 1)),
            6 | 7 => format!("({} {} {constant})", self.value(depth - 1), self.pick(&["+", "/", "%", "&", ">>"])),
            _ => format!("select({}, {}, {})", self.value(0), self.value(0), self.condition()),
        }
    }

    fn condition(&mut self) -> String {
        format!("({} {} {})", self.value(1), self.pick(&["<", "==", ">=", "!="]), self.value(0))
    }

    fn block(&mut self, depth: usize, is_in_loop: bool) -> String {
        (0..=self.below(3)).map(|_| self.statement(depth, is_in_loop) + "\n").collect()
    }

    fn statement(&mut self, depth: usize, is_in_loop: bool) -> String {
        let barrier_in = self.barrier_in;
        self.barrier_in = barrier_in.and_then(|count| count.checked_sub(1));
        match self.below(if depth == 0 { 5 } else { 10 }) {
            _ if barrier_in == Some(0) => format!("if {} {{ workgroupBarrier(); }}", self.condition()),
            3 if self.is_in_main => format!("{} = helper(&b, {});", self.variable(), self.value(1)),
            4 if is_in_loop => format!("if {} {{ {}; }}", self.condition(), self.pick(&["break", "continue"])),
            4 => {
                format!("if {} {{ return {}; }}", self.condition(), if self.is_in_main { "" } else { self.variable() })
            }
            0..=4 => format!("{} = {};", self.variable(), self.value(2)),
            5 | 6 => {
                let (condition, [yes, no]) = (self.condition(), [(); 2].map(|()| self.block(depth - 1, is_in_loop)));
                format!("if {condition} {{ {yes} }} else {{ {no} }}")
            }
            7 => {
                let (selector, [one, other]) = (self.value(1), [(); 2].map(|()| self.block(depth - 1, is_in_loop)));
                format!("switch {selector} {{ case 1u, 3u: {{ {one} }} default: {{ {other} }} }}")
            }
            _ => {
                self.loops += 1;
                let (i, target, bound) = (format!("i{}", self.loops), self.variable(), self.value(1));
                let body = self.block(depth - 1, true);
                format!("for (var {i} = 0u; {i} < min({bound}, 4u); {i}++) {{ {target} += {i}; {body} }}")
            }
        }
    }
}

fn kernel(seed: u64) -> String {
    let mut generator = Generator { rng: Rng::with_seed(seed), barrier_in: None, loops: 0, is_in_main: false };
    generator.barrier_in = Some(generator.below(24));
    let helper = generator.block(1, false);
    generator.is_in_main = true;
    let main = generator.block(2, false) + &generator.block(2, false);
    let last = if generator.barrier_in.is_some() {
        format!("if {} {{ workgroupBarrier(); }}", generator.condition())
    } else {
        String::new()
    };
    let locals = "var pair = vec2(n, 3u); var list = array(2u, group);";
    format!(
        "var<private> n: u32; var<private> group: u32; var<private> local: u32; var<private> id: u32;
        var<private> global: u32;
        fn helper(out: ptr<function, u32>, given: u32) -> u32 {{
            var a = given; var b = *out; {locals}
            {helper} *out = b; return a;
        }}
        @compute @workgroup_size(8)
        fn main(@builtin(num_workgroups) count: vec3u, @builtin(workgroup_id) w: vec3u,
                @builtin(local_invocation_index) t: u32, @builtin(global_invocation_id) g: vec3u) {{
            n = count.x; group = w.x; local = t; id = g.x;
            var a = n; var b = 1u; {locals}
            {main} {last}
        }}"
    )
}

#[test]
fn no_divergent_barrier_is_missed() {
    let seeds = seeds(0..300);
    let kernels = seeds.end - seeds.start;
    let mut source = SourceOptions::default();
    source.purpose = Purpose::Inspect;
    let (mut confirmed, mut clean) = (0, 0);
    for text in seeds.map(kernel) {
        let shader = Shader::read("random.wgsl", text.as_bytes(), &source).unwrap_or_else(|error| panic!("{error}"));
        let is_reported = !wavelane::check(&shader, &CheckOptions::default()).unwrap().is_empty();
        let diverges = [1, 2, 5].into_iter().any(|groups| {
            let result =
                Interpreter::default().run(shader.spirv(), &Options::default(), &mut Dispatch::new([groups, 1, 1]));
            result.inspect_err(|error| assert_eq!(error.kind(), ErrorKind::Fault, "{error}")).is_err()
        });
        assert!(is_reported || !diverges, "{text}");
        confirmed += u64::from(diverges);
        clean += u64::from(!is_reported);
    }
    assert!(confirmed * 12 > kernels && clean * 3 > kernels, "{confirmed} diverge and {clean} are clean");
}
