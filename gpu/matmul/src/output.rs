//! From sums to elements of C: scaling, bias, activation, a user's function, and the store.

use super::{
    Activation, Input, Real,
    activation::{gelu, relu},
    job::load_clipped,
};
use warpsmith_std::{memory, prelude::*};

/// A function that runs on each element of a product before it is stored. `S` is `f64` for `f64`
/// matrices and otherwise `f32`. Build its kernels with [`matmul_kernels!`](crate::matmul_kernels).
pub trait Epilogue<S>: DeviceCopy {
    /// The element of C at this position, given its value after scaling, bias and activation.
    fn apply(self, value: S, row: usize, column: usize) -> S;
}

/// The epilogue that changes nothing.
#[derive(Clone, Copy, Debug, Default, DeviceCopy)]
#[repr(C)]
pub struct Identity;

impl<S> Epilogue<S> for Identity {
    #[inline(always)]
    fn apply(self, value: S, _: usize, _: usize) -> S {
        value
    }
}

/// Where a kernel's sums go, and what happens to them on the way. Strides count elements.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Output {
    /// The first element.
    pub start: *mut u8,
    /// The strides between matrices, rows and columns.
    pub strides: [usize; 3],
    /// Null, or one sum for each column of the user's C, from `origin` on.
    pub bias: *const u8,
    /// The factor of the sums.
    pub alpha: f64,
    /// The factor of the old elements, which are not read if it is zero.
    pub beta: f64,
    /// The number of rows and columns.
    pub size: [u32; 2],
    /// The row and column of the user's C at which this part begins.
    pub origin: [u32; 2],
    /// Applied after the bias.
    pub activation: Activation,
    /// Whether elements are of the input type, where that is narrower than the sums.
    pub narrow: bool,
    /// Whether rows here are columns of the user's C.
    pub transposed: bool,
    /// Whether these are the partial sums of a split, which no epilogue may touch.
    pub partial: bool,
    /// Whether the job's third tensor map describes this output.
    pub mapped: bool,
}

impl Output {
    #[inline(always)]
    pub(super) fn is_narrow<T: Input>(&self) -> bool {
        T::IS_NARROW && self.narrow
    }

    /// Whether the elements for 16 bytes of sums can be stored as one pack.
    #[inline(always)]
    pub(super) fn has_packs<T: Input>(&self) -> bool {
        let bytes = if self.is_narrow::<T>() { size_of::<T>() } else { size_of::<T::Sum>() };
        let bits = self.start.addr() | ((self.strides[0] | self.strides[1]) * bytes);
        self.strides[2] == 1 && bits & (memory::pack_width::<T::Sum>() * bytes - 1) == 0
    }

    /// Multiplies sums by alpha.
    #[inline(always)]
    pub(super) fn scale<S: Real>(&self, values: &mut [S]) {
        if self.alpha != 1.0 {
            let alpha = S::of(self.alpha);
            update(values, |_, value| value * alpha);
        }
    }

    /// Applies bias, activation and `function`. `position` gives the row and column of each value.
    ///
    /// # Safety
    /// The bias is as long as the output needs.
    #[inline(always)]
    pub(super) unsafe fn finish<S: Real>(
        &self,
        function: impl Epilogue<S>,
        values: &mut [S],
        position: impl Fn(usize) -> [u32; 2],
    ) {
        if !self.bias.is_null() {
            // Clamping spares a branch for the positions that will not be stored.
            // SAFETY: the clamped index is in range.
            let bias = |index, axis: usize| unsafe {
                let line = position(index)[axis].min(self.size[axis] - 1);
                self.bias.cast::<S>().add(line as usize).read()
            };
            if self.transposed {
                update(values, |index, value| value + bias(index, 0));
            } else {
                update(values, |index, value| value + bias(index, 1));
            }
        }
        match self.activation {
            Activation::None => {}
            Activation::Relu => update(values, |_, value| relu(value)),
            Activation::Gelu => update(values, |_, value| gelu(value)),
        }
        if !self.partial {
            update(values, |index, value| {
                let [row, column] = position(index);
                let [down, across] = if self.transposed { [column, row] } else { [row, column] };
                let (down, across) =
                    ((self.origin[0] + down) as usize, (self.origin[1] + across) as usize);
                if row < self.size[0] && column < self.size[1] {
                    function.apply(value, down, across)
                } else {
                    value
                }
            });
        }
    }

    /// Finishes and stores `N` runs of `W` sums along a row, skipping what is outside the output.
    /// `position` gives the row and first column of each, and that column is a multiple of `W`.
    ///
    /// # Safety
    /// The output describes live memory, no other thread stores these elements, and the runs are
    /// evenly spaced.
    #[inline(always)]
    pub(super) unsafe fn store<T: Input, const W: usize, const N: usize>(
        &self,
        function: impl Epilogue<T::Sum>,
        matrix: u32,
        mut runs: [[T::Sum; W]; N],
        position: impl Fn(usize) -> [u32; 2],
    ) {
        self.scale(runs.as_flattened_mut());
        // SAFETY: passed on to the caller.
        unsafe {
            if self.beta != 0.0 && self.is_narrow::<T>() {
                self.add_old::<T, W, N>(matrix, &mut runs, &position);
            } else if self.beta != 0.0 {
                self.add_old::<T::Sum, W, N>(matrix, &mut runs, &position);
            }
            self.finish(function, runs.as_flattened_mut(), |index| {
                let [row, column] = position(index / W);
                [row, column + (index % W) as u32]
            });
            if self.is_narrow::<T>() {
                self.write::<T, W, N>(matrix, &runs, &position);
            } else {
                self.write::<T::Sum, W, N>(matrix, &runs, &position);
            }
        }
    }

    /// The address of a run, and how many elements the row has from there on.
    #[inline(always)]
    fn locate<E>(&self, matrix: u32, [row, column]: [u32; 2]) -> (*mut E, u32) {
        let offset = matrix as usize * self.strides[0]
            + row as usize * self.strides[1]
            + column as usize * self.strides[2];
        let valid = if row < self.size[0] { self.size[1].saturating_sub(column) } else { 0 };
        (self.start.cast::<E>().wrapping_add(offset), valid)
    }

    #[inline(always)]
    unsafe fn add_old<E: Input, const W: usize, const N: usize>(
        &self,
        matrix: u32,
        runs: &mut [[E::Sum; W]; N],
        position: impl Fn(usize) -> [u32; 2],
    ) {
        let beta = E::Sum::of(self.beta);
        update(runs.as_flattened_mut(), |index, value| {
            let [row, column] = position(index / W);
            let (place, valid) = self.locate::<E>(matrix, [row, column + (index % W) as u32]);
            // SAFETY: read only if it is inside the output.
            let [old] = unsafe { load_clipped(place, valid, false, E::NOTHING) };
            GpuFloat::mul_add(beta, old.to_sum(), value)
        });
    }

    #[inline(always)]
    unsafe fn write<E: Input, const W: usize, const N: usize>(
        &self,
        matrix: u32,
        runs: &[[E::Sum; W]; N],
        position: impl Fn(usize) -> [u32; 2],
    ) {
        // Stepping is cheap enough for a store to be predicated, where locating needs a branch.
        let gap = |axis: usize| (position(1)[axis] - position(0)[axis]) as usize;
        let step = gap(0) * self.strides[1] + gap(1) * self.strides[2];
        let (mut place, _) = self.locate::<E>(matrix, position(0));
        unroll!(for run in 0..N {
            let ((_, valid), values) =
                (self.locate::<E>(matrix, position(run)), E::from_sums(runs[run]));
            let is_pack = W > 1
                && self.strides[2] == 1
                && place.addr().is_multiple_of(memory::pack_align::<E>(W));
            // SAFETY: only elements inside the output are written, and as a pack only if aligned.
            unsafe {
                if is_pack && valid as usize >= W {
                    memory::store(place, values);
                } else {
                    unroll!(for index in 0..W {
                        if index < valid as usize {
                            memory::store(place.add(index * self.strides[2]), [values[index]]);
                        }
                    });
                }
            }
            place = place.wrapping_add(step);
        });
    }
}

/// Replaces each of a fixed number of registers.
#[inline(always)]
pub(super) fn update<S: Copy>(values: &mut [S], change: impl Fn(usize, S) -> S) {
    unroll!(for index in 0..values.len() {
        values[index] = change(index, values[index]);
    });
}

/// Moves every register `step` places towards the front. A loop can so work through an array
/// without being unrolled, although it may only use constant indices.
#[inline(always)]
pub(super) fn advance<S: Copy>(values: &mut [S], step: usize) {
    unroll!(for index in step..values.len() {
        values[index - step] = values[index];
    });
}
