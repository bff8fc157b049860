//! A logical device.

use std::collections::BTreeMap;
use std::sync::Arc;

use ash::vk;

use crate::gpu::{Extension, Gpu};
use crate::sync::Monitor;

pub struct Device {
    pub gpu: &'static Gpu,
    pub extensions: Vec<&'static Extension>,
    /// Whether pipelines have robust buffer access unless they say otherwise.
    pub is_robust: bool,
    pub has_null_descriptors: bool,
    pub monitor: Arc<Monitor>,
    /// By family and index.
    pub queues: BTreeMap<(u32, u32), vk::Queue>,
}
