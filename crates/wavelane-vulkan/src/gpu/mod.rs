//! The physical device: what runs the kernels, and what programs are told about it.

mod client;
mod extensions;
mod feature_structures;
pub mod features;
pub mod formats;
mod heap;
pub mod layout;
pub mod limits;
pub mod matrices;
mod products;
pub mod properties;
mod property_structures;

use std::sync::LazyLock;

pub use client::Client;
pub use extensions::{DEVICE_EXTENSIONS, Extension, INSTANCE_EXTENSIONS};
pub use heap::{Heap, Reservation};
use products::Product;
pub use property_structures::fill_properties;
use wavelane::{Device, Hip, Interpreter, Options, Textures};
use wavelane_isa::Target;
use wavelane_journal::{Engine, Settings};

use crate::failure::{Failure, Result};
use crate::settings::settings;

/// A process has one, whatever number of instances and devices it creates.
pub struct Gpu {
    pub settings: &'static Settings,
    pub device: Device,
    pub target: &'static Target,
    /// The subgroup size of a pipeline that requires none.
    pub wave_size: u32,
    product: &'static Product,
    heaps: [Heap; 2],
}

impl Gpu {
    pub fn get() -> Result<&'static Self> {
        static GPU: LazyLock<Result<Gpu>> = LazyLock::new(|| {
            Gpu::open().map_err(|failure| Failure { code: ash::vk::Result::ERROR_INITIALIZATION_FAILED, ..failure })
        });
        GPU.as_ref().map_err(Clone::clone)
    }

    fn open() -> Result<Self> {
        let settings = settings()?;
        let mut options = Options::default();
        options.target = settings.target.clone().unwrap_or(options.target);
        options.wave_size = settings.wave_size;
        let (target, wave) = options.machine()?;
        let device = match settings.engine {
            Engine::Emulator => Device::emulator(),
            Engine::Interpreter => {
                let mut interpreter = Interpreter::default();
                interpreter.undefined_values = true;
                Device::interpreter(interpreter)
            }
            Engine::Hip => Device::hip(Hip::open()?),
        };
        let product = Product::of(target.name).ok_or_else(|| Failure::unsupported("no product has this target"))?;
        Ok(Self { settings, device, target, wave_size: wave.lanes(), product, heaps: layout::heaps(product) })
    }

    pub fn textures(&self) -> Result<Textures> {
        Textures::of(self.target.name).map_err(Failure::unsupported)
    }

    /// Whether it goes without an extension or a feature that the driver has for other targets.
    fn lacks(&self, name: &str) -> bool {
        let is_for_images = || ["image", "sampler", "texel_buffer", "min_lod"].iter().any(|word| name.contains(word));
        self.target.texture_unit.is_none() && is_for_images() || matrices::is_withheld(self.target, name)
    }

    pub fn extensions(&self) -> Vec<&'static Extension> {
        DEVICE_EXTENSIONS.iter().filter(|extension| !self.lacks(extension.name)).collect()
    }

    pub fn wave_sizes(&self) -> impl Iterator<Item = u32> {
        self.target.waves.iter().map(|wave| wave.lanes())
    }
}
