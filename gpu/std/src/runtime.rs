//! What compiled Rust expects of its platform. The builder routes calls to these functions.

use core::alloc::{GlobalAlloc, Layout};

/// # Safety
/// Both pointers are valid for `len` bytes.
#[unsafe(no_mangle)]
unsafe extern "C" fn warpsmith_rt_memcmp(left: *const u8, right: *const u8, len: usize) -> i32 {
    // SAFETY: passed on to the caller.
    let difference = |index| unsafe { i32::from(*left.add(index)) - i32::from(*right.add(index)) };
    (0..len).map(difference).find(|&difference| difference != 0).unwrap_or(0)
}

/// LLVM's own `%` on the GPU is `x - trunc(x / y) * y`, which is wrong for large quotients.
#[unsafe(no_mangle)]
extern "C" fn warpsmith_rt_rem_float(dividend: f32, divisor: f32) -> f32 {
    libm::fmodf(dividend, divisor)
}

#[unsafe(no_mangle)]
extern "C" fn warpsmith_rt_rem_double(dividend: f64, divisor: f64) -> f64 {
    libm::fmod(dividend, divisor)
}

/// `as` from a float to a 128-bit integer, of which LLVM has only the unchecked form for the GPU.
macro_rules! saturating_casts {
    ($($name:ident: $float:ty => $integer:ty),*) => {$(
        #[unsafe(no_mangle)]
        fn $name(value: $float) -> $integer {
            match value {
                _ if value.is_nan() => 0,
                _ if value <= <$integer>::MIN as $float => <$integer>::MIN,
                _ if value >= <$integer>::MAX as $float => <$integer>::MAX,
                // SAFETY: the value is in range.
                _ => unsafe { value.to_int_unchecked() },
            }
        }
    )*};
}

saturating_casts!(
    warpsmith_rt_f32_to_u128: f32 => u128,
    warpsmith_rt_f32_to_i128: f32 => i128,
    warpsmith_rt_f64_to_u128: f64 => u128,
    warpsmith_rt_f64_to_i128: f64 => i128
);

unsafe extern "C" {
    safe fn malloc(bytes: usize) -> *mut u8;
    fn free(start: *mut u8);
}

/// The driver's heap, whose blocks are aligned to 16 bytes.
struct Heap;

#[global_allocator]
static HEAP: Heap = Heap;

// SAFETY: `malloc` gives a block of its own, or null, and larger alignments are refused.
unsafe impl GlobalAlloc for Heap {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        if layout.align() <= 16 { malloc(layout.size()) } else { core::ptr::null_mut() }
    }

    unsafe fn dealloc(&self, start: *mut u8, _: Layout) {
        // SAFETY: the caller got `start` from `alloc`.
        unsafe { free(start) }
    }
}
