//! Descriptions of arrays for Hopper's tensor memory accelerator.

use crate::{
    DeviceCopy, Error, Result, View, ViewMut,
    context::Context,
    driver::{Checked, symbols},
};
use warpsmith_abi::TensorLayout;
use warpsmith_std::{
    call::{Arg, Uses},
    hopper::tma::{self, ROW_BYTES, RawTensorMap},
};

/// A stack of matrices in a buffer, as a kernel takes it through `&TensorMap<T>`.
///
/// A copy moves one box, whose rows are 128 bytes long.
pub struct TensorMap<'a, T> {
    raw: RawTensorMap,
    data: View<'a, T>,
    writes: bool,
}

impl<'a, T: DeviceCopy> TensorMap<'a, T> {
    /// A map for loads.
    ///
    /// `extent` is the columns, rows and matrices, and `pitch` the elements from row to row and
    /// from matrix to matrix. The data and both pitches must be aligned to 16 bytes.
    pub fn new(
        data: impl Into<View<'a, T>>,
        extent: [usize; 3],
        pitch: [usize; 2],
        box_rows: u32,
    ) -> Result<Self> {
        let data = data.into();
        const { assert!(matches!(size_of::<T>(), 2 | 4 | 8), "TMA moves elements of 2, 4 or 8 bytes") };
        let [columns, rows, matrices] = extent.map(|side| side as u128);
        let pitch_bytes = pitch.map(|pitch| pitch as u128 * size_of::<T>() as u128);
        let fits = extent.iter().all(|side| (1..=1 << 31).contains(side))
            && pitch_bytes.iter().all(|&bytes| bytes % 16 == 0 && bytes < 1 << 40)
            && data.as_ptr().addr().is_multiple_of(16)
            && (1..=256).contains(&box_rows)
            && (matrices - 1) * pitch[1] as u128 + (rows - 1) * pitch[0] as u128 + columns
                <= data.len() as u128;
        if !fits {
            return Err(Error::Shape(format!(
                "a tensor map of extent {extent:?}, pitch {pitch:?} and {box_rows} box rows does not suit {} elements \
                 at {:p}: it must lie inside them, be aligned to 16 bytes and have 1 to 256 box rows",
                data.len(),
                data.as_ptr(),
            )));
        }
        let layout = TensorLayout {
            address: data.as_ptr().expose_provenance() as u64,
            element_bytes: size_of::<T>() as u32,
            extent: extent.map(|side| side as u64),
            pitch: pitch_bytes.map(|bytes| bytes as u64),
            box_extent: [ROW_BYTES / size_of::<T>() as u32, box_rows],
        };
        Ok(Self { raw: encode(&data.allocation.context, &layout)?, data, writes: false })
    }

    /// A map for loads and stores. The arguments are those of [`Self::new`], and a row must be a
    /// multiple of 16 bytes long, because stores write no less.
    pub fn new_mut(
        data: impl Into<ViewMut<'a, T>>,
        extent: [usize; 3],
        pitch: [usize; 2],
        box_rows: u32,
    ) -> Result<Self> {
        if !extent[0].is_multiple_of(16 / size_of::<T>()) {
            return Err(Error::Shape(format!(
                "TMA cannot store rows of {} elements: they must be a multiple of 16 bytes",
                extent[0]
            )));
        }
        Ok(Self { writes: true, ..Self::new(data.into().0, extent, pitch, box_rows)? })
    }
}

pub(crate) fn encode(context: &Context, layout: &TensorLayout) -> Result<RawTensorMap> {
    const NO_INTERLEAVE: u32 = 0;
    const SWIZZLE_128_BYTES: u32 = 3;
    const PROMOTE_128_BYTES: u32 = 2;
    const PROMOTE_256_BYTES: u32 = 3;
    const FILL_WITH_ZEROS: u32 = 0;
    if !context.enter()? {
        return Ok(RawTensorMap::simulated(*layout));
    }
    // Copies do no arithmetic, so the unsigned integer of the same size serves for every type.
    let data_type = layout.element_bytes / 2;
    let (box_extent, steps) = ([layout.box_extent[0], layout.box_extent[1], 1], [1; 3]);
    // Where rows straddle cache lines, the wider fetch made products up to a fifth slower.
    let starts_on_lines = layout.pitch[0].is_multiple_of(ROW_BYTES.into());
    let promotion = if starts_on_lines { PROMOTE_256_BYTES } else { PROMOTE_128_BYTES };
    let mut raw = RawTensorMap([0; 16]);
    // SAFETY: the driver reads arrays of rank 3 and writes 128 bytes at a 64-byte boundary.
    unsafe {
        symbols::cuTensorMapEncodeTiled(
            (&raw mut raw).cast(),
            data_type,
            3,
            layout.address,
            layout.extent.as_ptr(),
            layout.pitch.as_ptr(),
            box_extent.as_ptr(),
            steps.as_ptr(),
            NO_INTERLEAVE,
            SWIZZLE_128_BYTES,
            promotion,
            FILL_WITH_ZEROS,
        )
    }
    .checked()?;
    Ok(raw)
}

// SAFETY: the map lies inside the borrowed view, whose use is recorded. Stores are unsafe, and need
// a map that was made from an exclusive borrow.
unsafe impl<'a, T: DeviceCopy> Arg<'a, tma::TensorMap<T>> for TensorMap<'a, T> {
    fn bind(self, uses: &mut Uses<'a>) -> RawTensorMap {
        self.data.bind_span(self.writes, uses);
        self.raw
    }
}
