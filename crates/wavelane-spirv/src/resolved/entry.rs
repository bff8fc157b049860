//! Which entry point is meant, and the size of its workgroups.

use spirv::{ExecutionMode, ExecutionModel};

use super::{Constant, Kind, Number, Resolved, Scalar};
use crate::raw::EntryPoint;
use crate::{Error, ErrorKind, Id, Module, Result};

/// A workgroup's size along one axis.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Extent {
    pub invocations: Number,
    /// The scalar constant that gives it, if an instruction declares one.
    pub constant: Option<Id>,
}

pub fn has_workgroups(model: ExecutionModel) -> bool {
    use ExecutionModel::{GLCompute, Kernel, MeshEXT, MeshNV, TaskEXT, TaskNV};
    matches!(model, GLCompute | Kernel | TaskNV | TaskEXT | MeshNV | MeshEXT)
}

#[doc(hidden)]
impl Module {
    /// The entry points called `name`, which is an error if there is none, or all of them.
    pub fn entry_points_named<'m>(&'m self, name: Option<&str>) -> Result<impl Iterator<Item = EntryPoint<'m>>> {
        let named = move || self.entry_points().filter(move |entry| name.is_none_or(|name| entry.name == name));
        match name {
            Some(name) if named().next().is_none() => {
                let message = format!("there is no entry point `{name}`; the shader has {}", self.entry_point_names());
                Err(Error::new(ErrorKind::EntryPoint, None, message))
            }
            _ => Ok(named()),
        }
    }

    /// The compute entry point called `name`, which may be left out if the module has only one.
    pub fn compute_entry_point(&self, name: Option<&str>) -> Result<EntryPoint<'_>> {
        let mut compute = self.entry_points_named(name)?.filter(|entry| entry.model == ExecutionModel::GLCompute);
        let (kind, message) = match (compute.next(), compute.next()) {
            (Some(entry), None) => return Ok(entry),
            (Some(_), Some(_)) => {
                (ErrorKind::EntryPoint, format!("choose an entry point from {}", self.entry_point_names()))
            }
            (None, _) => match self.entry_points_named(name)?.next().map(|entry| entry.model) {
                Some(ExecutionModel::Kernel) => (ErrorKind::Unsupported, "OpenCL kernels".into()),
                Some(model) => {
                    (ErrorKind::Unsupported, format!("the {model:?} stage; only compute shaders can be compiled"))
                }
                None => (ErrorKind::Damaged, "the module has no entry point".into()),
            },
        };
        Err(Error::new(kind, None, message))
    }

    fn entry_point_names(&self) -> String {
        let names: Vec<_> = self.entry_points().map(|entry| format!("`{}`", entry.name)).collect();
        if names.is_empty() { "none".into() } else { names.join(", ") }
    }
}

impl Resolved<'_> {
    /// The size that `entry` states, if it states one. The `WorkgroupSize` constant overrides an execution mode.
    pub fn workgroup_size(&self, entry: EntryPoint<'_>) -> Result<Option<[Extent; 3]>> {
        if has_workgroups(entry.model) && self.workgroup_size.is_some() {
            return self.built_in_workgroup_size();
        }
        let is_size = |mode| matches!(mode, ExecutionMode::LocalSize | ExecutionMode::LocalSizeId);
        let Some(mode) = entry.modes().filter(|mode| mode.mode.is_some_and(is_size)).last() else { return Ok(None) };
        let &[x, y, z] = mode.operands else { return Err(mode.inst.error("needs three sizes")) };
        let [x, y, z] = [x, y, z].map(|word| match mode.mode {
            Some(ExecutionMode::LocalSizeId) => self.axis(self.constant(word)?),
            _ => Ok(Extent { invocations: Number::new(word.into()), constant: None }),
        });
        Ok(Some([x?, y?, z?]))
    }

    /// The constant that is decorated as the `WorkgroupSize` built-in.
    pub fn workgroup_size_constant(&self) -> Option<Id> {
        self.workgroup_size
    }

    /// The size that [`Self::workgroup_size_constant`] gives to every entry point that has workgroups.
    pub fn built_in_workgroup_size(&self) -> Result<Option<[Extent; 3]>> {
        let Some(id) = self.workgroup_size else { return Ok(None) };
        let size = self.constant(id)?;
        match [0, 1, 2, 3].map(|axis| self.constant_part(size, axis)) {
            [Some(x), Some(y), Some(z), None] => Ok(Some([self.axis(x)?, self.axis(y)?, self.axis(z)?])),
            _ => Err(self.module.def(id)?.error("is the WorkgroupSize, which needs three integers")),
        }
    }

    fn axis(&self, constant: Constant) -> Result<Extent> {
        if !matches!(self[constant.ty].kind, Kind::Scalar(Scalar::Int { .. })) {
            let offset = self.module.get(constant.id).map(|inst| inst.offset());
            return Err(Error::new(ErrorKind::Damaged, offset, "the size of a workgroup needs three integers"));
        }
        Ok(Extent { invocations: self.number(constant)?, constant: Some(constant.id).filter(|&id| id != 0) })
    }
}
