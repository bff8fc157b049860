//! Every subgroup operation, for every type and cluster size, under full, partial and random masks.

use fastrand::Rng;

use crate::case::{Case, bytes_of, output, same_described_words};
use crate::settings::{is_selected, machines_by_wave, sweep};
use crate::tools::glslang;

const TEMPLATE: &str = include_str!("../../kernels/subgroups.comp");

/// Each type, an expression that makes it from the random `uvec2 r`, and one that packs a `T v` in a `uvec2`.
const TYPES: [(&str, &str, &str); 16] = [
    ("uint", "r.x", "v, 0"),
    ("int", "r.x", "v, 0"),
    ("uint8_t", "r.x", "v, 0"),
    ("int8_t", "r.x", "v, 0"),
    ("uint16_t", "r.x", "v, 0"),
    ("int16_t", "r.x", "v, 0"),
    ("uint64_t", "pack64(r)", "unpack32(v)"),
    ("int64_t", "pack64(r)", "unpack32(v)"),
    ("float16_t", "exact(r.x)", "float16BitsToUint16(v), 0"),
    ("float", "exact(r.x)", "floatBitsToUint(v), 0"),
    ("double", "exact(r.x)", "unpackDouble2x32(v)"),
    ("bool", "r.x % 16u < r.y % 17u", "v, 0"),
    ("uvec2", "r", "v"),
    ("i8vec4", "unpack8(r.x)", "pack32(v), 0"),
    ("f16vec2", "exact(r.x), exact(r.y)", "packFloat2x16(v), 0"),
    ("bvec2", "r.x % 8u == 0u, r.y % 8u != 0u", "v"),
];

/// The specialisation constants: the workgroup's size beyond one subgroup, whether a mask applies, and whether all
/// lanes hold one value. Each case opens other paths in the compiler.
const VARIANTS: [(&str, u32, bool, bool); 5] = [
    ("full", 0, false, false),
    ("partial", 13, false, false),
    ("masked", 0, true, false),
    ("uniform", 0, false, true),
    ("masked-uniform", 13, true, true),
];

fn combinations(ty: &str, wave: u32) -> Vec<String> {
    let operators = match ty {
        "bool" | "bvec2" => &["And", "Or", "Xor"][..],
        "float16_t" | "float" | "double" | "f16vec2" => &["Add", "Mul", "Min", "Max"],
        _ => &["Add", "Mul", "Min", "Max", "And", "Or", "Xor"],
    };
    let mut rows = Vec::new();
    for &operator in operators {
        let value = if operator == "Mul" { "factor" } else { "x" };
        rows.extend(["", "Inclusive", "Exclusive"].map(|kind| format!("subgroup{kind}{operator}({value})")));
        rows.extend((0..=wave.ilog2()).map(|log| format!("subgroupClustered{operator}({value}, {}u)", 1 << log)));
    }
    rows
}

/// Each exchange is kept only in the lanes whose source is active.
fn exchanges(wave: u32) -> Vec<String> {
    let mut rows = vec!["subgroupBroadcastFirst(x)".to_owned(), "T(subgroupAllEqual(x))".into()];
    let mut add = |call: String, source: String| rows.push(format!("from({source}, subgroup{call})"));
    let amounts = [1, 2, 3, 4, 7, 8, 15, 16, 17, 31, 32, 33, 63].into_iter().filter(|&amount| amount < wave);
    for amount in amounts.map(|amount| format!("{amount}u")).chain(["any_lane".into()]) {
        add(format!("Broadcast(x, {amount})"), amount.clone());
        add(format!("ShuffleXor(x, {amount})"), format!("LANE ^ {amount}"));
        add(format!("ShuffleUp(x, {amount})"), format!("LANE - {amount}"));
        add(format!("ShuffleDown(x, {amount})"), format!("LANE + {amount}"));
        add(format!("Rotate(x, {amount})"), format!("(LANE + {amount}) % {wave}u"));
    }
    for size in (0..=wave.ilog2()).map(|log| 1 << log) {
        for amount in [
            format!("{}u", 1 % size),
            format!("{}u", size / 2),
            format!("{}u", size - 1),
            format!("any_lane % {size}u"),
        ] {
            add(
                format!("ClusteredRotate(x, {amount}, {size}u)"),
                format!("LANE / {size}u * {size}u + (LANE + {amount}) % {size}u"),
            );
        }
    }
    for source in [
        "own_lane",
        "any_lane",
        "LANE ^ 7u",
        "LANE & ~15u | 5u",
        "LANE * 5u % gl_SubgroupSize",
        "gl_SubgroupSize - 1u - LANE",
    ] {
        add(format!("Shuffle(x, {source})"), source.into());
    }
    for (call, sign) in [("ShuffleXor", '^'), ("ShuffleUp", '-'), ("ShuffleDown", '+')] {
        add(format!("{call}(x, own_lane)"), format!("LANE {sign} own_lane"));
    }
    for index in ["0u", "1u", "2u", "3u", "any_lane % 4u"] {
        add(format!("QuadBroadcast(x, {index})"), format!("LANE & ~3u | {index}"));
    }
    for (direction, flip) in [("Horizontal", 1), ("Vertical", 2), ("Diagonal", 3)] {
        add(format!("QuadSwap{direction}(x)"), format!("LANE ^ {flip}u"));
    }
    rows
}

fn votes() -> Vec<String> {
    let plain = [
        "subgroupElect()",
        "subgroupAll(vote)",
        "subgroupAny(vote)",
        "subgroupBallot(vote).xy",
        "subgroupBallot(vote).zw",
    ];
    let masks = ["Eq", "Ge", "Gt", "Le", "Lt"].map(|relation| format!("gl_Subgroup{relation}Mask.xy"));
    let on_ballots = ["subgroupBallot(vote || subgroupElect())", "any_mask"].into_iter().flat_map(|ballot| {
        let unary = [
            "InverseBallot",
            "BallotBitCount",
            "BallotInclusiveBitCount",
            "BallotExclusiveBitCount",
            "BallotFindLSB",
            "BallotFindMSB",
        ];
        unary
            .map(|name| format!("subgroup{name}({ballot})"))
            .into_iter()
            .chain([format!("subgroupBallotBitExtract({ballot}, own_lane)")])
    });
    plain.map(String::from).into_iter().chain(masks).chain(on_ballots).map(|row| format!("T({row})")).collect()
}

/// One mask for each workgroup.
fn masks(random: &mut Rng) -> Vec<u64> {
    let fixed = [
        u64::MAX,
        1,
        1 << 31 | 1 << 63,
        0xffff,
        0xffff_0000_ffff_0000,
        u64::MAX << 32,
        0xaaaa_aaaa_aaaa_aaaa,
        !1,
        0x7ff,
    ];
    let mut any = || random.u64(..);
    fixed.into_iter().chain([any(), any(), any() & any(), any() | any(), any() & any() & any()]).collect()
}

fn test_type(ty: &str) -> Result<(), String> {
    let (_, make, pack) = TYPES.iter().find(|known| known.0 == ty).unwrap();
    let factor = match ty {
        "float16_t" | "float" | "double" | "f16vec2" => "exact_factor(r.y)",
        "bool" | "bvec2" => "x",
        _ => "x | T(1)",
    };
    for (wave, machines) in machines_by_wave() {
        let rows = [combinations(ty, wave), exchanges(wave), if ty == "uvec2" { votes() } else { Vec::new() }].concat();
        let body: String = rows.iter().enumerate().map(|(index, row)| format!("put({index}u, {row});\n")).collect();
        let defines = format!(
            "#define T {ty}\n#define MAKE {make}\n#define FACTOR {factor}\n#define PACK {pack}\n#define ROWS {}u",
            rows.len()
        );
        let module = glslang(&TEMPLATE.replace("// DEFINES", &defines).replace("// ROWS", &body));

        for (variant, extra, masked, uniform) in VARIANTS {
            let mut random = Rng::with_seed(1);
            let masks = masks(&mut random);
            let (groups, size) = (if masked { masks.len() } else { 2 }, (wave + extra) as usize);
            let mut input: Vec<_> = masks.iter().flat_map(|mask| mask.to_le_bytes()).collect();
            input.extend(bytes_of((0..4096).map(|_| random.u32(..))));
            let name = format!("subgroups-{ty}-{variant}-w{wave}");
            let mut case = Case::new(name, module.clone(), groups as u32, input, groups * size * rows.len() * 8);
            case.specialisations = vec![(0, size as u64), (1, masked.into()), (2, uniform.into())];
            let describe = |word: usize| {
                let (invocation, row) = (word / 2 / rows.len(), word / 2 % rows.len());
                format!("{variant}: {} in lane {} of workgroup {}", rows[row], invocation % size, invocation / size)
            };
            let expected = case.interpret(wave)?;
            case.emulate(&machines, |actual| same_described_words(output(&expected), output(actual), describe))?;
        }
    }
    Ok(())
}

#[test]
#[ignore = "needs glslang"]
fn every_operation_agrees_under_every_mask() {
    let types: Vec<_> = TYPES.iter().map(|ty| ty.0).filter(|ty| is_selected(ty)).collect();
    sweep("types agree on every subgroup operation", &types, |ty| test_type(ty));
}
