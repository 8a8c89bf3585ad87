//! Bit patterns that stand for "no value", and survive copies and float arithmetic.

use std::{ops::Range, ptr};

/// Fills global memory that has not been written. It is a quiet NaN in every float type.
pub(crate) const UNWRITTEN: u32 = 0xfffa_ffd7;
/// The high half of a register that a wgmma holds. The low half says where its value is kept.
/// It is a signalling NaN, so that what arithmetic makes of it is not taken for the register itself.
pub(crate) const IN_FLIGHT: u32 = 0x7faa;
/// The bits of that half which arithmetic keeps: all but the sign and the quiet bit.
pub(crate) const KEPT: u32 = 0x7fbf;
/// Signalling NaNs of `f32` and `f64`, each with the quiet NaN that arithmetic turns it into.
pub(crate) const PROBES: [(&[u8], &[u8]); 2] = [
    (&0xffa5_c3a7_u32.to_ne_bytes(), &0xffe5_c3a7_u32.to_ne_bytes()),
    (&0xfff5_c3a7_a5c3_a7a5_u64.to_ne_bytes(), &0xfffd_c3a7_a5c3_a7a5_u64.to_ne_bytes()),
];

fn unwritten_byte(address: usize) -> u8 {
    UNWRITTEN.to_ne_bytes()[address % 4]
}

/// The memory at `addresses` as plain bytes. Any padding keeps whatever bits it has.
///
/// # Safety
/// The memory is live for `'a`, its provenance is exposed, and nothing writes it meanwhile.
pub(crate) unsafe fn bytes<'a>(addresses: Range<usize>) -> &'a [u8] {
    let start = ptr::with_exposed_provenance::<u8>(addresses.start);
    // SAFETY: the assembly is empty. As it could have written the bytes, they count as initialised.
    unsafe {
        std::arch::asm!("/* {} */", in(reg) start, options(nostack, preserves_flags));
        std::slice::from_raw_parts(start, addresses.len())
    }
}

/// # Safety
/// The memory is writable, and its provenance is exposed.
pub(crate) unsafe fn fill(addresses: Range<usize>) {
    for address in addresses {
        // SAFETY: passed on to the caller.
        unsafe { ptr::with_exposed_provenance_mut::<u8>(address).write(unwritten_byte(address)) };
    }
}

/// Whether the memory is as [`fill`] left it.
///
/// # Safety
/// As for [`bytes`].
pub(crate) unsafe fn is_intact(addresses: Range<usize>) -> bool {
    // SAFETY: passed on to the caller.
    let bytes = unsafe { bytes(addresses.clone()) };
    addresses.zip(bytes).all(|(address, &byte)| byte == unwritten_byte(address))
}
