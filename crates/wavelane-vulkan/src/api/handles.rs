//! The table from handles to objects.

use std::any::Any;
use std::collections::{HashMap, HashSet};
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock};

use ash::vk;
use parking_lot::{Mutex, RwLock};
use wavelane::Sampler;

use super::instance::{Instance, PhysicalDevice};
use super::render_passes::{Framebuffer, RenderPass};
use super::updates::Template;
use crate::commands::CommandBuffer;
use crate::descriptors::{Pool, Set, SetLayout};
use crate::device::Device;
use crate::failure::{Failure, Result};
use crate::images::{Image, Texels, View};
use crate::memory::{Allocation, Buffer};
use crate::pipeline::{Cache, Pipeline, ShaderModule};
use crate::query::QueryPool;
use crate::queue::Queue;
use crate::sync::{Flag, Semaphore};

/// What the loader expects behind a dispatchable handle, and replaces with its table.
const LOADER_MAGIC: usize = 0x01CD_C0DE;

struct Entry {
    object: Arc<dyn Any + Send + Sync>,
    debug_name: Option<String>,
    /// It goes with the object, as a dispatchable handle may be given out again.
    private_data: HashMap<vk::PrivateDataSlot, u64>,
    /// A dispatchable handle is this word's address.
    _loader_word: Option<Box<AtomicUsize>>,
}

static OBJECTS: LazyLock<RwLock<HashMap<u64, Entry>>> = LazyLock::new(RwLock::default);

pub trait Handle: vk::Handle + Copy {
    type Object: Send + Sync + 'static;
    const NAME: &str;
    const IS_DISPATCHABLE: bool;

    fn create(object: Self::Object) -> Self {
        // Numbers are odd, so that none is an address, and are never used again.
        static NEXT: AtomicU64 = AtomicU64::new(1);
        let word = Self::IS_DISPATCHABLE.then(|| Box::new(AtomicUsize::new(LOADER_MAGIC)));
        let address = word.as_ref().map(|word| word.as_ptr().expose_provenance() as u64);
        let raw = address.unwrap_or_else(|| NEXT.fetch_add(2, Ordering::Relaxed));
        let entry =
            Entry { object: Arc::new(object), debug_name: None, private_data: HashMap::new(), _loader_word: word };
        OBJECTS.write().insert(raw, entry);
        Self::from_raw(raw)
    }

    fn object(self) -> Result<Arc<Self::Object>> {
        let object = OBJECTS.read().get(&self.as_raw()).and_then(|entry| entry.object.clone().downcast().ok());
        object.ok_or_else(|| Failure::invalid(format_args!("a Vk{} is null or has been destroyed", Self::NAME)))
    }

    /// For a handle that may be null.
    fn optional(self) -> Result<Option<Arc<Self::Object>>> {
        if self.is_null() { Ok(None) } else { self.object().map(Some) }
    }

    /// Gives the object, so that it is dropped with the table unlocked. Pending work keeps it alive.
    fn destroy(self) -> Result<Option<Arc<Self::Object>>> {
        self.optional().inspect(|_| drop(OBJECTS.write().remove(&self.as_raw())))
    }

    fn debug_name(self) -> Option<String> {
        OBJECTS.read().get(&self.as_raw())?.debug_name.clone()
    }
}

pub fn set_debug_name(handle: u64, name: Option<String>) {
    if let Some(entry) = OBJECTS.write().get_mut(&handle) {
        entry.debug_name = name;
    }
}

pub fn set_private_data(handle: u64, slot: vk::PrivateDataSlot, data: u64) {
    if let Some(entry) = OBJECTS.write().get_mut(&handle) {
        entry.private_data.insert(slot, data);
    }
}

pub fn private_data(handle: u64, slot: vk::PrivateDataSlot) -> Option<u64> {
    OBJECTS.read().get(&handle)?.private_data.get(&slot).copied()
}

pub fn objects<H: Handle>(handles: &[H]) -> Result<Vec<Arc<H::Object>>> {
    handles.iter().map(|handle| handle.object()).collect()
}

macro_rules! handles {
    ($dispatchable:literal: $($handle:ident => $object:ty,)*) => {$(
        impl Handle for vk::$handle {
            type Object = $object;
            const NAME: &str = stringify!($handle);
            const IS_DISPATCHABLE: bool = $dispatchable;
        }
    )*};
}

handles! { true:
    Instance => Instance,
    PhysicalDevice => PhysicalDevice,
    Device => Device,
    Queue => Queue,
    CommandBuffer => Mutex<CommandBuffer>,
}

handles! { false:
    DeviceMemory => Allocation,
    Buffer => Buffer,
    Fence => Flag,
    Event => Flag,
    Semaphore => Semaphore,
    QueryPool => QueryPool,
    ShaderModule => ShaderModule,
    PipelineCache => Cache,
    Pipeline => Pipeline,
    PipelineLayout => Vec<Arc<SetLayout>>,
    DescriptorSetLayout => SetLayout,
    DescriptorPool => Mutex<Pool>,
    DescriptorSet => Set,
    DescriptorUpdateTemplate => Template,
    CommandPool => Mutex<HashSet<vk::CommandBuffer>>,
    PrivateDataSlot => (),
    BufferView => Texels,
    Image => Image,
    ImageView => View,
    Sampler => Sampler,
    RenderPass => RenderPass,
    Framebuffer => Framebuffer,
}
