use wavelane_image::TextureUnit;
use wavelane_matrix::MatrixUnit;

use crate::ArrayRoom;

/// What to make of a module.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Options {
    /// The entry point's name. It may be left out when the module has only one compute entry point.
    pub entry: Option<String>,
    /// The bits of values, by `SpecId`. The last value for an id counts.
    pub specialisations: Vec<(u32, u64)>,
    /// 32 or 64.
    pub wave_size: u32,
    /// Whether the target has a `Dot4` of one signed and one unsigned operand.
    pub mixed_sign_dot: bool,
    /// Whether it has each `FloatDot` of 16-bit floats, and not just that of halves with a sum in a single.
    pub narrow_dots: bool,
    /// Whether it has conversions and dot products for SPIR-V's 8-bit floats.
    pub float8: bool,
    pub matrix_unit: Option<&'static MatrixUnit>,
    pub texture_unit: Option<TextureUnit>,
    pub array_room: ArrayRoom,
    /// Whether accesses through descriptors are checked against the size of their buffer.
    pub robust_buffer_access: bool,
    /// Whether three arguments are added to the workgroup's id.
    pub dispatch_base: bool,
    /// Takes every buffer that is not `Restrict` to be `Aliased`.
    pub aliased_buffers: bool,
    /// Whether to keep every SPIR-V result for [`crate::Kernel::traced`]. Such a kernel is not for running.
    pub trace: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            entry: None,
            specialisations: Vec::new(),
            wave_size: 32,
            mixed_sign_dot: true,
            narrow_dots: true,
            float8: false,
            matrix_unit: Some(&MatrixUnit::RDNA3),
            texture_unit: Some(TextureUnit::Rdna3),
            array_room: ArrayRoom::default(),
            robust_buffer_access: false,
            dispatch_base: false,
            aliased_buffers: false,
            trace: false,
        }
    }
}
