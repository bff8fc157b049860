//! No long WGSL text hangs, or overflows the stack, however small the caller's is.

use wavelane::{CheckOptions, Compiler, Dispatch, Options, Shader, SourceOptions};

const STACK_BYTES: usize = 256 << 10;

fn kernel(globals: &str, body: &str) -> String {
    format!(
        "@group(0) @binding(0) var<storage, read_write> o: u32; {globals}
        @compute @workgroup_size(1) fn main() {{ let t = o; {body} }}"
    )
}

/// Declarations from `count` down to 1, each of which uses the one after it in the text.
fn chain(count: usize, link: impl Fn(usize, usize) -> String) -> String {
    (1..=count).rev().map(|at| link(at, at - 1)).collect()
}

fn on_small_thread<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    std::thread::Builder::new().stack_size(STACK_BYTES).spawn(work).unwrap().join().unwrap()
}

/// What the kernel makes of 3, once it has been checked too.
fn result(text: String) -> Result<u32, String> {
    on_small_thread(move || {
        let run = || -> Result<u32, Box<dyn std::error::Error>> {
            let shader = Shader::read("k.wgsl", text.as_bytes(), &SourceOptions::default())?;
            wavelane::check(&shader, &CheckOptions::default())?;
            let mut dispatch = Dispatch::new([1, 1, 1]);
            dispatch.bind(0, 3u32.to_le_bytes().to_vec());
            wavelane::Interpreter::default().run(shader.spirv(), &Options::default(), &mut dispatch.clone())?;
            Compiler::new().compile(shader.spirv(), &Options::default())?.emulate(&mut dispatch)?;
            Ok(u32::from_le_bytes(dispatch.buffer(0).unwrap().try_into()?))
        };
        run().map_err(|error| error.to_string())
    })
}

#[test]
fn long_chains_work() {
    let arms: String = (4..500).map(|at| format!("if t == {at} {{ o = 0; }} else ")).collect();
    let calls = chain(250, |a, b| format!("fn f{a}() {{ f{b}(); }}")) + "fn f0() { o = 7; workgroupBarrier(); }";
    let arrays = chain(250, |a, b| format!("alias A{a} = array<A{b}, 1>;")) + "alias A0 = u32;";
    for (globals, body, expected) in [
        (String::new(), format!("o = t{};", " + t".repeat(16_000)), 48_003),
        (String::new(), format!("o = {}t;", "~".repeat(8_000)), 3),
        (String::new(), format!("o = 1 + {}o;", "*&".repeat(4_000)), 4),
        (String::new(), format!("o = vec2(t, 9){}.x;", ".yx".repeat(4_001)), 9),
        (String::new(), format!("o = {}t{};", "abs(".repeat(190), ")".repeat(190)), 3),
        (String::new(), format!("{arms} {{ o = 5; }}"), 5),
        (chain(20_000, |a, b| format!("const c{a} = c{b};")) + "const c0 = 6u;", "o = c20000;".into(), 6),
        (chain(20_000, |a, b| format!("alias A{a} = A{b};")) + "alias A0 = u32;", "o = A20000(8);".into(), 8),
        (calls, "f250();".into(), 7),
        (arrays, format!("var v: A250; o = v{};", "[0]".repeat(250)), 0),
    ] {
        assert_eq!(result(kernel(&globals, &body)), Ok(expected), "{body:.60}");
    }
}

#[test]
fn longer_ones_meet_a_stated_limit() {
    let long = |link: &str| link.repeat(30_000);
    for (body, limit) in [
        (format!("o = t{};", long(" + t")), "16384 operators"),
        (format!("o = t{};", long(" /* ; /* ; */ ; */ * // ;\u{b}t")), "16384 operators"),
        (format!("o = t{};", long(" + array<u32, 1>(t)[0]")), "16384 operators"),
        (format!("o = ((t{0}){0});", " + t".repeat(9_000)), "16384 operators"),
        (format!("o = {}t;", long("- ")), "16384 operators"),
        (format!("o = t{};", long("[0]")), "16384 operators"),
        (format!("o = t{};", long(".x")), "16384 operators"),
        (format!("o = u32(t > 0{});", long(" && true")), "16384 operators"),
        (format!("o = {}t{};", long("("), long(")")), "199 nested brackets"),
        (format!("{}{{}}", long("if t == 1 {} else ")), "4096 `else` arms"),
    ] {
        let error = result(kernel("", &body)).unwrap_err();
        assert!(error.contains(&format!("line 2: more than {limit}")), "{error:.200}");
    }
}

#[test]
fn what_would_take_naga_minutes_meets_a_limit() {
    let statements = "o = t;".repeat(140_000);
    let error = |globals: &str, body: &str| result(kernel(globals, body)).unwrap_err();
    assert!(error("", &statements.repeat(2)).contains("more than 1048576 tokens in one function"));
    assert!(error(&"const c = 1 + 2;".repeat(270_000), "").contains("more than 1048576 tokens in initialisers"));
    // In two functions, they get as far as naga, which finds the mistake before them.
    assert!(error(&format!("\n?\nfn f() {{ {statements} }}"), &statements).contains("k.wgsl:2:1"));
}

#[test]
fn what_is_long_but_not_deep_meets_no_limit() {
    let row = format!("array({}),", "-1.5, ".repeat(100));
    let table =
        format!("const T = array({}); const V = array({});", row.repeat(200), "vec2<f32>(-1, 2), ".repeat(9_000));
    let branches = "if true {} else {}".repeat(5_000);
    // The mistake after them shows that naga was reached.
    assert!(result(kernel(&table, &format!("{branches}\n?"))).unwrap_err().contains("k.wgsl:3:1"));
}
