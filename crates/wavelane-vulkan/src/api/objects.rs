//! What any object can have: a debug name, and private data.

use ash::vk::{self, Handle as _};

use super::Allocator;
use super::handles::{Handle, private_data, set_debug_name, set_private_data};
use super::pointers::string;

entry_points!(
    // The loader offers `VK_EXT_debug_utils` itself, and passes names on to a driver that has this call.
    fn vkSetDebugUtilsObjectNameEXT(_: vk::Device, info: *const vk::DebugUtilsObjectNameInfoEXT) -> vk::Result {
        let (handle, name) =
            ((*info).object_handle, Some(string((*info).p_object_name)).filter(|name| !name.is_empty()));
        if let (vk::ObjectType::PIPELINE, Some(name)) = ((*info).object_type, &name) {
            vk::Pipeline::from_raw(handle).object()?.rename(name);
        }
        set_debug_name(handle, name.map(Into::into))
    }

    fn vkCreatePrivateDataSlot(
        _: vk::Device,
        _: *const vk::PrivateDataSlotCreateInfo,
        _: Allocator,
        slot: *mut vk::PrivateDataSlot,
    ) -> vk::Result {
        slot.write(Handle::create(()))
    }

    fn vkDestroyPrivateDataSlot(_: vk::Device, slot: vk::PrivateDataSlot, _: Allocator) {
        slot.destroy()?;
    }

    fn vkSetPrivateData(
        _: vk::Device,
        _: vk::ObjectType,
        object: u64,
        slot: vk::PrivateDataSlot,
        data: u64,
    ) -> vk::Result {
        slot.object().map(|_| set_private_data(object, slot, data))?
    }

    fn vkGetPrivateData(_: vk::Device, _: vk::ObjectType, object: u64, slot: vk::PrivateDataSlot, data: *mut u64) {
        data.write(private_data(object, slot).unwrap_or(0))
    }
);
