//! Arrays, strings and `pNext` chains.

use std::borrow::Cow;
use std::ffi::{CStr, c_char, c_void};
use std::ptr::null_mut;

use ash::vk::{self, TaggedStructure};

/// The pointer may be null if the array is empty.
pub unsafe fn array<'a, T>(first: *const T, count: impl TryInto<usize>) -> &'a [T] {
    match count.try_into() {
        // SAFETY: the caller has so many elements there.
        Ok(count) if !first.is_null() => unsafe { std::slice::from_raw_parts(first, count) },
        _ => &[],
    }
}

/// A null pointer is the empty string.
pub unsafe fn string<'a>(text: *const c_char) -> Cow<'a, str> {
    // SAFETY: the caller's string ends in a zero.
    if text.is_null() { "".into() } else { unsafe { CStr::from_ptr(text) }.to_string_lossy() }
}

/// Vulkan's two-call idiom: with no array, gives the count, and otherwise as many items as there is room for.
pub unsafe fn enumerate_with<T, I>(
    items: &[I],
    count: *mut u32,
    first: *mut T,
    mut put: impl FnMut(*mut T, &I),
) -> vk::Result {
    // SAFETY: `count` is valid, and holds the size of the array if there is one.
    unsafe {
        let given = if first.is_null() { items.len() } else { items.len().min(*count as usize) };
        if !first.is_null() {
            items[..given].iter().enumerate().for_each(|(at, item)| put(first.add(at), item));
        }
        count.write(given as u32);
        if given < items.len() { vk::Result::INCOMPLETE } else { vk::Result::SUCCESS }
    }
}

pub unsafe fn enumerate<T: Copy>(items: &[T], count: *mut u32, first: *mut T) -> vk::Result {
    // SAFETY: as for `enumerate_with`.
    unsafe { enumerate_with(items, count, first, |place, item| place.write(*item)) }
}

/// The first structure of a type in the chain that starts at `head`, or null.
unsafe fn locate<T: TaggedStructure>(head: *const c_void) -> *mut T {
    let mut next = head.cast::<vk::BaseOutStructure>().cast_mut();
    // SAFETY: each structure of a chain starts with its type and a pointer to the next.
    unsafe {
        while !next.is_null() {
            if (*next).s_type == T::STRUCTURE_TYPE {
                return next.cast();
            }
            next = (*next).p_next;
        }
    }
    null_mut()
}

pub unsafe fn find<'a, T: TaggedStructure>(head: *const c_void) -> Option<&'a T> {
    // SAFETY: the structure has the type that it is tagged with.
    unsafe { locate::<T>(head).as_ref() }
}

/// A `pNext` chain, for safe code.
pub trait Chain {
    /// Calls `visit` if the chain has such a structure.
    fn with<T: TaggedStructure + Copy + Default>(&mut self, visit: impl FnOnce(&mut T));
}

/// A chain that the program gives. It may be read-only, so a visitor gets a copy.
pub struct Input(*const c_void);

/// A chain for the driver to fill in.
pub struct Output(*mut c_void);

impl Input {
    /// The chain must be valid for as long as this is used.
    pub unsafe fn new(head: *const c_void) -> Self {
        Self(head)
    }
}

impl Output {
    /// The chain must be valid and writable for as long as this is used.
    pub unsafe fn new<T>(head: *mut T) -> Self {
        Self(head.cast())
    }
}

impl Chain for Input {
    fn with<T: TaggedStructure + Copy + Default>(&mut self, visit: impl FnOnce(&mut T)) {
        // SAFETY: `new` was promised a valid chain.
        if let Some(mut copy) = unsafe { find::<T>(self.0) }.copied() {
            visit(&mut copy);
        }
    }
}

impl Chain for Output {
    fn with<T: TaggedStructure + Copy + Default>(&mut self, visit: impl FnOnce(&mut T)) {
        // SAFETY: `new` was promised a valid chain that may be written.
        if let Some(structure) = unsafe { locate::<T>(self.0).as_mut() } {
            visit(structure);
        }
    }
}
