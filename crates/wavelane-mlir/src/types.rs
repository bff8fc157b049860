//! MLIR's types. Unlike SPIR-V's, two that are spelled alike are the same.

use std::collections::HashMap;
use std::fmt::Write;

use spirv::{Decoration, Dim, ImageFormat, Op, StorageClass};
use wavelane_spirv::raw::{self, Inst};
use wavelane_spirv::{Id, Module};

use crate::syntax::{list, optional};
use crate::{Result, dialect, lacks};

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
    Float {
        width: u32,
    },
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
    },
    Pointer {
        pointee: Type,
        class: StorageClass,
    },
    RuntimeArray,
    Image,
}

pub struct Types<'m> {
    module: &'m Module,
    types: Vec<(String, Kind)>,
    by_spelling: HashMap<String, Type>,
    by_id: HashMap<Id, Type>,
    /// The definitions of the names that stand for long types.
    pub aliases: String,
    /// Whether a `BufferBlock`, which MLIR cannot serialise, has become a `Block` in the StorageBuffer class.
    pub moved_buffer_block: bool,
}

pub const SPECIALISE_FIRST: &str = "`spirv-opt --freeze-spec-const --fold-spec-const-op-composite` removes those";

impl<'m> Types<'m> {
    pub fn new(module: &'m Module) -> Self {
        let (types, by_spelling, by_id, aliases) = Default::default();
        Self { module, types, by_spelling, by_id, aliases, moved_buffer_block: false }
    }

    pub fn text(&self, ty: Type) -> &str {
        &self.types[ty.0].0
    }

    pub fn kind(&self, ty: Type) -> &Kind {
        &self.types[ty.0].1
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

    /// Translates the type `id`, after the types in it.
    pub fn of(&mut self, id: Id) -> Result<Type> {
        if let Some(&ty) = self.by_id.get(&id) {
            return Ok(ty);
        }
        let (mut pending, mut open) = (vec![(id, false)], std::collections::HashSet::new());
        while let Some((id, has_parts)) = pending.pop() {
            let inst = self.module.def(id)?;
            if has_parts {
                let ty = self.translate(inst)?;
                self.by_id.insert(id, ty);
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
        let stride = self.module.decoration(inst.id(), Decoration::ArrayStride);
        let stride = stride.map(|stride| format!(", stride={stride}")).unwrap_or_default();
        let (text, kind, alias) = match (inst.known_op()?, inst.operands(), &parts[..]) {
            (Op::TypeVoid, ..) => return Ok(self.void()),
            (Op::TypeBool, ..) => return Ok(self.bool()),
            (Op::TypeInt, &[width @ (8 | 16 | 32 | 64), sign], _) => return Ok(self.int(width, sign != 0)),
            (Op::TypeFloat, &[width @ (16 | 32 | 64)], _) => (format!("f{width}"), Kind::Float { width }, None),
            (Op::TypeFloat, [16, 0], _) => ("bf16".into(), Kind::Float { width: 16 }, None),
            (Op::TypeVector, &[_, length @ (2..=4 | 8 | 16)], &[element]) if self.is_scalar(element) => {
                (format!("vector<{length}x{}>", self.text(element)), Kind::Vector { element, length }, None)
            }
            (Op::TypeMatrix, &[_, length @ 2..=4], &[element]) => {
                let text = format!("!spirv.matrix<{length} x {}>", self.text(element));
                (text, Kind::Array { element, length: length.into() }, Some("matrix"))
            }
            (Op::TypeArray, &[_, length], &[element]) => {
                let Some(length) = self.module.constant(length) else {
                    return lacks(format_args!("array whose length is a specialisation constant; {SPECIALISE_FIRST}"));
                };
                let text = format!("!spirv.array<{length} x {}{stride}>", self.text(element));
                (text, Kind::Array { element, length }, Some("array"))
            }
            (Op::TypeRuntimeArray, _, &[element]) => {
                (format!("!spirv.rtarray<{}{stride}>", self.text(element)), Kind::RuntimeArray, Some("array"))
            }
            (Op::TypeStruct, ..) => (self.struct_text(inst, &parts)?, Kind::Struct { members: parts }, Some("struct")),
            (Op::TypePointer, ..) if !stride.is_empty() => return lacks("ArrayStride on a pointer"),
            (Op::TypePointer, &[_, pointee_id], &[pointee]) => {
                let is_buffer = self.is_buffer_block(pointee_id);
                self.moved_buffer_block |= is_buffer;
                let class = dialect::storage_class(inst.enumerant(0, StorageClass::from_u32)?)?;
                let is_moved = is_buffer && class == StorageClass::Uniform;
                return Ok(self.pointer(pointee, if is_moved { StorageClass::StorageBuffer } else { class }));
            }
            (Op::TypeImage, _, &[texel]) => (self.image_text(inst, texel)?, Kind::Image, Some("image")),
            (Op::TypeSampledImage, _, &[image]) => {
                (format!("!spirv.sampled_image<{}>", self.text(image)), Kind::Image, Some("image"))
            }
            _ => return lacks(format_args!("type like `{}`", self.module.disassemble(inst))),
        };
        Ok(self.intern(text, kind, alias))
    }

    pub fn is_scalar(&self, ty: Type) -> bool {
        matches!(self.kind(ty), Kind::Bool | Kind::Int { .. } | Kind::Float { .. })
    }

    /// Whether `id` is a `BufferBlock`, or an array of them.
    fn is_buffer_block(&self, id: Id) -> bool {
        let array = self.module.get(id).filter(|inst| inst.is(Op::TypeArray) || inst.is(Op::TypeRuntimeArray));
        self.module.has_decoration(array.and_then(|array| array.operand(0).ok()).unwrap_or(id), Decoration::BufferBlock)
    }

    fn struct_text(&self, inst: Inst<'m>, members: &[Type]) -> Result<String> {
        let (mut notes, mut block) = (vec![Vec::new(); members.len()], "");
        for decoration in self.module.all_decorations(inst.id()) {
            let notes = decoration.member.and_then(|member| notes.get_mut(member as usize));
            match (known(decoration)?, notes, decoration.operands) {
                (kind, ..) if dialect::is_hint(kind) => {}
                (Decoration::Block | Decoration::BufferBlock, None, _) => block = ", Block",
                (Decoration::Offset, Some(notes), [offset]) => notes.insert(0, offset.to_string()),
                (kind, Some(notes), []) if (kind as u32) < 48 => notes.push(format!("{kind:?}")),
                (kind, Some(notes), [value]) if (kind as u32) < 48 => notes.push(format!("{kind:?} = {value} : i32")),
                (kind, ..) => return lacks(format_args!("decoration {kind:?} in a struct")),
            }
        }
        let member = |(&ty, notes): (&Type, Vec<String>)| self.text(ty).to_owned() + &optional(" [", &list(notes), "]");
        Ok(format!("!spirv.struct<({}){block}>", list(members.iter().zip(notes).map(member))))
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
        *self.by_spelling.entry(spelling).or_insert_with_key(|spelling| {
            let text = alias.map_or_else(|| spelling.clone(), |alias| format!("!{alias}{}", self.types.len()));
            if alias.is_some() {
                let _ = writeln!(self.aliases, "{text} = {spelling}");
            }
            self.types.push((text, kind));
            Type(self.types.len() - 1)
        })
    }
}

pub fn known(decoration: raw::Decoration<'_>) -> Result<Decoration> {
    decoration.kind.map_or_else(|| lacks(format_args!("decoration at word {}", decoration.inst.offset())), Ok)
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
