//! MLIR's types. Unlike SPIR-V's, two that are spelled alike are the same.

mod structs;

use std::collections::{HashMap, HashSet};
use std::fmt::Write;

use spirv::{Capability, Decoration, Dim, ImageFormat, Op, StorageClass};
use wavelane_spirv::raw::Inst;
use wavelane_spirv::resolved::{self, Elements, FloatFormat, Scalar, TypeId};
use wavelane_spirv::{Id, Module, Resolved};

pub use self::structs::marks_block;
use crate::syntax::list;
use crate::{Result, decorations, dialect, lacks};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Type(usize);

#[derive(Clone, PartialEq)]
pub enum Kind {
    Void,
    Bool,
    Int {
        width: u32,
        is_signed: bool,
    },
    Float(FloatFormat),
    Vector {
        element: Type,
        length: u32,
    },
    /// An array of known length, or a matrix as its columns.
    Array {
        element: Type,
        length: u64,
    },
    Struct {
        members: Vec<Type>,
        /// One for each member, or none.
        offsets: Vec<u32>,
        is_block: bool,
    },
    Pointer {
        pointee: Type,
        class: StorageClass,
    },
    RuntimeArray {
        element: Type,
    },
    /// An image, with or without a sampler.
    Image {
        is_arrayed: bool,
    },
}

impl Kind {
    /// The types of the values that lie inside one of this kind.
    pub fn parts(&self) -> &[Type] {
        match self {
            Self::Vector { element, .. } | Self::Array { element, .. } | Self::RuntimeArray { element } => {
                std::slice::from_ref(element)
            }
            Self::Struct { members, .. } => members,
            Self::Void | Self::Bool | Self::Int { .. } | Self::Float(_) => &[],
            Self::Pointer { .. } | Self::Image { .. } => &[],
        }
    }
}

struct Entry {
    text: String,
    kind: Kind,
    has_layout: bool,
    is_storage_only: bool,
}

pub struct Types<'m> {
    module: &'m Module,
    resolved: &'m Resolved<'m>,
    /// The declared capabilities.
    capabilities: HashSet<Capability>,
    entries: Vec<Entry>,
    by_spelling: HashMap<String, Type>,
    by_id: HashMap<Id, Type>,
    /// The structs that are a `BufferBlock`, and the arrays of them, of any depth.
    buffer_blocks: HashSet<Id>,
    /// The definitions of the names that stand for long types.
    pub aliases: String,
    /// Whether a `BufferBlock`, which MLIR cannot serialise, has become a `Block` in the StorageBuffer class.
    pub moved_buffer_block: bool,
}

pub const SPECIALISE: &str = "give its specialisation constants other values";

impl<'m> Types<'m> {
    pub fn new(resolved: &'m Resolved<'m>) -> Self {
        let (module, (entries, by_spelling, by_id, buffer_blocks, aliases)) = (resolved.module(), Default::default());
        let capabilities = module.capabilities().collect();
        Self {
            module,
            resolved,
            capabilities,
            entries,
            by_spelling,
            by_id,
            buffer_blocks,
            aliases,
            moved_buffer_block: false,
        }
    }

    pub fn text(&self, ty: Type) -> &str {
        &self.entries[ty.0].text
    }

    pub fn kind(&self, ty: Type) -> &Kind {
        &self.entries[ty.0].kind
    }

    /// Whether `ty` or a part of it has offsets or a stride.
    pub fn has_layout(&self, ty: Type) -> bool {
        self.entries[ty.0].has_layout
    }

    /// Whether `ty` holds 8-bit or 16-bit numbers that the module's capabilities only let it load, store and convert.
    pub fn is_storage_only(&self, ty: Type) -> bool {
        self.entries[ty.0].is_storage_only
    }

    pub fn has_capability(&self, capability: Capability) -> bool {
        let implied_by = match capability {
            Capability::Int64 => Capability::Int64Atomics,
            Capability::Int8 => Capability::DotProductInput4x8Bit,
            _ => capability,
        };
        self.capabilities.contains(&capability) || self.capabilities.contains(&implied_by)
    }

    pub fn list(&self, types: impl IntoIterator<Item = Type>) -> String {
        list(types.into_iter().map(|ty| self.text(ty)))
    }

    pub fn void(&mut self) -> Type {
        self.intern("()".into(), Kind::Void, None)
    }

    pub fn bool(&mut self) -> Type {
        self.intern("i1".into(), Kind::Bool, None)
    }

    pub fn int(&mut self, width: u32, is_signed: bool) -> Type {
        self.intern(format!("{}{width}", if is_signed { "si" } else { "i" }), Kind::Int { width, is_signed }, None)
    }

    pub fn vector(&mut self, element: Type, length: u32) -> Type {
        self.intern(format!("vector<{length}x{}>", self.text(element)), Kind::Vector { element, length }, None)
    }

    /// The type of a comparison of two of `ty`.
    pub fn booleans_like(&mut self, ty: Type) -> Type {
        let bool = self.bool();
        if let Kind::Vector { length, .. } = *self.kind(ty) { self.vector(bool, length) } else { bool }
    }

    /// An integer or a vector of them without its sign, and any other type as it is.
    pub fn signless(&mut self, ty: Type) -> Type {
        let Some((width, length)) = self.integer_shape(ty) else { return ty };
        let element = self.int(width, false);
        if length == 1 { element } else { self.vector(element, length) }
    }

    pub fn pointer(&mut self, pointee: Type, class: StorageClass) -> Type {
        let alias = matches!(self.kind(pointee), Kind::Pointer { .. }).then_some("pointer");
        self.intern(format!("!spirv.ptr<{}, {class:?}>", self.text(pointee)), Kind::Pointer { pointee, class }, alias)
    }

    /// The width and count of an integer or of a vector of them.
    pub fn integer_shape(&self, ty: Type) -> Option<(u32, u32)> {
        let (element, length) = match *self.kind(ty) {
            Kind::Vector { element, length } => (element, length),
            _ => (ty, 1),
        };
        if let Kind::Int { width, .. } = *self.kind(element) { Some((width, length)) } else { None }
    }

    /// The length of a vector, and 1 for anything else.
    pub fn components(&self, ty: Type) -> u32 {
        if let Kind::Vector { length, .. } = *self.kind(ty) { length } else { 1 }
    }

    /// The size of a number or of a vector of them, and 0 for anything else.
    pub fn bits(&self, ty: Type) -> u32 {
        match *self.kind(ty) {
            Kind::Int { width, .. } => width,
            Kind::Float(format) => format.bits(),
            Kind::Vector { element, length } => self.bits(element) * length,
            _ => 0,
        }
    }

    pub fn is_physical_pointer(&self, ty: Type) -> bool {
        matches!(self.kind(ty), Kind::Pointer { class: StorageClass::PhysicalStorageBuffer, .. })
    }

    /// Translates the type `id`, after the types in it.
    pub fn of(&mut self, id: Id) -> Result<Type> {
        if let Some(&ty) = self.by_id.get(&id) {
            return Ok(ty);
        }
        let (mut pending, mut open) = (vec![(id, false)], HashSet::new());
        while let Some((id, has_parts)) = pending.pop() {
            let inst = self.module.def(id)?;
            if has_parts {
                let ty = self.translate(inst)?;
                self.by_id.insert(id, ty);
                let is_array = inst.is(Op::TypeArray) || inst.is(Op::TypeRuntimeArray);
                if self.module.has_decoration(id, Decoration::BufferBlock)
                    || is_array && self.buffer_blocks.contains(&inst.operand(0)?)
                {
                    self.buffer_blocks.insert(id);
                }
            } else if !self.by_id.contains_key(&id) {
                if !open.insert(id) {
                    return lacks(format_args!("form that Wavelane writes for the recursive type %{id}"));
                }
                pending.push((id, true));
                pending.extend(parts(inst).iter().map(|&part| (part, false)));
            }
        }
        Ok(self.by_id[&id])
    }

    fn translate(&mut self, inst: Inst<'m>) -> Result<Type> {
        let parts: Vec<_> = parts(inst).iter().map(|part| self.by_id[part]).collect();
        if let Some(&part) = parts.iter().find(|&&part| *self.kind(part) == Kind::Void || self.components(part) > 4) {
            let part = if *self.kind(part) == Kind::Void { "void" } else { self.text(part) };
            return lacks(format_args!("{} of {part}", inst.name()));
        }
        if !inst.is(Op::TypeStruct) {
            decorations::check(self.module, inst, &[Decoration::ArrayStride])?;
        }
        // Only the layout that the module states is written, as a type in a local variable may have none.
        let stride = self.module.decoration(inst.id(), Decoration::ArrayStride);
        if stride == Some(0) {
            return lacks("ArrayStride of 0");
        }
        let stride = stride.map(|stride| format!(", stride={stride}")).unwrap_or_default();
        let declared = self.resolved.type_id(inst.id())?;
        let (text, kind, alias) = match (self.resolved[declared].kind, &parts[..]) {
            (resolved::Kind::Void, _) => return Ok(self.void()),
            (resolved::Kind::Scalar(scalar), _) if let Some(ty) = self.scalar(scalar) => return Ok(ty),
            (resolved::Kind::Vector(Elements { length: length @ (2..=4 | 8 | 16), .. }), &[element])
                if self.is_scalar(element) =>
            {
                return Ok(self.vector(element, length));
            }
            (resolved::Kind::Matrix(Elements { length: length @ 2..=4, .. }), &[element]) => {
                let text = format!("!spirv.matrix<{length} x {}>", self.text(element));
                (text, Kind::Array { element, length: length.into() }, "matrix")
            }
            (resolved::Kind::Array(_), &[element]) => match self.length(declared)? {
                Some(length) => {
                    let text = format!("!spirv.array<{length} x {}{stride}>", self.text(element));
                    (text, Kind::Array { element, length }, "array")
                }
                None => {
                    (format!("!spirv.rtarray<{}{stride}>", self.text(element)), Kind::RuntimeArray { element }, "array")
                }
            },
            (resolved::Kind::Struct { .. }, _) => {
                let (text, kind) = self.translate_struct(inst, parts)?;
                (text, kind, "struct")
            }
            // Its stride matters only to pointer arithmetic, which is written without it.
            (resolved::Kind::Pointer { pointee: Some(pointee_id), .. }, &[pointee]) => {
                let is_buffer = self.buffer_blocks.contains(&pointee_id);
                self.moved_buffer_block |= is_buffer;
                let class = dialect::storage_class(inst.enumerant(0, StorageClass::from_u32)?)?;
                let is_moved = is_buffer && class == StorageClass::Uniform;
                return Ok(self.pointer(pointee, if is_moved { StorageClass::StorageBuffer } else { class }));
            }
            _ => {
                let (text, kind) = self.translate_image(inst, &parts)?;
                (text, kind, "image")
            }
        };
        let ty = self.intern(text, kind, Some(alias));
        self.entries[ty.0].has_layout |= !stride.is_empty() && !self.entries[ty.0].kind.parts().is_empty();
        Ok(ty)
    }

    fn scalar(&mut self, scalar: Scalar) -> Option<Type> {
        let format = match scalar {
            Scalar::Bool => return Some(self.bool()),
            Scalar::Int { bits: bits @ (8 | 16 | 32 | 64), signed } => return Some(self.int(bits.into(), signed)),
            Scalar::Int { .. } => return None,
            Scalar::Float(format) => format,
        };
        let name = match format {
            FloatFormat::F16 => "f16",
            FloatFormat::F32 => "f32",
            FloatFormat::F64 => "f64",
            FloatFormat::BFloat16 => "bf16",
            FloatFormat::Float8E4M3 | FloatFormat::Float8E5M2 => return None,
        };
        Some(self.intern(name.into(), Kind::Float(format), None))
    }

    /// The length of an array, or `None` for a runtime array.
    fn length(&self, array: TypeId) -> Result<Option<u64>> {
        let Some(constant) = self.resolved.length_constant(array) else { return Ok(None) };
        match (self.resolved.integer(constant)?.defined(), self.resolved.part_count(array)) {
            (None, _) => lacks(format_args!("array of an undefined length; {SPECIALISE}")),
            (Some(stated), 0) => lacks(format_args!("array of {stated} elements")),
            (Some(_), length) => Ok(Some(length.into())),
        }
    }

    /// Any other type that is left over is refused.
    fn translate_image(&self, inst: Inst<'m>, parts: &[Type]) -> Result<(String, Kind)> {
        Ok(match (self.module.known_op(inst)?, inst.operands(), parts) {
            // An eighth operand would be an access qualifier.
            (Op::TypeImage, &[_, _, _, arrayed, _, _, _], &[texel]) => {
                (self.image_text(inst, texel)?, Kind::Image { is_arrayed: arrayed != 0 })
            }
            (Op::TypeSampledImage, &[image_id], &[image]) => {
                let dim = self.module.def(image_id)?.enumerant(1, Dim::from_u32)?;
                if matches!(dim, Dim::DimBuffer | Dim::DimSubpassData) {
                    return lacks(format_args!("sampled image of {dim:?}"));
                }
                (format!("!spirv.sampled_image<{}>", self.text(image)), self.kind(image).clone())
            }
            _ => return lacks(format_args!("type like `{}`", self.module.disassemble(inst))),
        })
    }

    pub fn is_scalar(&self, ty: Type) -> bool {
        matches!(self.kind(ty), Kind::Bool | Kind::Int { .. } | Kind::Float(_))
    }

    fn image_text(&self, inst: Inst<'m>, texel: Type) -> Result<String> {
        let choice = |index: usize, names: &[&'static str]| {
            names.get(inst.operand(index)? as usize).copied().ok_or_else(|| inst.error("has an operand out of range"))
        };
        let dim = inst.enumerant(1, Dim::from_u32)?;
        let Ok(dim) = choice(1, &["Dim1D", "Dim2D", "Dim3D", "Cube", "Rect", "Buffer", "SubpassData"]) else {
            return lacks(format_args!("image of {dim:?}"));
        };
        Ok(format!(
            "!spirv.image<{}, {dim}, {}, {}, {}, {}, {:?}>",
            self.text(texel),
            choice(2, &["NoDepth", "IsDepth", "DepthUnknown"])?,
            choice(3, &["NonArrayed", "Arrayed"])?,
            choice(4, &["SingleSampled", "MultiSampled"])?,
            choice(5, &["SamplerUnknown", "NeedSampler", "NoSampler"])?,
            inst.enumerant(6, ImageFormat::from_u32)?,
        ))
    }

    /// A type that holds others gets an alias, as spelling it out each time could take exponential space.
    fn intern(&mut self, spelling: String, kind: Kind, alias: Option<&str>) -> Type {
        if let Some(&ty) = self.by_spelling.get(&spelling) {
            return ty;
        }
        let ty = Type(self.entries.len());
        let text = alias.map_or_else(|| spelling.clone(), |alias| format!("!{alias}{}", ty.0));
        if alias.is_some() {
            let _ = writeln!(self.aliases, "{text} = {spelling}");
        }
        let has_layout = matches!(&kind, Kind::Struct { offsets, .. } if !offsets.is_empty())
            || kind.parts().iter().any(|&part| self.has_layout(part));
        let is_storage_only = match kind {
            Kind::Int { width: 8, .. } => !self.has_capability(Capability::Int8),
            Kind::Int { width: 16, .. } => !self.has_capability(Capability::Int16),
            Kind::Float(FloatFormat::F16) => !self.has_capability(Capability::Float16),
            _ => kind.parts().iter().any(|&part| self.is_storage_only(part)),
        };
        self.entries.push(Entry { text, kind, has_layout, is_storage_only });
        self.by_spelling.insert(spelling, ty);
        ty
    }
}

/// The types that a type is made of.
fn parts(inst: Inst<'_>) -> &[Id] {
    let operands = inst.operands();
    let range = match inst.op() {
        Some(Op::TypeStruct) => 0..operands.len(),
        Some(Op::TypePointer) => 1..2,
        Some(
            Op::TypeVector
            | Op::TypeMatrix
            | Op::TypeArray
            | Op::TypeRuntimeArray
            | Op::TypeImage
            | Op::TypeSampledImage,
        ) => 0..1,
        _ => 0..0,
    };
    operands.get(range).unwrap_or_default()
}
