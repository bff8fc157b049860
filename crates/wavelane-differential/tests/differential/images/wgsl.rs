//! Writes a kernel in WGSL, which needs no outside tool.

use wavelane::{Format, Shape, TexelClass};

use super::kernel::{Flow, Kernel};
use super::operation::{Kind, Lod, Offset, Operation, Reader};
use super::resource::{Resource, Usage};
use super::{GROUPS, ITERATIONS};

const GLOBALS: &str = "struct Row {
    position: vec4f, dx: vec4f, dy: vec4f, lod: f32, min_lod: f32, reference: f32, divisor: f32,
    texel: vec4i, unused: vec4u, value: vec4u,
}
@group(0) @binding(0) var<storage> rows: array<Row>;
@group(0) @binding(1) var<storage, read_write> results: array<vec4u>;
";

fn scalar(resource: &Resource) -> &'static str {
    match resource.format().class() {
        TexelClass::Float => "f32",
        TexelClass::Sint => "i32",
        TexelClass::Uint => "u32",
    }
}

fn format_name(format: Format) -> String {
    let packing = format.packing();
    let suffix = format!("{:?}", packing.numeric).to_lowercase();
    match packing.bits[0] {
        10 => format!("rgb10a2{suffix}"),
        11 => "rg11b10ufloat".into(),
        bits => format!("{}{bits}{suffix}", &"rgba"[..format.components()]),
    }
}

fn declaration(resource: &Resource) -> String {
    let shape = ["", "1d", "", "2d", "2d_array", "3d", "cube", "cube_array"][resource.shape() as usize];
    let (ty, sampler) = match resource.usage {
        Usage::Storage => (format!("storage_{shape}<{}, read_write>", format_name(resource.format())), "sampler"),
        Usage::Atomic => (format!("storage_{shape}<{}, atomic>", format_name(resource.format())), "sampler"),
        Usage::Compared => (format!("depth_{shape}"), "sampler_comparison"),
        Usage::Sampled | Usage::Unnormalised => (format!("{shape}<{}>", scalar(resource)), "sampler"),
    };
    let (binding, next) = (resource.binding, resource.sampler_binding());
    format!(
        "@group(0) @binding({binding}) var t{binding}: texture_{ty};\n@group(0) @binding({next}) var s{binding}: {sampler};\n"
    )
}

/// Its operands are in `r`.
fn statement(operation: &Operation, resource: &Resource) -> String {
    let (shape, t, compares) = (resource.shape(), format!("t{}", resource.binding), resource.usage == Usage::Compared);
    let (axes, is_storage) = (if shape.is_cube() { 3 } else { shape.dimensions() }, resource.usage.is_storage());
    let (fields, layer) = (&"xyz"[..axes], |text| if shape.is_arrayed() { text } else { "" });
    let sampled = format!("{t}, s{}, r.position.{fields}{}", resource.binding, layer(", i32(round(r.position.w))"));
    let (texel, level) =
        (format!("{t}, r.texel.{fields}{}", layer(", r.texel.z")), if is_storage { "" } else { ", r.texel.w" });
    let offset = match operation.offset {
        Offset::Constant(offset) => format!(", vec{axes}({})", offset.map(|it| it.to_string())[..axes].join(", ")),
        _ => String::new(),
    };
    let value = format!("bitcast<vec4<{}>>(r.value)", scalar(resource));
    let keep = |result: &str| {
        let kept = [0, 1, 2, 3].map(|at| if operation.kept >> at & 1 == 1 { format!("v[{at}]") } else { "0".into() });
        format!("let v = bitcast<vec4u>({result}); results[at] = vec4({});", kept.join(", "))
    };
    let load = format!("textureLoad({texel}{level})");
    keep(&match operation.kind {
        Kind::Sample { .. } if compares => format!("vec4(textureSampleCompareLevel({sampled}, r.reference{offset}))"),
        Kind::Sample { lod: Lod::Zero, .. } => format!("textureSampleLevel({sampled}, 0{offset})"),
        Kind::Sample { lod: Lod::Given, .. } => format!("textureSampleLevel({sampled}, r.lod{offset})"),
        Kind::Sample { .. } => format!("textureSampleGrad({sampled}, r.dx.{fields}, r.dy.{fields}{offset})"),
        Kind::Gather { .. } if compares => format!("textureGatherCompare({sampled}, r.reference{offset})"),
        Kind::Gather { component } => format!("textureGather({component}, {sampled}{offset})"),
        Kind::Fetch | Kind::Load => load,
        Kind::Size => {
            let layers = if shape.is_arrayed() { format!("textureNumLayers({t})") } else { "0".into() };
            format!("vec4u(textureDimensions({t}{level}), {}{layers})", "0, ".repeat(3 - shape.dimensions()))
        }
        Kind::Levels => format!("vec4(textureNumLevels({t}))"),
        // naga clamps the coordinates of a load, which could then race with another lane's store.
        Kind::Store(Reader::Writer | Reader::Neighbour) => {
            let mut inside = format!("all(bitcast<vec4u>(r.texel).{fields} < textureDimensions({t}))");
            if shape == Shape::D2Array {
                inside += &format!(" && u32(r.texel.z) < textureNumLayers({t})");
            }
            return format!("textureStore({texel}, {value}); if {inside} {{ {} }}", keep(&load));
        }
        Kind::Store(Reader::Nobody) => return format!("textureStore({texel}, {value});"),
        Kind::Atomic { name, .. } => return format!("textureAtomic{name}({texel}, {value}.x);"),
        Kind::QueryLod | Kind::Derivative(_) | Kind::Lane => unreachable!("WGSL has no derivatives in compute shaders"),
    })
}

pub fn source(kernel: &Kernel) -> String {
    let ([x, y, z], lanes) = (kernel.size, kernel.lanes());
    let mut text: String = [GLOBALS.to_owned()].into_iter().chain(kernel.resources.iter().map(declaration)).collect();
    text += &format!(
        "@compute @workgroup_size({x}, {y}, {z})
        fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) index: u32) {{
        let slot = group.x * {lanes} + index; let k = 0u;\n"
    );
    for (flow, numbers) in &kernel.blocks {
        text += &match flow {
            Flow::Straight => "{\n".into(),
            Flow::Branch(bits) => format!("if (({bits}u >> (slot % 32)) & 1) != 0 {{\n"),
            Flow::Loop(bits) => {
                format!("for (var k = 0u; k < min(({bits}u >> (slot % 31)) & 3, {ITERATIONS}); k++) {{\n")
            }
        };
        for number in numbers.clone() {
            let (operation, first) = (&kernel.operations[number], kernel.first_row(number));
            let row = if operation.is_uniform { first.to_string() } else { "at".into() };
            let statement = statement(operation, &kernel.resources[operation.resource]);
            text += &format!(
                "    {{ let at = {first} + k * {} + slot; let r = rows[{row}]; {statement} }}\n",
                GROUPS * lanes
            );
        }
        text += "}\n";
    }
    text + "}\n"
}
