//! The floating-point mode, which a thread inherits from the program's.

use std::arch::asm;

/// Rounds to nearest, keeps denormals and masks exceptions on this thread, as Rust's code assumes.
pub fn reset_float_mode() {
    // SAFETY: it sets one control register of this thread to the value that it starts a process with.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        asm!("ldmxcsr [{}]", in(reg) &0x1f80u32, options(nostack, readonly));
        #[cfg(target_arch = "aarch64")]
        asm!("msr fpcr, xzr", options(nostack, nomem));
    }
}
