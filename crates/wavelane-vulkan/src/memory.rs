//! Device memory, and the buffers that lie in it.

use std::sync::{Arc, OnceLock, Weak};

use ash::vk;
use parking_lot::Mutex;
use wavelane::{Address, Memory, Placement};

use crate::failure::{Failure, Result, require};
use crate::gpu::{Gpu, Reservation};

/// Where a buffer may start. It keeps the widest loads aligned.
pub const ALIGNMENT: u64 = 16;

pub struct Allocation {
    pub memory: Memory,
    placement: Placement,
    _reservation: Reservation,
}

impl Allocation {
    pub fn new(gpu: &'static Gpu, memory_type: u32, size: u64) -> Result<Self> {
        let unknown = || Failure::invalid(format!("there is no memory type {memory_type}"));
        let (placement, heap) = gpu.memory_type(memory_type).ok_or_else(unknown)?;
        let _reservation = heap.reserve(size).ok_or(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY)?;
        let lacking = |error| Failure::new(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY, error);
        Ok(Self { memory: gpu.device.allocate(size, placement).map_err(lacking)?, placement, _reservation })
    }

    /// `size` may be `WHOLE_SIZE`.
    pub fn map(&self, offset: u64, size: u64) -> Result<*mut u8> {
        let refused = |reason| Failure::new(vk::Result::ERROR_MEMORY_MAP_FAILED, reason);
        let part = self.memory.slice(offset, if size == vk::WHOLE_SIZE { 1 } else { size });
        let part = part.ok_or_else(|| refused("the range lies outside the memory"))?;
        // The emulator could show all its memory, but the program would then fail only on a real GPU.
        let pointer = part.host_pointer().filter(|_| self.placement == Placement::Host);
        pointer.ok_or_else(|| refused("the memory is not visible to the host"))
    }
}

/// Bytes of an allocation. It does not keep them alive, as a stale descriptor or command must not hold memory back.
#[derive(Clone, Debug)]
pub struct Range {
    allocation: Weak<Allocation>,
    offset: u64,
    len: u64,
}

impl Range {
    pub fn of(allocation: &Arc<Allocation>) -> Self {
        Self { allocation: Arc::downgrade(allocation), offset: 0, len: allocation.memory.len() }
    }

    pub fn len(&self) -> u64 {
        self.len
    }

    /// `size` may be `WHOLE_SIZE`.
    pub fn part(&self, offset: u64, size: u64) -> Result<Self> {
        let len = if size == vk::WHOLE_SIZE { self.len.saturating_sub(offset) } else { size };
        require!(
            offset.checked_add(len).is_some_and(|end| end <= self.len),
            "{len} bytes at offset {offset} lie outside the {} bytes that there are",
            self.len
        );
        Ok(Self { allocation: self.allocation.clone(), offset: self.offset + offset, len })
    }

    /// As much of a part as lies inside, so that a kernel's accesses to the rest are reported.
    pub fn clipped(&self, offset: u64, size: u64) -> Self {
        let offset = offset.min(self.len);
        Self { allocation: self.allocation.clone(), offset: self.offset + offset, len: size.min(self.len - offset) }
    }

    pub fn memory(&self) -> Result<Memory> {
        let memory = self.allocation.upgrade().and_then(|whole| whole.memory.slice(self.offset, self.len));
        memory.ok_or_else(|| Failure::invalid("a buffer or an image is used after its memory was freed"))
    }
}

pub struct Buffer {
    pub size: u64,
    range: OnceLock<Range>,
    /// Given when first asked for. Each buffer has a place of its own, so an overrun never lands in a neighbour.
    address: Mutex<Option<Address>>,
}

impl Buffer {
    pub fn new(size: u64) -> Self {
        Self { size, range: OnceLock::new(), address: Mutex::default() }
    }

    pub fn bind(&self, allocation: &Arc<Allocation>, offset: u64) -> Result {
        require!(offset.is_multiple_of(4), "offset {offset} lacks the buffer's alignment of {ALIGNMENT}");
        let range = Range::of(allocation).part(offset, self.size)?;
        self.range.set(range).map_err(|_| Failure::invalid("the buffer has memory already"))
    }

    pub fn range(&self) -> Result<&Range> {
        self.range.get().ok_or_else(|| Failure::invalid("a buffer has no memory bound"))
    }

    /// `name` is what faults call the buffer.
    pub fn address(&self, gpu: &Gpu, name: impl FnOnce() -> String) -> Result<u64> {
        let mut slot = self.address.lock();
        Ok(match &*slot {
            Some(address) => address.get(),
            None => slot.insert(gpu.device.expose(&self.range()?.memory()?, &name())?).get(),
        })
    }
}
