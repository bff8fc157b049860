//! Source locations, from either form of debug info.

use wavelane_shapes::{assemble, kernel};
use wavelane_spirv::Module;

/// Where the result `%id` comes from, exactly and at the nearest.
fn places(module: &Module, id: u32) -> [Option<String>; 2] {
    let offset = module.def(id).unwrap().offset();
    let text = |at: wavelane_spirv::Location<'_>| format!("{at} {}", at.line_text().unwrap_or("?"));
    [module.location(offset).map(text), module.nearest_location(offset).map(text)]
}

#[test]
fn a_line_lasts_to_the_end_of_its_block() {
    let globals = r#"%file = OpString "a.comp"; OpSource 2 460 %file "one\ntw"; OpSourceContinued "o\nthree""#;
    let body = "OpLine %file 2 5; %1 = OpUndef %uint; OpBranch %next; %next = OpLabel; %2 = OpUndef %uint
        OpLine %file 9 0; %3 = OpUndef %uint; OpNoLine; %4 = OpUndef %uint; OpReturn";
    let module = Module::parse(&assemble(&kernel(globals, body))).unwrap();
    let [two, nine] = ["a.comp:2:5 two", "a.comp:9 ?"].map(|text| Some(text.to_owned()));
    assert_eq!(places(&module, 1), [two.clone(), two.clone()]);
    assert_eq!(places(&module, 2), [None, two]);
    assert_eq!(places(&module, 3), [nine.clone(), nine.clone()]);
    assert_eq!(places(&module, 4), [None, nine]);
}

#[test]
fn non_semantic_debug_info_gives_lines_too() {
    let globals = r#"%set = OpExtInstImport "NonSemantic.Shader.DebugInfo.100"
        %name = OpString "b.hlsl"; %text = OpString "one\ntwo\nthree"; %source = OpExtInst %void %set 35 %name %text"#;
    let body = "%line = OpExtInst %void %set 103 %source %u3 %u3 %u7 %u7; %1 = OpUndef %uint; OpReturn";
    let module = Module::parse(&assemble(&kernel(globals, body))).unwrap();
    assert_eq!(places(&module, 1)[0].as_deref(), Some("b.hlsl:3:7 three"));
}
