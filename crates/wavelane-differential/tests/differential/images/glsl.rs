//! Writes a kernel in GLSL.

use wavelane::{Format, Shape, TexelClass};
use wavelane_image::Numeric;

use super::kernel::{Flow, Kernel, Quads};
use super::operation::{Index, Kind, Lod, Offset, Operation, Reader};
use super::resource::{Resource, Usage};
use super::{GROUPS, ITERATIONS};

const TEMPLATE: &str = include_str!("../../../kernels/images.comp");
const ATOMIC_SCOPE: &str = "gl_ScopeDevice, gl_StorageSemanticsNone, gl_SemanticsRelaxed";

fn prefix(resource: &Resource) -> &'static str {
    match resource.format().class() {
        TexelClass::Float => "",
        TexelClass::Sint => "i",
        TexelClass::Uint => "u",
    }
}

/// `noun` is `sampler`, `texture` or `image`.
fn type_name(resource: &Resource, noun: &str) -> String {
    let shape = ["Buffer", "1D", "1DArray", "2D", "2DArray", "3D", "Cube", "CubeArray"][resource.shape() as usize];
    let shadow = if resource.usage == Usage::Compared && noun == "sampler" { "Shadow" } else { "" };
    format!("{}{noun}{shape}{shadow}", prefix(resource))
}

fn qualifier(format: Format) -> String {
    let packing = format.packing();
    let suffix = match packing.numeric {
        Numeric::Snorm => "_snorm",
        Numeric::Uint => "ui",
        Numeric::Sint => "i",
        Numeric::Float => "f",
        _ => "",
    };
    match packing.bits[0] {
        10 => format!("rgb10_a2{suffix}"),
        11 => "r11f_g11f_b10f".into(),
        bits => format!("{}{bits}{suffix}", &"rgba"[..format.components()]),
    }
}

fn declaration(resource: &Resource) -> String {
    let length = |count: usize| match count {
        1 => String::new(),
        _ if resource.is_open => "[]".into(),
        _ => format!("[{count}]"),
    };
    let (binding, array) = (resource.binding, length(resource.elements.len()));
    let (format, noun) = match resource.usage {
        Usage::Storage if resource.is_open => (String::new(), "image"),
        Usage::Storage | Usage::Atomic => (format!(", {}", qualifier(resource.format())), "image"),
        _ => (String::new(), if resource.is_combined { "sampler" } else { "texture" }),
    };
    let coherent = if resource.usage.is_storage() { "coherent " } else { "" };
    let mut text = format!(
        "layout(binding = {binding}{format}) uniform {coherent}{} t{binding}{array};\n",
        type_name(resource, noun)
    );
    if !resource.is_combined && !resource.samplers.is_empty() {
        let (shadow, array) =
            (if resource.usage == Usage::Compared { "Shadow" } else { "" }, length(resource.samplers.len()));
        text +=
            &format!("layout(binding = {}) uniform sampler{shadow} s{binding}{array};\n", resource.sampler_binding());
    }
    text
}

/// A vector of some scalars, or the only one.
fn vector(prefix: &str, parts: &[String]) -> String {
    if let [only] = parts { only.clone() } else { format!("{prefix}vec{}({})", parts.len(), parts.join(", ")) }
}

/// Spells one operation. Its operands are in `R`.
struct Speller<'a> {
    operation: &'a Operation,
    resource: &'a Resource,
    shape: Shape,
}

impl Speller<'_> {
    fn image(&self) -> String {
        let (Operation { image, sampler, .. }, resource) = (*self.operation, self.resource);
        let element = |name: &str, index, count: usize, field: &str| match index {
            _ if count == 1 => format!("{name}{}", resource.binding),
            Index::Constant(element) => format!("{name}{}[{element}]", resource.binding),
            Index::Workgroup => format!("{name}{}[gl_WorkGroupID.x % {count}]", resource.binding),
            Index::Iteration => format!("{name}{}[k % {count}]", resource.binding),
            Index::Divergent => format!("{name}{}[MARK(R.{field})]", resource.binding),
        };
        let texture = element("t", image, resource.elements.len(), "image");
        if resource.is_combined || resource.samplers.is_empty() {
            return texture;
        }
        let both = format!(
            "{}({texture}, {})",
            type_name(resource, "sampler"),
            element("s", sampler, resource.samplers.len(), "state")
        );
        if [image, sampler].contains(&Index::Divergent) { format!("MARK({both})") } else { both }
    }

    fn axes(&self) -> usize {
        if self.shape.is_cube() { 3 } else { self.shape.dimensions() }
    }

    fn position(&self, has_layer: bool) -> Vec<String> {
        let fields = "xyz".chars().take(self.axes()).chain((has_layer && self.shape.is_arrayed()).then_some('w'));
        fields.map(|field| format!("R.position.{field}")).collect()
    }

    fn texel(&self) -> String {
        format!(
            "R.texel.{}",
            &"xyz"[..self.shape.dimensions() + usize::from(self.shape.is_arrayed() || self.shape.is_cube())]
        )
    }

    /// The end of a function's name, and the argument.
    fn offset(&self) -> (&'static str, Option<String>) {
        let constant = |offset: &[i32]| vector("i", &offset.iter().map(i32::to_string).collect::<Vec<_>>());
        match self.operation.offset {
            Offset::None => ("", None),
            Offset::Constant(offset) => ("Offset", Some(constant(&offset[..self.axes()]))),
            Offset::Varying => ("Offset", Some("R.offset".into())),
            Offset::Four(all) => ("Offsets", Some(format!("ivec2[]({})", all.map(|it| constant(&it)).join(", ")))),
        }
    }

    /// The function and the arguments after the image.
    fn sample(&self, lod: Lod, projects: bool, has_min_lod: bool) -> (String, Vec<String>) {
        let (mut parts, (suffix, offset)) = (self.position(true), self.offset());
        if self.resource.usage == Usage::Compared {
            parts.extend((parts.len() == 1).then(|| "0.0".into()));
            parts.push("R.reference".into());
        }
        parts.extend(projects.then(|| "R.divisor".into()));
        let mut arguments: Vec<_> = parts.chunks(4).map(|parts| vector("", parts)).collect();
        let (middle, operands) = match lod {
            Lod::Zero => ("Lod", vec!["0.0".into()]),
            Lod::Given => ("Lod", vec!["R.lod".into()]),
            Lod::Gradients => ("Grad", ["dx", "dy"].map(|it| format!("R.{it}.{}", &"xyz"[..self.axes()])).into()),
            Lod::Implicit | Lod::Biased => ("", Vec::new()),
        };
        arguments.extend(operands.into_iter().chain(offset));
        arguments.extend(
            has_min_lod.then(|| "R.min_lod".into()).into_iter().chain((lod == Lod::Biased).then(|| "R.lod".into())),
        );
        let (start, end) = (if projects { "Proj" } else { "" }, if has_min_lod { "ClampARB" } else { "" });
        (format!("texture{start}{middle}{suffix}{end}"), arguments)
    }

    fn value(&self) -> String {
        match self.resource.format().class() {
            TexelClass::Float => "uintBitsToFloat(R.value)".into(),
            _ => format!("{}vec4(R.value)", prefix(self.resource)),
        }
    }

    /// The call that does an operation of this kind on `image`.
    fn call(&self, kind: Kind, image: &str) -> String {
        let (is_storage, (suffix, offset)) = (self.resource.usage.is_storage(), self.offset());
        let has_level = self.operation.has_level || !is_storage && self.shape != Shape::Buffer;
        let (level, amd) = (has_level.then(|| "R.texel.w".to_owned()), if has_level { "LodAMD" } else { "" });
        let (function, arguments): (String, Vec<String>) = match kind {
            Kind::Sample { lod, projects, has_min_lod } => self.sample(lod, projects, has_min_lod),
            Kind::Gather { component } => {
                let compares = self.resource.usage == Usage::Compared;
                let [reference, component] =
                    [compares.then(|| "R.reference".into()), (!compares).then(|| component.to_string())];
                let arguments = [Some(vector("", &self.position(true))), reference, offset, component];
                (format!("textureGather{suffix}"), arguments.into_iter().flatten().collect())
            }
            Kind::Fetch => {
                (format!("texelFetch{suffix}"), [self.texel()].into_iter().chain(level).chain(offset).collect())
            }
            Kind::Size => (if is_storage { "imageSize" } else { "textureSize" }.into(), level.into_iter().collect()),
            Kind::Levels => ("textureQueryLevels".into(), Vec::new()),
            Kind::QueryLod => ("textureQueryLod".into(), vec![vector("", &self.position(false))]),
            Kind::Load => (format!("imageLoad{amd}"), [self.texel()].into_iter().chain(level).collect()),
            Kind::Store(_) => {
                (format!("imageStore{amd}"), [self.texel()].into_iter().chain(level).chain([self.value()]).collect())
            }
            Kind::Atomic { name, .. } => {
                let [new, expected] = ["x", "y"].map(|field| format!("{}.{field}", self.value()));
                let rest = match name {
                    "Load" => ATOMIC_SCOPE.into(),
                    "Store" => format!("{new}, {ATOMIC_SCOPE}"),
                    "CompSwap" => format!("{expected}, {new}"),
                    _ => new,
                };
                (format!("imageAtomic{name}"), vec![self.texel(), rest])
            }
            Kind::Derivative(name) => return format!("{name}(R.position)"),
            Kind::Lane => return "gl_SubgroupID * gl_SubgroupSize + gl_SubgroupInvocationID".into(),
        };
        format!("{function}({})", [vec![image.to_owned()], arguments].concat().join(", "))
    }

    fn keep(&self, result: &str) -> String {
        let bits = if self.operation.gives_floats(self.resource) { "floatBitsToUint" } else { "" };
        let kept =
            [0, 1, 2, 3].map(|at| if self.operation.kept >> at & 1 == 1 { format!("v[{at}]") } else { "0".into() });
        format!("uvec4 v = four({bits}({result})); results[at] = uvec4({});", kept.join(", "))
    }

    fn statement(&self, image: &str) -> String {
        let call = self.call(self.operation.kind, image);
        match self.operation.kind {
            Kind::Store(Reader::Writer) => format!("{call}; {}", self.keep(&self.call(Kind::Load, image))),
            Kind::Store(_) | Kind::Atomic { contends: true, .. } | Kind::Atomic { name: "Store", .. } => call + ";",
            _ => self.keep(&call),
        }
    }
}

/// `is_marked` says whether divergent indices have `nonuniformEXT`.
pub fn source(kernel: &Kernel, is_marked: bool) -> String {
    let ([x, y, z], lanes) = (kernel.size, kernel.lanes());
    let mut globals = format!("#define MARK(x) {}(x)\n", if is_marked { "nonuniformEXT" } else { "" });
    globals += &format!("layout(local_size_x = {x}, local_size_y = {y}, local_size_z = {z}) in;\n");
    globals += match kernel.quads {
        Quads::None => "",
        Quads::Squares => "layout(derivative_group_quadsNV) in;\n#define SQUARES\n",
        Quads::Rows => "layout(derivative_group_linearNV) in;\n",
    };
    globals.extend(kernel.resources.iter().map(declaration));
    let (mut body, mut end) = (String::new(), String::new());
    for (flow, numbers) in &kernel.blocks {
        let unit =
            if kernel.operations[numbers.clone()].iter().any(|it| it.kind.needs_quads()) { "slot / 4" } else { "slot" };
        body += &match flow {
            Flow::Straight => "{\n".into(),
            Flow::Branch(bits) => format!("if (({bits}u >> {unit} % 32 & 1) != 0) {{\n"),
            Flow::Loop(bits) => {
                format!("for (uint k = 0; k < min({bits}u >> {unit} % 31 & 3, {ITERATIONS}); k++) {{\n")
            }
        };
        for number in numbers.clone() {
            let operation = &kernel.operations[number];
            let (resource, first) = (&kernel.resources[operation.resource], kernel.first_row(number));
            let speller = Speller { operation, resource, shape: resource.shape() };
            let at = format!("uint at = {first} + k * {} + slot", GROUPS * lanes);
            let row = if operation.is_uniform { first.to_string() } else { "at".into() };
            let mut statement = speller.statement(&speller.image());
            if operation.is_called {
                let parameter = type_name(resource, "sampler");
                globals +=
                    &format!("void f{number}({parameter} t, uint at, uint row) {{ {} }}\n", speller.statement("t"));
                statement = format!("f{number}({}, at, row);", speller.image());
            }
            body += &format!("    {{ {at}, row = {row}; {statement} }}\n");
            if operation.kind == Kind::Store(Reader::Neighbour) {
                let load = speller.keep(&speller.call(Kind::Load, &speller.image()));
                let row = format!("{first} + gl_WorkGroupID.x * {lanes} + (slot + 33) % {lanes}");
                end += &format!("memoryBarrierImage();\nbarrier();\n{{ {at}, row = {row}; {load} }}\n");
            }
        }
        body += "}\n";
    }
    TEMPLATE.replace("// GLOBALS", &globals).replace("// BODY", &(body + &end))
}
