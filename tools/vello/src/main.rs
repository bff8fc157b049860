//! Renders a scene in each of Vello's anti-aliasing modes. `NAME.png` has the pictures one below another, and
//! `NAME.rgba` has the same pixels with no header.

mod scene;

use std::error::Error;
use std::fs;

use scene::SIDE;
use vello::peniko::color::palette::css;
use vello::util::{DeviceHandle, RenderContext};
use vello::{AaConfig, RenderParams, Renderer, RendererOptions};

const MODES: [AaConfig; 3] = [AaConfig::Area, AaConfig::Msaa8, AaConfig::Msaa16];

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn target(device: &wgpu::Device) -> wgpu::Texture {
    device.create_texture(&wgpu::TextureDescriptor {
        label: None,
        size: wgpu::Extent3d { width: SIDE, height: SIDE, depth_or_array_layers: 1 },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format: wgpu::TextureFormat::Rgba8Unorm,
        usage: wgpu::TextureUsages::STORAGE_BINDING | wgpu::TextureUsages::COPY_SRC,
        view_formats: &[],
    })
}

fn download(DeviceHandle { device, queue, .. }: &DeviceHandle, texture: &wgpu::Texture) -> Result<Vec<u8>> {
    let buffer = device.create_buffer(&wgpu::BufferDescriptor {
        label: None,
        size: (4 * SIDE * SIDE).into(),
        usage: wgpu::BufferUsages::MAP_READ | wgpu::BufferUsages::COPY_DST,
        mapped_at_creation: false,
    });
    let layout = wgpu::TexelCopyBufferLayout { bytes_per_row: Some(4 * SIDE), ..Default::default() };
    let mut encoder = device.create_command_encoder(&Default::default());
    let destination = wgpu::TexelCopyBufferInfo { buffer: &buffer, layout };
    encoder.copy_texture_to_buffer(texture.as_image_copy(), destination, texture.size());
    queue.submit([encoder.finish()]);
    buffer.map_async(wgpu::MapMode::Read, .., drop);
    device.poll(wgpu::PollType::wait_indefinitely())?;
    Ok(buffer.get_mapped_range(..)?.to_vec())
}

fn save(name: &str, pixels: &[u8]) -> Result<()> {
    let mut encoder = png::Encoder::new(fs::File::create(format!("{name}.png"))?, SIDE, SIDE * MODES.len() as u32);
    encoder.set_color(png::ColorType::Rgba);
    encoder.write_header()?.write_image_data(pixels)?;
    Ok(fs::write(format!("{name}.rgba"), pixels)?)
}

fn main() -> Result<()> {
    let name = std::env::args().nth(1).ok_or("usage: vello-scene NAME")?;
    let mut context = RenderContext::new();
    let index = pollster::block_on(context.device(None)).ok_or("wgpu finds no Vulkan device")?;
    let gpu @ DeviceHandle { device, queue, .. } = &context.devices[index];
    let (mut renderer, scene) = (Renderer::new(device, RendererOptions::default())?, scene::scene());
    let mut pixels = Vec::new();
    for antialiasing_method in MODES {
        let texture = target(device);
        let parameters = RenderParams { base_color: css::WHITE, width: SIDE, height: SIDE, antialiasing_method };
        renderer.render_to_texture(device, queue, &scene, &texture.create_view(&Default::default()), &parameters)?;
        pixels.extend(download(gpu, &texture)?);
    }
    println!("{}", gpu.adapter().get_info().name);
    save(&name, &pixels)
}
