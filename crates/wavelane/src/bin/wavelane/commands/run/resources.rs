//! What kind of thing a shader declares at each binding, and so which flag binds it.

use std::collections::{BTreeSet, HashSet};

use wavelane::{Binding, ImageType, Shape};
use wavelane_spirv::resolved::Opaque;
use wavelane_spirv::spirv::{Op, StorageClass};
use wavelane_spirv::{Module, Resolved};

use super::images::size_pattern;
use crate::console::{count, one_line};
use crate::outcome::Failure;

struct Variable {
    binding: Binding,
    name: Option<String>,
    kind: Kind,
    /// Whether the entry point, or a function that it calls, names it.
    is_used: bool,
}

enum Kind {
    Buffer,
    Opaque(Opaque),
    /// With the reason.
    Refused(String),
}

pub struct Resources {
    variables: Vec<Variable>,
    /// Whether the entry point has an instruction that compares depth.
    pub compares_depth: bool,
}

impl Resources {
    pub fn new(resolved: &Resolved<'_>, entry: Option<&str>) -> Self {
        let module = resolved.module();
        let (used, compares_depth) = reached(module, entry);
        let variables = resolved.variables().iter().filter_map(|&variable| {
            let descriptor = resolved.descriptor(variable)?;
            let kind = match variable.operand(0) == Ok(StorageClass::UniformConstant as u32) {
                true => resolved.opaque(variable).map_or_else(|error| Kind::Refused(error.to_string()), Kind::Opaque),
                false => Kind::Buffer,
            };
            Some(Variable {
                binding: Binding::new(descriptor.set, descriptor.binding),
                name: module.name(variable.id()).filter(|name| !name.is_empty()).map(one_line),
                kind,
                is_used: used.contains(&variable.id()),
            })
        });
        Self { variables: variables.collect(), compares_depth }
    }

    /// The variables at a binding. Entry points may share one, so those that are used hide the others.
    fn at(&self, binding: Binding) -> impl Iterator<Item = &Variable> + Clone {
        let all = self.variables.iter().filter(move |it| it.binding == Binding { element: 0, ..binding });
        let is_any_used = all.clone().any(|it| it.is_used);
        all.filter(move |it| it.is_used == is_any_used)
    }

    /// Fails if the binding is for images or samplers. One that is free may hold a buffer that is reached by its address.
    pub fn require_buffer(&self, binding: Binding) -> Result<(), Failure> {
        let variables = self.at(binding);
        let is_buffer = variables.clone().any(|it| matches!(it.kind, Kind::Buffer));
        match variables.clone().find(|it| it.is_used && matches!(it.kind, Kind::Opaque(_))) {
            Some(other) if !is_buffer => Err(other.misbound("--buffer")),
            _ => Ok(()),
        }
    }

    /// The types with which an image is declared. There is at least one.
    pub fn image_types(&self, binding: Binding) -> Result<BTreeSet<ImageType>, Failure> {
        let found = self.require(binding, "--image", |opaque| opaque.image.is_some())?;
        Ok(found.iter().filter_map(|opaque| opaque.image).collect())
    }

    pub fn require_sampler(&self, binding: Binding) -> Result<(), Failure> {
        self.require(binding, "--sampler", |opaque| opaque.has_sampler).map(drop)
    }

    /// Whether each image at the binding needs a sampler with it.
    pub fn is_combined(&self, binding: Binding) -> bool {
        self.at(binding).any(|it| matches!(it.kind, Kind::Opaque(it) if it.has_sampler && it.image.is_some()))
    }

    fn require(&self, binding: Binding, flag: &str, fits: fn(&Opaque) -> bool) -> Result<Vec<Opaque>, Failure> {
        let opaque = |it: &Variable| if let Kind::Opaque(opaque) = it.kind { Some(opaque) } else { None };
        let mut found: Vec<_> = self.at(binding).filter_map(opaque).filter(fits).collect();
        let Some(first) = found.first().copied() else {
            return Err(self.at(binding).next().map_or_else(|| self.undeclared(binding, flag), |it| it.misbound(flag)));
        };
        found.retain(|it| it.array_length == Some(0) || binding.element < it.array_length.unwrap_or(1));
        let problem = match first.array_length {
            _ if !found.is_empty() => return Ok(found),
            Some(length) => format!("the array has {}", count(length as usize, "element")),
            None => "the shader declares no array there".into(),
        };
        Err(Failure::new(format_args!("{flag} cannot bind {binding}, since {problem}")))
    }

    fn undeclared(&self, binding: Binding, flag: &str) -> Failure {
        let problem = format!("{flag} cannot bind {binding}, since the kernel has nothing there");
        Failure::with_lines(problem + &self.advice(|_| true))
    }

    /// A line for each image or sampler that the kernel uses and that is not bound, with the flag that binds it.
    pub fn advise_on_missing(&self, is_bound: impl Fn(Binding, Opaque) -> bool) -> String {
        self.advice(|it| matches!(it.kind, Kind::Opaque(opaque) if !is_bound(it.binding, opaque)))
    }

    fn advice(&self, is_wanted: impl Fn(&Variable) -> bool) -> String {
        let wanted = self.variables.iter().filter(|it| it.is_used && is_wanted(it));
        wanted.map(|it| format!("\nhelp: {}", it.advice())).collect()
    }
}

impl Variable {
    fn misbound(&self, flag: &str) -> Failure {
        Failure::new(format_args!("{flag} does not fit: {}", self.advice()))
    }

    /// What it is, and how to bind it.
    fn advice(&self) -> String {
        let name = self.name.as_ref().map_or_else(String::new, |name| format!(" (`{name}`)"));
        let (binding, subject) = (self.binding, format!("binding {}{name}", self.binding));
        let opaque = match &self.kind {
            Kind::Buffer => return format!("{subject} is a buffer; give it `--buffer {binding}=PATH`"),
            Kind::Refused(reason) => return format!("{subject} cannot be bound: {reason}"),
            Kind::Opaque(opaque) => opaque,
        };
        let (index, many) =
            if opaque.array_length.is_some() { ("[INDEX]", "an array, each element ") } else { ("", "") };
        let sampler = format!("`--sampler {binding}{index}=linear` or other settings");
        let Some(ty) = opaque.image else { return format!("{subject} is {many}a sampler; give it {sampler}") };
        let path = if matches!(ty.shape, Shape::D2 | Shape::D2Array) { "PATH.png" } else { "PATH.npy" };
        let zeros = if ty.is_storage { format!(" or `=zeros:{}`", size_pattern(ty.shape)) } else { String::new() };
        let (image, kind) = (format!("`--image {binding}{index}={path}`{zeros}"), describe(ty));
        match opaque.has_sampler {
            true => format!("{subject} is {many}{kind} with a sampler; give it {image}, and {sampler}"),
            false => format!("{subject} is {many}{kind}; give it {image}"),
        }
    }
}

/// Such as "a 2D image of r32_sfloat".
pub fn describe(ty: ImageType) -> String {
    let contents = ty.format.map_or_else(|| ty.class.to_string(), |format| format.to_string());
    format!("a {} of {contents}", ty.shape)
}

/// The ids that an entry point's code names, and whether it compares depth.
fn reached(module: &Module, entry: Option<&str>) -> (HashSet<u32>, bool) {
    let (mut named, mut compares_depth) = (HashSet::new(), false);
    let mut pending: Vec<_> = module.compute_entry_point(entry).iter().map(|entry| entry.function.id()).collect();
    while let Some(id) = pending.pop() {
        for inst in module.function(id).into_iter().flat_map(|function| function.insts()) {
            let comparisons = [Op::ImageSampleDrefExplicitLod, Op::ImageSampleDrefImplicitLod, Op::ImageDrefGather];
            let projective = [Op::ImageSampleProjDrefExplicitLod, Op::ImageSampleProjDrefImplicitLod];
            compares_depth |= comparisons.into_iter().chain(projective).any(|op| inst.is(op));
            module.visit_ids(inst, |id| {
                if named.insert(id) && inst.is(Op::FunctionCall) {
                    pending.push(id);
                }
            });
        }
    }
    (named, compares_depth)
}
