//! A shader as MLIR text.

pub use wavelane_mlir::Error as MlirError;

use crate::Shader;

/// `shader` as a `spirv.module` of MLIR's spirv dialect, with its constants as the defaults.
pub fn mlir(shader: &Shader) -> Result<String, MlirError> {
    wavelane_mlir::write(shader.module(), shader.specs())
}
