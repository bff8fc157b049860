//! A kernel for each shape and kind of image, with the operations that GLSL has for it.

use std::fmt;

use wavelane::Shape;

/// The bindings. The input has a texel for each lane in each row of [`OPERANDS`], and the output for each expression.
pub const SAMPLERS: u32 = 0;
pub const INPUT: u32 = 1;
pub const OUTPUT: u32 = 2;
pub const SUBJECT: u32 = 3;

/// A point with its layer in `w`, another that is affine across each quad, the gradients, `more` (a level, a bias, a
/// reference and a least level), and the texel's integer coordinates with a level in `w`.
pub const OPERANDS: [&str; 6] = ["point", "quad", "dx", "dy", "more", "texel"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Colour,
    Depth,
    DepthGathers,
    Storage,
    SignedAtomics,
    UnsignedAtomics,
}

impl Kind {
    pub const ALL: [Self; 6] =
        [Self::Colour, Self::Depth, Self::DepthGathers, Self::Storage, Self::SignedAtomics, Self::UnsignedAtomics];

    pub fn is_storage(self) -> bool {
        self != Self::Colour && !self.compares()
    }

    fn compares(self) -> bool {
        matches!(self, Self::Depth | Self::DepthGathers)
    }

    pub fn suits(self, shape: Shape) -> bool {
        match self {
            Self::Colour | Self::Storage | Self::SignedAtomics => true,
            Self::Depth => !matches!(shape, Shape::Buffer | Shape::D3),
            Self::DepthGathers => shape.dimensions() == 2,
            Self::UnsignedAtomics => matches!(shape, Shape::Buffer | Shape::D2),
        }
    }
}

pub struct Kernel {
    pub shape: Shape,
    pub kind: Kind,
    /// The workgroup is one wave.
    pub wave: u32,
}

impl fmt::Display for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}-{:?}-wave{}", self.kind, self.shape, self.wave)
    }
}

impl Kernel {
    /// The end of its types' names, and the components of its gradients, of a point and of a texel.
    fn spelling(&self) -> [&'static str; 4] {
        match self.shape {
            Shape::Buffer => ["Buffer", "x", "x", "x"],
            Shape::D1 => ["1D", "x", "x", "x"],
            Shape::D1Array => ["1DArray", "x", "xw", "xz"],
            Shape::D2 => ["2D", "xy", "xy", "xy"],
            Shape::D2Array => ["2DArray", "xy", "xyw", "xyz"],
            Shape::D3 => ["3D", "xyz", "xyz", "xyz"],
            Shape::Cube => ["Cube", "xyz", "xyz", "xyz"],
            Shape::CubeArray => ["CubeArray", "xyz", "xyzw", "xyz"],
        }
    }

    pub fn source(&self) -> String {
        let ([suffix, ..], wave) = (self.spelling(), self.wave);
        let (format, ty) = match self.kind {
            Kind::Colour | Kind::Depth | Kind::DepthGathers => ("", "texture"),
            Kind::Storage => (", rgba8", "image"),
            Kind::SignedAtomics => (", r32i", "iimage"),
            Kind::UnsignedAtomics => (", r32ui", "uimage"),
        };
        let load = |(row, name)| format!("vec4 {name} = imageLoad(operands, ivec2(lane, {row}));\n");
        let store = |(row, expression)| format!("imageStore(results, ivec2(lane, {row}), wide({expression}));\n");
        let loads: String = OPERANDS.into_iter().enumerate().map(load).collect();
        let stores: String = self.expressions().into_iter().enumerate().map(store).collect();
        format!(
            "#version 460
            #extension GL_ARB_sparse_texture_clamp : require
            #extension GL_EXT_samplerless_texture_functions : require
            #extension GL_EXT_texture_shadow_lod : require
            #extension GL_NV_compute_shader_derivatives : require
            layout(local_size_x = {wave}, derivative_group_linearNV) in;
            layout(binding = {INPUT}, rgba32f) uniform image2D operands;
            layout(binding = {OUTPUT}, rgba32f) uniform image2D results;
            layout(binding = {SAMPLERS}) uniform sampler samplers[2];
            layout(binding = {SUBJECT}{format}) uniform {ty}{suffix} subject;
            vec4 wide(float it) {{ return vec4(it); }}
            vec4 wide(vec2 it) {{ return it.xyxy; }}
            vec4 wide(vec3 it) {{ return it.xyzx; }}
            vec4 wide(vec4 it) {{ return it; }}
            void main() {{
                int lane = int(gl_LocalInvocationIndex);
                {loads}
                ivec4 at = ivec4(texel);
                {stores}
            }}"
        )
    }

    pub fn expressions(&self) -> Vec<String> {
        let texel = format!("at.{}", self.spelling()[3]);
        match self.kind {
            Kind::Colour if self.shape == Shape::Buffer => {
                ["texelFetch(subject, at.x)", "texelFetch(subject, at.x / 2).y", "textureSize(subject)"]
                    .map(Into::into)
                    .into()
            }
            Kind::Colour => [self.samples(), self.gathers(), self.fetches_and_queries()].concat(),
            Kind::Depth => self.samples(),
            Kind::DepthGathers => self.gathers(),
            Kind::Storage => {
                // ACO leaves out the components that the hardware fills in: zeros, or on RDNA4 copies of the first.
                let colours = ["vec4(more.z, 0, more.w, 0)", "more.zzwz", "vec4(more.zw, 0, 0)", "more.zwzz", "more"];
                let stored =
                    colours.map(|it| format!("(imageStore(subject, {texel}, {it}), imageLoad(subject, {texel}))"));
                [&[format!("imageLoad(subject, {texel}).yw"), "imageSize(subject)".into()], &stored[..]].concat()
            }
            Kind::SignedAtomics | Kind::UnsignedAtomics => {
                let ty = if self.kind == Kind::SignedAtomics { "int" } else { "uint" };
                let atomic =
                    |name: &str, operands: String| format!("int(imageAtomic{name}(subject, {texel}, {operands}))");
                let value = |from: &str| format!("{ty}(int({from} * 4000))");
                let names = ["Exchange", "Min", "Add", "Max", "Xor", "And", "Or", "Exchange"];
                let sources = ["dx.x", "dy.x", "dx.y", "dy.y", "dx.z", "dy.z", "point.y", "dx.x"];
                let mut all: Vec<_> =
                    names.into_iter().zip(sources).map(|(name, from)| atomic(name, value(from))).collect();
                all.push(atomic("CompSwap", format!("{} + {ty}(lane & 1), {}", value("dx.x"), value("point.x"))));
                all.push(format!("({}, lane)", atomic("Add", value("dy.x"))));
                all
            }
        }
    }

    fn sampler(&self) -> String {
        format!(
            "sampler{}{}(subject, samplers[1])",
            self.spelling()[0],
            if self.kind.compares() { "Shadow" } else { "" }
        )
    }

    /// The coordinates of `point` or `quad`, with the reference if it compares.
    fn place(&self, name: &str) -> String {
        let point = format!("{name}.{}", self.spelling()[2]);
        match self.shape {
            _ if !self.kind.compares() => point,
            Shape::D1 => format!("vec3({point}, 0, more.z)"),
            Shape::D1Array | Shape::D2 => format!("vec3({point}, more.z)"),
            Shape::CubeArray => format!("{point}, more.z"),
            _ => format!("vec4({point}, more.z)"),
        }
    }

    fn offset(&self) -> String {
        format!("ivec3(3, -2, 1).{}", self.spelling()[1])
    }

    fn samples(&self) -> Vec<String> {
        let (axes, sampler) = (self.spelling()[1], self.sampler());
        let gradients = format!(", dx.{axes}, dy.{axes}");
        // The part of the name before `Offset`, the point, and the operands before and after the offset.
        let forms = [
            ("", "quad", "", ""),
            ("", "quad", "", ", more.y"),
            ("Lod", "point", ", more.x", ""),
            ("Lod", "point", ", 0.0", ""),
            ("Grad", "point", &gradients, ""),
        ];
        let mut all = Vec::new();
        for (name, point, before, after) in forms {
            for (has_offset, has_clamp) in [(false, false), (true, false), (false, true), (true, true)] {
                let lacks_form = match (self.kind, self.shape) {
                    (Kind::Depth, Shape::CubeArray) => name == "Grad" || has_clamp && !after.is_empty(),
                    (Kind::Depth, Shape::D2Array) => has_clamp && !after.is_empty(),
                    _ => false,
                };
                if lacks_form || has_offset && self.shape.is_cube() || has_clamp && name == "Lod" {
                    continue;
                }
                let (with_offset, offset) =
                    if has_offset { ("Offset", format!(", {}", self.offset())) } else { Default::default() };
                let (with_clamp, clamp) = if has_clamp { ("ClampARB", ", more.w") } else { Default::default() };
                let place = self.place(point);
                all.push(format!(
                    "texture{name}{with_offset}{with_clamp}({sampler}, {place}{before}{offset}{clamp}{after})"
                ));
            }
        }
        all
    }

    fn gathers(&self) -> Vec<String> {
        let start = format!("{}, point.{}", self.sampler(), self.spelling()[2]);
        let (reference, components): (_, &[&str]) =
            if self.kind.compares() { (", more.z", &[""]) } else { ("", &["", ", 1", ", 3"]) };
        let mut all = Vec::new();
        for component in components.iter().filter(|_| self.shape.dimensions() == 2) {
            all.push(format!("textureGather({start}{reference}{component})"));
            for offset in [self.offset(), "at.xy - 9".into()].into_iter().filter(|_| !self.shape.is_cube()) {
                all.push(format!("textureGatherOffset({start}{reference}, {offset}{component})"));
            }
        }
        all
    }

    fn fetches_and_queries(&self) -> Vec<String> {
        let ([_, axes, _, texel], sampler) = (self.spelling(), self.sampler());
        let mut all = vec![
            format!("textureQueryLod({sampler}, quad.{axes})"),
            format!("textureLod({sampler}, {}, more.x).yw", self.place("point")),
            "textureSize(subject, at.w)".into(),
            "textureQueryLevels(subject)".into(),
        ];
        if !self.shape.is_cube() {
            let shrunk = if self.shape == Shape::D3 { "at >> at.w" } else { "ivec3(at.xy >> at.w, at.z)" };
            all.push(format!("texelFetch(subject, at.{texel}, 0)"));
            all.push(format!("texelFetch(subject, ({shrunk}).{texel}, at.w)"));
            all.push(format!("texelFetchOffset(subject, at.{texel}, 0, {})", self.offset()));
        }
        all
    }
}
