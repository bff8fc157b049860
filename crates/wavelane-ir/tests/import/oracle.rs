//! The resolved module against the interpreter, which works out types, layout and constants on its own.

use std::fmt::Write;

use fastrand::Rng;
use spirv::{Decoration, Op};
use wavelane_interp::{Buffer, Descriptor, Dispatch, Options, Program, View};
use wavelane_shapes::assemble;
use wavelane_spirv::resolved::MatrixLayout;
use wavelane_spirv::{Module, Resolved};

/// Each number type's name and width. Its vector of two has a `v` in front.
const INTEGERS: [(&str, u32); 4] = [("i8", 8), ("i16", 16), ("i32", 32), ("i64", 64)];
const FLOATS: [(&str, u32); 3] = [("f16", 16), ("f32", 32), ("f64", 64)];

/// A kernel that stores the constant `%1`, of the type `ty`, at the start of its buffer. `SpecId` 100 is its width.
fn storing(annotations: &str, globals: &str, ty: &str) -> Module {
    let integers = INTEGERS.map(|(name, bits)| (name, format!("OpTypeInt {bits} 0")));
    let floats = FLOATS.map(|(name, bits)| (name, format!("OpTypeFloat {bits}")));
    let numbers = integers.into_iter().chain(floats).chain([("bool", "OpTypeBool".into())]);
    let numbers: String =
        numbers.map(|(name, ty)| format!("%{name} = {ty}; %v{name} = OpTypeVector %{name} 2; ")).collect();
    let text = format!(
        "OpCapability Shader; OpMemoryModel Logical GLSL450; OpEntryPoint GLCompute %main \"main\"
        OpExecutionMode %main LocalSize 7 7 7; OpDecorate %width SpecId 100; OpDecorate %size BuiltIn 25
        OpDecorate %block Block; OpMemberDecorate %block 0 Offset 0; OpDecorate %buffer Binding 0; {annotations}
        %void = OpTypeVoid; %signature = OpTypeFunction %void; {numbers}
        %zero = OpConstant %i32 0; %one = OpConstant %i32 1; %width = OpSpecConstant %i32 1
        %height = OpSpecConstantOp %i32 {add} %width %one; %axes = OpTypeVector %i32 3
        %size = OpSpecConstantComposite %axes %width %height %one; {globals}
        %block = OpTypeStruct {ty}; %to_block = OpTypePointer StorageBuffer %block
        %to_value = OpTypePointer StorageBuffer {ty}; %buffer = OpVariable %to_block StorageBuffer
        %main = OpFunction %void None %signature; %entry = OpLabel
        %out = OpAccessChain %to_value %buffer %zero; OpStore %out %1; OpReturn; OpFunctionEnd",
        add = Op::IAdd as u32
    );
    Module::parse(&assemble(&text)).unwrap()
}

/// Compares the workgroup size, the buffer's size, and the bytes that the kernel stores. It compares nothing, and
/// returns false, if SPIR-V leaves those undefined.
fn agree(module: &Module, specs: &[(u32, u64)], what: &str) -> bool {
    let resolved = Resolved::new(module, specs);
    let is_undefined = |constant| resolved.number(resolved[constant]).is_ok_and(|number| !number.is_defined);
    if resolved.constants().any(is_undefined) {
        return false;
    }
    let options = Options { specialisations: specs.to_vec(), ..Options::default() };
    let program = Program::new(module.clone().into(), &options).unwrap_or_else(|error| panic!("{what}: {error}"));
    let size = resolved.workgroup_size(module.compute_entry_point(None).unwrap()).unwrap().unwrap();
    assert_eq!(size.map(|extent| extent.invocations.bits), program.workgroup_size().map(u64::from), "{what}");

    let block = resolved.buffer(resolved.variables()[0]).unwrap().block;
    let mut expected = vec![0xa5; resolved.least_bytes(block, false) as usize];
    assert_eq!(expected.len() as u64, program.bindings()[0].min_bytes, "{what}");
    let view = View::copy_of(&expected).unwrap();
    let mut dispatch =
        Dispatch::new([1; 3], vec![Buffer { descriptor: Descriptor { set: 0, binding: 0, element: 0 }, view }]);
    dispatch.checks.races = false;
    program.run(&dispatch, &mut ()).unwrap();

    let mut scalars = Vec::new();
    resolved.flatten(resolved.constant(1).unwrap(), &mut scalars).unwrap_or_else(|error| panic!("{what}: {error}"));
    let mut scalars = scalars.into_iter();
    resolved.visit_scalars(block, MatrixLayout::default(), |ty, offset| {
        let bytes = resolved[ty].bytes as usize;
        expected[offset as usize..][..bytes].copy_from_slice(&scalars.next().unwrap().to_le_bytes()[..bytes]);
    });
    assert_eq!(dispatch.buffers[0].view.to_vec(), expected, "{what} with {specs:x?}");
    true
}

/// Bits that are often small or at an edge. A float is finite, as the payload of a NaN is anyone's choice.
fn operand(rng: &mut Rng, (name, bits): (&str, u32)) -> u64 {
    let (sign, all) = (1 << (bits - 1), u64::MAX >> (64 - bits));
    match (name, rng.u8(..4)) {
        ("f16", _) => rng.u64(..0x7c00) | rng.u64(..) & sign,
        // Near the range of halves, and often on or beside a tie between two of them.
        ("f32" | "f64", kind) => {
            let number = f64::from(rng.i32(-4096..4096)) * 2f64.powi(rng.i32(-30..8));
            let bits = if bits == 32 { (number as f32).to_bits().into() } else { number.to_bits() };
            bits + u64::from(kind / 2)
        }
        (_, 0) => rng.u64(..u64::from(bits)),
        (_, 1) => rng.choice([0, 1, sign - 1, sign, all - 1, all].map(|edge| edge & all)).unwrap(),
        _ => rng.u64(..) & all,
    }
}

/// Applies `op` to vectors of specialisation constants, with many values.
fn compare_operation(op: Op, arity: usize, from: (&str, u32), to: &str) {
    let (name, (mut annotations, mut globals)) = (from.0, <(String, String)>::default());
    for id in 0..4 {
        write!(annotations, "OpDecorate %s{id} SpecId {id}; ").unwrap();
        let declaration = match from {
            ("bool", _) => "OpSpecConstantTrue %bool".into(),
            (_, bits) => format!("OpSpecConstant %{name} 0{}", if bits == 64 { "L" } else { "" }),
        };
        write!(globals, "%s{id} = {declaration}; ").unwrap();
    }
    let operands = ["%a", "%b"][..arity].join(" ");
    write!(
        globals,
        "%a = OpSpecConstantComposite %v{name} %s0 %s1; %b = OpSpecConstantComposite %v{name} %s2 %s3
        %result = OpSpecConstantOp %v{to} {} {operands}; ",
        op as u32
    )
    .unwrap();
    let stored = if to == "bool" { "i32" } else { to };
    globals += &match to {
        "bool" => format!(
            "%yes = OpConstantComposite %vi32 %one %one; %no = OpConstantNull %vi32
            %1 = OpSpecConstantOp %vi32 {} %result %yes %no",
            Op::Select as u32
        ),
        _ => format!("%1 = OpSpecConstantOp %v{to} {} %result %result 1 2", Op::VectorShuffle as u32),
    };
    let (module, what) = (storing(&annotations, &globals, &format!("%v{stored}")), format!("{op:?} of {name} to {to}"));
    let mut rng = Rng::with_seed(op as u64);
    let trials = (0..2000).map(|_| [0, 1, 2, 3].map(|id| (id, operand(&mut rng, from))));
    assert_eq!(trials.filter(|specs| agree(&module, specs, &what)).take(24).count(), 24, "{what} is never defined");
}

#[test]
fn operations_on_integers_and_booleans_agree() {
    use Op::*;
    let arithmetic = [IAdd, ISub, IMul, UDiv, SDiv, UMod, SRem, SMod, BitwiseAnd, BitwiseOr, BitwiseXor];
    let shifts = [ShiftLeftLogical, ShiftRightLogical, ShiftRightArithmetic];
    let unsigned = [IEqual, INotEqual, ULessThan, ULessThanEqual, UGreaterThan, UGreaterThanEqual];
    let signed = [SLessThan, SLessThanEqual, SGreaterThan, SGreaterThanEqual];
    for ty in INTEGERS {
        arithmetic.into_iter().chain(shifts).for_each(|op| compare_operation(op, 2, ty, ty.0));
        unsigned.into_iter().chain(signed).for_each(|op| compare_operation(op, 2, ty, "bool"));
        [SNegate, Not].into_iter().for_each(|op| compare_operation(op, 1, ty, ty.0));
        for to in INTEGERS.into_iter().filter(|&to| to != ty) {
            [UConvert, SConvert].into_iter().for_each(|op| compare_operation(op, 1, ty, to.0));
        }
    }
    for (op, arity) in [(LogicalAnd, 2), (LogicalOr, 2), (LogicalEqual, 2), (LogicalNotEqual, 2), (LogicalNot, 1)] {
        compare_operation(op, arity, ("bool", 1), "bool");
    }
}

#[test]
fn operations_on_floats_agree() {
    use Op::*;
    compare_operation(QuantizeToF16, 1, ("f32", 32), "f32");
    for ty in FLOATS {
        [(FNegate, 1), (FAdd, 2), (FSub, 2), (FMul, 2)]
            .into_iter()
            .for_each(|(op, arity)| compare_operation(op, arity, ty, ty.0));
        FLOATS.into_iter().filter(|&to| to != ty).for_each(|to| compare_operation(FConvert, 1, ty, to.0));
        for integer in INTEGERS {
            [ConvertUToF, ConvertSToF].into_iter().for_each(|op| compare_operation(op, 1, integer, ty.0));
            [ConvertFToU, ConvertFToS].into_iter().for_each(|op| compare_operation(op, 1, ty, integer.0));
        }
    }
}

#[test]
fn parts_of_composites_agree() {
    let [extract, insert, bitcast] = [Op::CompositeExtract, Op::CompositeInsert, Op::Bitcast].map(|op| op as u32);
    let globals = format!(
        "%rows = OpTypeArray %vi32 %height; %none = OpConstantNull %rows
        %filled = OpSpecConstantOp %rows {insert} %width %none 1 1; %row = OpSpecConstantOp %vi32 {extract} %filled 1
        %1 = OpSpecConstantOp %rows {insert} %row %filled 0"
    );
    let module = storing("OpDecorate %rows ArrayStride 16", &globals, "%rows");
    assert!((1..5).all(|width| agree(&module, &[(100, width)], "insertions")));
    let globals = format!(
        "%pair = OpSpecConstantComposite %vi32 %width %height; %long = OpSpecConstantOp %i64 {bitcast} %pair
        %quad = OpTypeVector %i16 4; %1 = OpSpecConstantOp %quad {bitcast} %long"
    );
    assert!(agree(&storing("", &globals, "%quad"), &[(100, 3)], "bitcasts"));
}

/// Makes types with explicit layouts that have gaps, and a constant of each.
struct Layouts {
    rng: Rng,
    annotations: String,
    globals: String,
    next_id: u32,
}

/// A type, a constant of it, and a size that is at least its own. Matrices have a stride of 48.
struct Made {
    ty: String,
    constant: String,
    room: u32,
}

impl Layouts {
    fn declare(&mut self, declaration: String) -> String {
        self.next_id += 1;
        write!(self.globals, "%x{} = {declaration}; ", self.next_id).unwrap();
        format!("%x{}", self.next_id)
    }

    fn scalar(&mut self, (name, bits): (&str, u32)) -> String {
        let value = operand(&mut self.rng, (name, bits));
        self.declare(format!("OpConstant %{name} {value}{}", if bits == 64 { "L" } else { "" }))
    }

    fn composite(&mut self, ty: &str, length: u32, mut part: impl FnMut(&mut Self) -> String) -> String {
        let parts: Vec<_> = (0..length).map(|_| part(self)).collect();
        self.declare(format!("OpConstantComposite {ty} {}", parts.join(" ")))
    }

    fn make(&mut self, depth: u32) -> Made {
        let (length, float) = (self.rng.u32(2..=4), self.rng.choice(FLOATS).unwrap());
        let (ty, constant, room) = match self.rng.u32(if depth == 0 { 0..3 } else { 2..6 }) {
            0 => {
                let integer = self.rng.choice(INTEGERS).unwrap();
                (format!("%{}", integer.0), self.scalar(integer), 8)
            }
            1 => {
                let ty = self.declare(format!("OpTypeVector %{} {length}", float.0));
                (ty.clone(), self.composite(&ty, length, |this| this.scalar(float)), 32)
            }
            2 => {
                let rows = self.rng.u32(2..=4);
                let column = self.declare(format!("OpTypeVector %{} {rows}", float.0));
                let ty = self.declare(format!("OpTypeMatrix {column} {length}"));
                (
                    ty.clone(),
                    self.composite(&ty, length, |this| this.composite(&column, rows, |this| this.scalar(float))),
                    192,
                )
            }
            3 => {
                let (element, count) = (self.make(depth - 1), self.declare(format!("OpConstant %i32 {length}")));
                let (ty, stride) =
                    (self.declare(format!("OpTypeArray {} {count}", element.ty)), element.room + 8 * self.rng.u32(..3));
                write!(self.annotations, "OpDecorate {ty} ArrayStride {stride}; ").unwrap();
                (ty.clone(), self.composite(&ty, length, |_| element.constant.clone()), stride * length)
            }
            _ => return self.structure(depth - 1),
        };
        Made { ty, constant, room }
    }

    /// Its members lie in any order.
    fn structure(&mut self, depth: u32) -> Made {
        let members: Vec<_> = (0..self.rng.u32(1..4)).map(|_| self.make(depth)).collect();
        let list = |part: fn(&Made) -> &str| members.iter().map(part).collect::<Vec<_>>().join(" ");
        let ty = self.declare(format!("OpTypeStruct {}", list(|member| &member.ty)));
        let constant = self.declare(format!("OpConstantComposite {ty} {}", list(|member| &member.constant)));
        let (mut order, mut room) = ((0..members.len()).collect::<Vec<_>>(), 0);
        self.rng.shuffle(&mut order);
        for index in order {
            room += 8 * self.rng.u32(..3);
            let major = self.rng.choice([Decoration::RowMajor, Decoration::ColMajor]).unwrap() as u32;
            for decoration in
                [format!("Offset {room}"), format!("{} 48", Decoration::MatrixStride as u32), major.to_string()]
            {
                if decoration.starts_with("Offset") || self.holds_matrix(&members[index].ty) {
                    write!(self.annotations, "OpMemberDecorate {ty} {index} {decoration}; ").unwrap();
                }
            }
            room += members[index].room;
        }
        Made { ty, constant, room }
    }

    /// Whether `ty` is a matrix, or an array of them of any depth.
    fn holds_matrix(&self, ty: &str) -> bool {
        let declaration = self.globals.split("; ").find_map(|line| line.strip_prefix(&format!("{ty} = ")));
        match declaration.unwrap_or_default().split(' ').collect::<Vec<_>>()[..] {
            ["OpTypeArray", element, _] => self.holds_matrix(element),
            ref words => words[0] == "OpTypeMatrix",
        }
    }
}

#[test]
fn random_layouts_agree() {
    for seed in 0..300 {
        let rng = Rng::with_seed(seed);
        let mut layouts = Layouts { rng, annotations: String::new(), globals: String::new(), next_id: 0 };
        let Made { ty, constant, .. } = layouts.structure(seed as u32 % 3);
        let globals = layouts.globals.replace(&format!("{constant} = "), "%1 = ");
        assert!(agree(&storing(&layouts.annotations, &globals, &ty), &[(100, 1 + seed % 4)], &format!("seed {seed}")));
    }
}
