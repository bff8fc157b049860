//! The interpreter refuses each ill-typed instruction that the compiler refuses.

use wavelane::{Compiler, Listing, Options};
use wavelane_interp::Program;
use wavelane_shapes::{assemble, kernel};
use wavelane_spirv::Module;

/// Each has a value `%NAME.` that is not constant.
const TYPES: [(&str, &str); 14] = [
    ("bool", ""),
    ("uint", ""),
    ("ulong", "OpTypeInt 64 0"),
    ("float", "OpTypeFloat 32"),
    ("double", "OpTypeFloat 64"),
    ("bvec2", "OpTypeVector %bool 2"),
    ("uvec2", "OpTypeVector %uint 2"),
    ("uvec4", "OpTypeVector %uint 4"),
    ("vec2", "OpTypeVector %float 2"),
    ("vec3", "OpTypeVector %float 3"),
    ("vec4", "OpTypeVector %float 4"),
    ("mat2", "OpTypeMatrix %vec2 2"),
    ("uints", "OpTypeStruct %uint %uint"),
    ("mixed", "OpTypeStruct %float %uint"),
];

/// Instructions, and their right result type and operands. A type's name stands for its value, and `N` for number N of
/// GLSL.std.450.
#[rustfmt::skip]
const RIGHT: &[(&str, &str)] = &[
    ("SNegate Not BitReverse BitCount 5 7 73 74 75", "uint uint"),
    ("IAdd ISub IMul UDiv SDiv UMod SRem SMod BitwiseOr BitwiseXor BitwiseAnd 38 39 41 42", "uint uint uint"),
    ("IAdd ShiftLeftLogical ShiftRightLogical ShiftRightArithmetic", "uvec2 uvec2 uvec2"),
    ("BitFieldSExtract BitFieldUExtract 44 45", "uint uint uint uint"),
    ("BitFieldInsert", "uint uint uint uint uint"),
    ("IAddCarry ISubBorrow UMulExtended SMulExtended", "uints uint uint"),
    ("IEqual INotEqual ULessThan SGreaterThan SLessThanEqual", "bool uint uint"),
    ("UDot SDot SUDot", "uint uvec2 uvec2"),
    ("UDotAccSat", "uint uvec2 uvec2 uint"),
    ("UConvert SConvert", "ulong uint"),
    ("FNegate QuantizeToF16 1 3 4 6 8 10 13 27 31", "float float"),
    ("FAdd FSub FMul FDiv FRem FMod 25 26 37 40 48 67 79", "float float float"),
    ("FmaKHR 43 46 49 50 81", "float float float float"),
    ("FOrdEqual FUnordLessThan FUnordGreaterThanEqual", "bvec2 vec2 vec2"),
    ("IsNan IsInf", "bool float"),
    ("FConvert", "double float"),
    ("ConvertFToU ConvertFToS Bitcast", "uint float"),
    ("ConvertUToF ConvertSToF", "float uint"),
    ("LogicalNot CopyObject", "bool bool"),
    ("LogicalAnd LogicalOr LogicalEqual LogicalNotEqual", "bool bool bool"),
    ("Any All", "bool bvec2"),
    ("Select", "vec2 bvec2 vec2 vec2"),
    ("Select", "float bool float float"),
    ("CompositeConstruct", "mixed float uint"),
    ("CompositeConstruct", "vec3 vec2 float"),
    ("CompositeExtract", "float vec2 1"),
    ("CompositeInsert", "vec2 float vec2 1"),
    ("VectorShuffle", "vec2 vec2 vec2 0 3"),
    ("VectorExtractDynamic", "float vec2 uint"),
    ("VectorInsertDynamic", "vec2 vec2 float uint"),
    ("VectorTimesScalar", "vec2 vec2 float"),
    ("MatrixTimesScalar", "mat2 mat2 float"),
    ("VectorTimesMatrix", "vec2 vec2 mat2"),
    ("MatrixTimesVector", "vec2 mat2 vec2"),
    ("MatrixTimesMatrix", "mat2 mat2 mat2"),
    ("OuterProduct", "mat2 vec2 vec2"),
    ("Transpose 34", "mat2 mat2"),
    ("Dot 67", "float vec2 vec2"),
    ("33", "float mat2"),
    ("35", "float float %to_float"),
    ("51", "float float %to_uint"),
    ("52", "mixed float"),
    ("53", "float float uint"),
    ("54 55", "uint vec4"),
    ("56 58", "uint vec2"),
    ("59", "double uvec2"),
    ("60 62", "vec2 uint"),
    ("63", "vec4 uint"),
    ("65", "uvec2 double"),
    ("66", "float vec2"),
    ("68 71", "vec3 vec3 vec3"),
    ("70", "vec2 vec2 vec2 vec2"),
    ("72", "vec2 vec2 vec2 float"),
    ("GroupNonUniformElect", "bool %u3"),
    ("GroupNonUniformAll GroupNonUniformAny GroupNonUniformAllEqual", "bool %u3 bool"),
    ("GroupNonUniformBallot", "uvec4 %u3 bool"),
    ("GroupNonUniformInverseBallot", "bool %u3 uvec4"),
    ("GroupNonUniformBallotBitExtract", "bool %u3 uvec4 uint"),
    ("GroupNonUniformBallotBitCount", "uint %u3 0 uvec4"),
    ("GroupNonUniformBallotFindLSB GroupNonUniformBallotFindMSB", "uint %u3 uvec4"),
    ("GroupNonUniformBroadcastFirst", "float %u3 float"),
    ("GroupNonUniformShuffle GroupNonUniformShuffleUp GroupNonUniformRotateKHR", "float %u3 float uint"),
    ("GroupNonUniformIAdd GroupNonUniformSMax GroupNonUniformBitwiseXor", "uint %u3 0 uint"),
    ("GroupNonUniformFAdd GroupNonUniformFMax", "float %u3 0 float"),
    ("GroupNonUniformLogicalAnd", "bool %u3 0 bool"),
    ("Load", "float %to_float"),
    ("AccessChain", "%to_word %buffer %u0 uint"),
    ("ArrayLength", "uint %buffer 0"),
    ("AtomicLoad AtomicIIncrement", "uint %out %u1 %u0"),
    ("AtomicIAdd AtomicUMax AtomicXor AtomicExchange", "uint %out %u1 %u0 uint"),
    ("AtomicCompareExchange", "uint %out %u1 %u0 %u0 uint uint"),
    ("FunctionCall", "float %helper float"),
];

/// The same for what is not one instruction with a result.
const RIGHT_STATEMENTS: &[&str] = &[
    "OpStore %to_float float",
    "OpSelectionMerge %2 None ; OpBranchConditional bool %1 %2 ; %1 = OpLabel ; OpBranch %2 ; %2 = OpLabel",
    "OpSelectionMerge %2 None ; OpSwitch uint %2 ; %2 = OpLabel",
    "OpBranch %2 ; %2 = OpLabel ; %3 = OpPhi %float float %entry",
];

fn is_type(word: &str) -> bool {
    TYPES.iter().any(|(name, _)| *name == word)
}

fn module(statement: &str) -> Vec<u8> {
    let (mut globals, mut variables, mut loads) = (String::new(), String::new(), String::new());
    for (name, definition) in TYPES {
        globals += &if definition.is_empty() { String::new() } else { format!("%{name} = {definition};") };
        if statement.contains(&format!("%{name}.")) || statement.contains(&format!("%to_{name}")) {
            globals += &format!("%{name}* = OpTypePointer Function %{name};");
            variables += &format!("%to_{name} = OpVariable %{name}* Function;");
            loads += &format!("%{name}. = OpLoad %{name} %to_{name};");
        }
    }
    globals += "%unary = OpTypeFunction %float %float; %helper = OpFunction %float None %unary
        %argument = OpFunctionParameter %float; %only = OpLabel; OpReturnValue %argument; OpFunctionEnd";
    let text = kernel(&globals, &format!("{loads}{statement}; OpReturn"))
        .replace("OpMemoryModel", "%glsl = OpExtInstImport \"GLSL.std.450\"; OpMemoryModel")
        .replace("%lane = OpLoad", &format!("{variables}%lane = OpLoad"));
    assemble(&text)
}

/// `words` with one type changed, with all of one type changed, and with its last word left out.
fn variants<'a>(words: &[&'a str]) -> Vec<Vec<&'a str>> {
    let mut variants = vec![words[..words.len() - 1].to_vec()];
    for at in (0..words.len()).filter(|&at| is_type(words[at])) {
        for (other, _) in TYPES {
            variants.push([&words[..at], &[other], &words[at + 1..]].concat());
            variants.push(words.iter().map(|&word| if word == words[at] { other } else { word }).collect());
        }
    }
    variants.sort();
    variants.dedup();
    variants
}

#[test]
fn what_the_compiler_finds_ill_typed_the_interpreter_refuses() {
    let (mut compiler, mut misses, mut refused) = (Compiler::new(), Vec::new(), 0);
    let mut compare = |words: &[&str], write: &dyn Fn(&[&str]) -> String| {
        let interprets = |bytes: &[u8]| {
            let module = Module::parse(bytes).map_err(|error| error.to_string())?;
            Program::new(module.into(), &Default::default()).map(drop).map_err(|error| error.to_string())
        };
        assert_eq!(interprets(&module(&write(words))), Ok(()), "{}", write(words));
        for statement in variants(words).iter().filter(|words| !words.is_empty()).map(|words| write(words)) {
            let bytes = module(&statement);
            if interprets(&bytes).is_err() {
                refused += 1;
            } else if let Err(error) = compiler.list(&bytes, &Options::default(), Listing::Ir)
                && !error.to_string().starts_with("not supported")
            {
                misses.push(format!("{statement}: {error}"));
            }
        }
    };
    let values = |words: &[&str]| -> String {
        words.iter().map(|word| if is_type(word) { format!(" %{word}.") } else { format!(" {word}") }).collect()
    };
    for (names, operands) in RIGHT {
        for name in names.split(' ') {
            let (op, set) =
                if name.parse::<u32>().is_ok() { ("ExtInst", format!(" %glsl {name}")) } else { (name, "".into()) };
            let write =
                |words: &[&str]| format!("%9 = Op{op} %{}{set}{}", words[0].trim_matches('%'), values(&words[1..]));
            compare(&operands.split(' ').collect::<Vec<_>>(), &write);
        }
    }
    for statement in RIGHT_STATEMENTS {
        compare(&statement.split(' ').chain([";"]).collect::<Vec<_>>(), &values);
    }
    assert!(misses.is_empty() && refused > 5000, "{refused} refused, but not:\n{}", misses.join("\n"));
}
