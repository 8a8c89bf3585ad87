//! How each element type gets from a stage into `mma.sync`.

use super::loader::offset;
use crate::Input;
use warpsmith_std::{
    ampere,
    hopper::tma::{ROW_BYTES, swizzle},
    memory,
    prelude::*,
};

pub trait Fragments: Input {
    type Register: Copy + Default;
    /// Instructions along the depth of a step.
    const PARTS: u32;

    /// Lines `line` to `line + 16` of the operand at `stage` in dynamic shared memory, over `part`
    /// of the step. As A they are one fragment, and as B two of two registers each.
    ///
    /// # Safety
    /// The whole warp calls this, and the stage is complete. `line` is a multiple of 16.
    unsafe fn load<const K_MAJOR: bool, const IS_A: bool>(
        stage: u32,
        line: u32,
        part: u32,
    ) -> [Self::Register; 4];

    /// # Safety
    /// The whole warp calls this.
    unsafe fn multiply(sums: &mut [Self::Sum; 4], a: [Self::Register; 4], b: [Self::Register; 2]);
}

/// Which half of the lines, and which half of the depth, register `index` holds.
#[inline(always)]
fn halves<const IS_A: bool>(index: u32) -> [u32; 2] {
    if IS_A { [index % 2, index / 2] } else { [index / 2, index % 2] }
}

/// `swizzle(lane + common)` for offsets with no bits in common, where `common` is at a multiple of
/// 8 rows. Written so, most of `common` becomes an instruction's immediate offset.
#[inline(always)]
fn swizzled_sum(lane: u32, common: u32) -> u32 {
    (swizzle(lane) ^ (common % ROW_BYTES)) + common / ROW_BYTES * ROW_BYTES
}

macro_rules! narrow {
    ($($type:ty),*) => {$(
        impl Fragments for $type {
            type Register = u32;
            const PARTS: u32 = 4;

            #[inline(always)]
            unsafe fn load<const K_MAJOR: bool, const IS_A: bool>(stage: u32, line: u32, part: u32) -> [u32; 4] {
                let ([lines, depths], row) = (halves::<IS_A>(warp::lane_id() / 8), warp::lane_id() % 8);
                let own = offset::<Self, K_MAJOR>(8 * lines, 8 * depths) + row * ROW_BYTES;
                let first = shared::address_of(shared::dynamic::<u8>().as_ptr()) + stage;
                let address = first + swizzled_sum(own, offset::<Self, K_MAJOR>(line, 16 * part));
                // SAFETY: passed on to the caller.
                unsafe { if K_MAJOR { ampere::load_tiles::<false>(address) } else { ampere::load_tiles::<true>(address) } }
            }

            #[inline(always)]
            unsafe fn multiply(sums: &mut [f32; 4], a: [u32; 4], b: [u32; 2]) {
                // SAFETY: passed on to the caller.
                unsafe { ampere::multiply::<Self>(sums, a, b) }
            }
        }
    )*};
}

narrow!(f16, bf16);

impl Fragments for f64 {
    type Register = f64;
    const PARTS: u32 = 2;

    /// A and B may agree on any order of k. In this one, neither layout has bank conflicts.
    #[inline(always)]
    unsafe fn load<const K_MAJOR: bool, const IS_A: bool>(
        stage: u32,
        line: u32,
        part: u32,
    ) -> [f64; 4] {
        let (own_line, place) = (warp::lane_id() / 4, warp::lane_id() % 4);
        memory::array(|index| {
            let [lines, depths] = halves::<IS_A>(index as u32);
            let k = 4 * place + ((2 * part + depths) ^ place);
            let within = swizzled_sum(
                offset::<Self, K_MAJOR>(own_line, k),
                offset::<Self, K_MAJOR>(line + 8 * lines, 0),
            );
            let source = shared::dynamic::<u8>().as_ptr().wrapping_add((stage + within) as usize);
            // SAFETY: inside the stage.
            unsafe { memory::load::<f64, 1>(source.cast())[0] }
        })
    }

    #[inline(always)]
    unsafe fn multiply(sums: &mut [f64; 4], a: [f64; 4], b: [f64; 2]) {
        // SAFETY: passed on to the caller.
        unsafe { ampere::multiply_f64(sums, a, b) }
    }
}
