//! Each `// expect: RULE` must get its finding, and no other line any. `// options:` gives a shader's flags.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;

use wavelane::{CheckOptions, Rule, Severity, Shader};

use crate::saved::{self, source_options};

type Marks = BTreeSet<(u32, Rule)>;

const FOLDER: &str = "tests/lint";

fn shaders() -> Vec<PathBuf> {
    let paths = std::fs::read_dir(FOLDER).unwrap().map(|entry| entry.unwrap().path());
    paths.filter(|path| path.extension().is_some_and(|extension| extension != "md")).collect()
}

fn load(path: &Path) -> Shader {
    Shader::load(path, &source_options(None)).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
}

fn options(text: &str) -> CheckOptions {
    let flags = text.lines().find_map(|line| line.strip_prefix("// options:")).unwrap_or_default();
    let mut options = CheckOptions::default();
    options.strict = flags.contains("--strict");
    options.subgroup_size = flags.split_once("--subgroup-size ").map(|(_, size)| size.parse().unwrap());
    options
}

fn found(shader: &Shader, options: &CheckOptions) -> Marks {
    let findings = wavelane::check(shader, options).unwrap().into_iter().filter(|it| it.severity > Severity::Note);
    findings.map(|finding| (finding.place.line.unwrap().number, finding.rule)).collect()
}

/// Compares the labels in `source` with the findings in `shader`, but for the lines that hold `exempt`.
fn compare(source: &Path, shader: &Shader, exempt: Option<&str>) -> Marks {
    let text = std::fs::read_to_string(source).unwrap();
    let (mut expected, mut found) = (Marks::new(), found(shader, &options(&text)));
    for (number, line) in (1..).zip(text.lines()) {
        if exempt.is_some_and(|exempt| line.contains(exempt)) {
            found.retain(|mark| mark.0 != number);
        } else {
            let rules = Rule::ALL.iter().filter(|rule| line.contains(&format!("// expect: {rule}")));
            expected.extend(rules.map(|&rule| (number, rule)));
        }
    }
    assert!(found == expected, "{}: missed {:?}, false {:?}", source.display(), &expected - &found, &found - &expected);
    found
}

fn tool(program: &str, args: &[&str]) {
    let output = Command::new(program).args(args).output().unwrap();
    assert!(output.status.success(), "{program} {args:?}: {output:?}");
}

#[test]
fn each_mark_gets_its_finding() {
    let marks = shaders().into_iter().flat_map(|path| compare(&path, &saved::load(&path, None), None));
    let rules: BTreeSet<_> = marks.map(|(_, rule)| rule).collect();
    assert_eq!(rules.len(), Rule::ALL.len(), "only {rules:?} have a marked line");
}

#[test]
#[ignore = "needs glslang and spirv-opt"]
fn glsl_with_each_kind_of_debug_info_and_optimised() {
    let scratch = tempfile::tempdir().unwrap();
    let module = scratch.path().join("module.spv");
    for source in shaders().into_iter().filter(|path| path.extension().is_some_and(|it| it != "wgsl")) {
        let (input, output) = (source.to_str().unwrap(), module.to_str().unwrap());
        for debug_info in ["-gVS", "-g"] {
            tool("glslang", &["-V", debug_info, "--target-env", "vulkan1.3", input, "-o", output]);
            compare(&source, &load(&module), None);
        }
        tool("spirv-opt", &["-O", output, "-o", output]);
        compare(&source, &load(&module), Some("spirv-opt changes this"));
    }
}

#[test]
#[ignore = "needs glslang and spirv-val"]
fn fixed_modules_are_valid_and_clean() {
    let scratch = tempfile::tempdir().unwrap();
    let (output, mut mended) = (scratch.path().join("fixed.spv"), 0);
    let sources = shaders();
    let texts = sources.iter().map(|source| (source, std::fs::read_to_string(source).unwrap()));
    for (source, _) in texts.filter(|(_, text)| text.contains("missing-nonuniform") || text.contains("binding_array")) {
        let mut shaders = vec![load(source)];
        // Before SPIR-V 1.5 the capabilities need an extension.
        shaders.extend(Shader::load(source, &source_options(Some("vulkan1.1"))));
        for shader in shaders {
            let words = wavelane_check::fix(shader.module(), &CheckOptions::default()).unwrap();
            assert!(words.len() > shader.module().words().len(), "{}", source.display());
            std::fs::write(&output, words.into_iter().flat_map(u32::to_le_bytes).collect::<Vec<_>>()).unwrap();
            tool("spirv-val", &["--target-env", "vulkan1.3", output.to_str().unwrap()]);
            let left = wavelane::check(&load(&output), &CheckOptions::default()).unwrap();
            assert!(left.iter().all(|finding| finding.rule != Rule::MissingNonuniform), "{left:?}");
            mended += 1;
        }
    }
    assert!(mended > 20);
}

#[test]
fn each_policy_case_is_decided_as_the_manual_says() {
    use Severity::*;
    let cases = [
        ("barrier_after_helper_with_early_return.comp", None, Some(Error)),
        ("bounds_return_with_exact_dispatch.comp", Some(Error), Some(Error)),
        ("branch_on_subgroup_vote.frag", None, Some(Warning)),
        ("continue_without_maximal_reconvergence.comp", None, Some(Error)),
        ("index_over_32_with_required_size.comp", Some(Error), Some(Error)),
        ("nonuniform_only_on_sampled_image.frag", Some(Error), Some(Error)),
        ("push_constant_vector_index.vert", Some(Note), Some(Warning)),
        ("sample_after_plain_discard.frag", None, None),
        ("wgsl_sample_after_discard.wgsl", None, None),
        ("../continue_with_maximal_reconvergence.comp", None, None),
        ("../branch_on_quad_vote.frag", None, None),
    ];
    let load = |name, target_env| saved::load(&Path::new(FOLDER).join("policy").join(name), target_env);
    let worst =
        |shader: &Shader, flags| wavelane::check(shader, &options(flags)).unwrap().iter().map(|it| it.severity).max();
    for (name, by_default, if_strict) in cases {
        let shader = load(name, None);
        assert_eq!((worst(&shader, ""), worst(&shader, "// options: --strict")), (by_default, if_strict), "{name}");
    }
    assert_eq!(worst(&load("index_over_32_with_required_size.comp", None), "// options: --subgroup-size 32"), None);
    assert_eq!(worst(&load("sample_after_plain_discard.frag", Some("vulkan1.2")), ""), Some(Warning));
}

#[test]
fn each_page_has_a_bad_example_that_is_bad_and_a_good_one_that_is_good() {
    let stages = ["comp", "frag", "frag", "comp", "mesh"];
    assert_eq!(stages.len(), Rule::ALL.len(), "each rule needs the stage of its examples");
    for (&rule, stage) in Rule::ALL.iter().zip(stages) {
        let examples = rule.page().split("```glsl\n").skip(1).map(|rest| rest.split("```").next().unwrap());
        let rules = examples.enumerate().map(|(index, text)| {
            let shader = saved::compiled(&format!("page-{rule}-{index}.{stage}"), text, None);
            wavelane::check(&shader, &CheckOptions::default()).unwrap().iter().map(|it| it.rule).collect()
        });
        assert_eq!(rules.collect::<Vec<Vec<_>>>(), [vec![rule], vec![]]);
    }
}
