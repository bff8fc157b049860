//! The library's findings, explanations and source errors, as an editor or a build tool would use them.

use serde_json::{Value, json};
use wavelane::report::{self, sarif};
use wavelane::{
    CheckOptions, Finding, Position, Purpose, Refusal, Shader, SourceError, SourceOptions, Span, TextError,
};

const BAD: &str = "@compute @workgroup_size(64)
fn main(@builtin(local_invocation_index) lane: u32) {
    /* \u{1f600} */ var lanes = 1u; var größe = lane;
    if größe < lanes {
        workgroupBarrier(); // here
    }
}";

fn read(name: &str, bytes: impl AsRef<[u8]>) -> Result<Shader, SourceError> {
    let mut options = SourceOptions::default();
    options.purpose = Purpose::Inspect;
    Shader::read(name, bytes.as_ref(), &options)
}

fn only_finding(shader: &Shader) -> Finding {
    let [finding] = wavelane::check(shader, &CheckOptions::default()).unwrap().try_into().unwrap();
    finding
}

/// What an editor would underline in the file.
fn underlined(text: &str, span: &Span) -> String {
    let line: Vec<_> = text.lines().nth(span.start.line as usize - 1).unwrap().encode_utf16().collect();
    assert_eq!(span.start.line, span.end.line);
    String::from_utf16(&line[span.start.column as usize - 1..span.end.column as usize - 1]).unwrap()
}

fn underlines(text: &str) -> Vec<String> {
    let finding = only_finding(&read("k.wgsl", text).unwrap());
    let places = [&finding.place].into_iter().chain(finding.causes.iter().map(|cause| &cause.place));
    places.map(|place| underlined(text, place.span.as_ref().unwrap())).collect()
}

fn text_error(text: &str) -> TextError {
    match read("k.wgsl", text) {
        Err(SourceError::Text(error)) => *error,
        other => panic!("{other:?}"),
    }
}

#[test]
fn a_finding_and_its_causes_have_spans_whatever_the_line_ends() {
    for text in [BAD.to_owned(), BAD.replace('\n', "\r\n")] {
        assert_eq!(underlines(&text), ["workgroupBarrier();", "if größe < lanes {", "größe", "lane"]);
    }
}

#[test]
fn on_a_very_long_line_a_span_is_one_statement() {
    let text = BAD.replace("// here", "").replace('\n', &" ".repeat(200));
    assert_eq!(underlines(&text)[..2], ["workgroupBarrier();", "if größe < lanes {"]);
}

#[test]
fn rewording_a_cause_does_not_move_its_underline() {
    let shader = read("k.wgsl", BAD).unwrap();
    let mut finding = only_finding(&shader);
    let source = finding.causes.last().unwrap();
    assert_eq!(&source.message[source.quoted.clone().unwrap()], "lane");
    let expected = report::render(&finding, &shader, "k.wgsl", false).replace("`lane` differs", "`lanes` differ");
    finding.causes.last_mut().unwrap().message = "`lanes` differ within a workgroup".into();
    assert_eq!(report::render(&finding, &shader, "k.wgsl", false), expected);
}

#[test]
fn labels_far_apart_keep_their_line_numbers() {
    let shader = read("k.wgsl", BAD.replace("    if", &("\n".repeat(2000) + "    if"))).unwrap();
    let text = report::render(&only_finding(&shader), &shader, "k.wgsl", false);
    for part in ["--> k.wgsl:2005:9", "2004 |     if größe", "   3 |     /* ", "(3) `lane` differs"] {
        assert!(text.contains(part), "{part}\n{text}");
    }
}

#[test]
fn json_and_sarif_give_the_same_span() {
    let finding = only_finding(&read("k.wgsl", BAD).unwrap());
    let object: Value = serde_json::from_str(&report::json(&finding, "k.wgsl")).unwrap();
    assert_eq!(object["span"], json!({"start": {"line": 5, "column": 9}, "end": {"line": 5, "column": 28}}));
    let mut log = sarif::Log::default();
    log.add(&finding, "k.wgsl");
    let log: Value = serde_json::from_str(&log.finish()).unwrap();
    let region = &log["runs"][0]["results"][0]["locations"][0]["physicalLocation"]["region"];
    assert_eq!(*region, json!({"startLine": 5, "startColumn": 9, "endLine": 5, "endColumn": 28}));
}

#[test]
fn a_backtick_in_a_name_stays_text_on_the_page() {
    let kernel = wavelane_shapes::kernel("", "OpStore %out %lane; OpReturn");
    let kernel = kernel.replace("OpDecorate %index", "OpName %index \"a`<b\"; OpDecorate %index");
    let shader = read("k.spv", wavelane_shapes::assemble(&kernel)).unwrap();
    let page = wavelane::explain(&shader, &CheckOptions::default()).unwrap().html("k.spv");
    assert!(page.contains("<li><code>a`&lt;b</code> differs"), "{page}");
}

#[test]
fn fix_gives_a_shader_with_no_finding() {
    let text = "enable wgpu_binding_array;
        @group(0) @binding(0) var maps: binding_array<texture_2d<f32>, 8>;
        @fragment fn main(@location(0) @interpolate(flat) i: u32) -> @location(0) vec4f {
            return textureLoad(maps[i], vec2(0), 0);
        }";
    let (shader, options) = (read("maps.wgsl", text).unwrap(), CheckOptions::default());
    assert_eq!(only_finding(&shader).rule, wavelane::Rule::MissingNonuniform);
    let fixed = read("maps.spv", wavelane::fix(&shader, &options).unwrap().spirv()).unwrap();
    assert_eq!(wavelane::check(&fixed, &options), Ok(Vec::new()));
}

#[test]
fn an_error_in_wgsl_has_a_span_and_a_kind() {
    let unknown = "fn f() {\r\n  /* é */ let x = missing;\r\n}";
    let error = text_error(unknown);
    assert_eq!((error.refusal, &*underlined(unknown, &error.span)), (Refusal::Invalid, "missing"));
    assert!(error.message.contains("missing") && !error.message.contains('\n'), "{error:?}");

    let mistyped = "fn f(a: u32, b: bool) {\n  let x = a / b;\n}";
    assert_eq!(underlined(mistyped, &text_error(mistyped).span), "a / b");

    let error = text_error(&format!("\nconst x = {};", "(".repeat(300)));
    assert_eq!((error.refusal, error.span.start), (Refusal::Limit, Position { line: 2, column: 210 }));
}

#[test]
fn wgsl_turns_the_derivative_rule_off_on_a_module_or_a_function_but_not_on_a_statement() {
    const OFF: &str = "diagnostic(off, derivative_uniformity)";
    let shader = |module: &str, function: &str, statement: &str| {
        format!(
            "{module}\n{function}\n@fragment fn main(@location(0) x: f32) -> @location(0) f32 {{
                {statement} if x < 0 {{ return dpdx(x); }}
                return 0;
            }}"
        )
    };
    let findings = |text| wavelane::check(&read("k.wgsl", text).unwrap(), &CheckOptions::default()).unwrap().len();
    assert_eq!(findings(shader("", "", "")), 1);
    assert_eq!(findings(shader(&format!("{OFF};"), "", "")), 0);
    assert_eq!(findings(shader("", &format!("@{OFF}"), "")), 0);
    assert_eq!(findings(shader(&format!("{OFF};"), "@diagnostic(error, derivative_uniformity)", "")), 1);
    assert_eq!(text_error(&shader("", "", &format!("@{OFF}"))).span.start.line, 4);
}
