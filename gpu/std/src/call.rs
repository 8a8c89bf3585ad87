//! The host's side of a kernel's signature: arguments that were type-checked and packed.

use crate::{
    Kernel,
    param::{ByValue, Param, Span},
};
use core::{alloc::Layout, any::Any, marker::PhantomData, mem::MaybeUninit};
use smallvec::SmallVec;

/// Something on the host that can be passed where a kernel takes `P`, or a reference to it.
///
/// # Safety
/// The raw form refers to device memory that stays valid for `'launch`, and is borrowed
/// exclusively if `P` lets a kernel write. `bind` adds that memory to `uses`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be passed where the kernel takes `{P}`",
    label = "not a device buffer of the right element type and mutability",
    note = "pass `&buffer` for a slice, and `&mut buffer` for an output or atomics",
    note = "pass `buffer.rows_mut(columns)?` for `Out2d` or `Tiles`, `buffer.at(index)` for `&T`, \
            and `buffer.at_mut(index)` for `&Atomic<T>`",
    note = "host data must be uploaded first, with `device.upload(..)`"
)]
pub unsafe trait Arg<'launch, P: Param + ?Sized> {
    /// Gives the raw form.
    fn bind(self, uses: &mut Uses<'launch>) -> P::Raw;
}

/// An allocation that a call touches, so that the host can order it against other streams.
#[derive(Clone, Copy)]
pub struct Use<'launch> {
    /// The host's record of the allocation.
    pub allocation: &'launch dyn Any,
    /// Whether the kernel may write to it.
    pub writes: bool,
    /// The name of the kernel's parameter.
    pub parameter: &'static str,
    /// The address of the first element that was lent.
    pub start: usize,
    /// The number of elements that were lent.
    pub len: usize,
    /// The size of an element.
    pub element_bytes: usize,
}

/// Every allocation that a call touches.
pub type Uses<'launch> = SmallVec<[Use<'launch>; 8]>;

const CHUNK_BYTES: usize = 128;

#[derive(Clone, Copy)]
#[repr(C, align(128))]
struct Chunk(MaybeUninit<[u8; CHUNK_BYTES]>);

/// Arguments laid out as the kernel's parameter space.
#[doc(hidden)]
#[derive(Default)]
pub struct Arguments<'launch> {
    chunks: SmallVec<[Chunk; 2]>,
    end: usize,
    uses: Uses<'launch>,
}

impl<'launch> Arguments<'launch> {
    #[inline]
    pub fn push_value<T: ByValue>(&mut self, value: T) {
        self.push_slot(value);
    }

    #[inline]
    pub fn push<P: Param + ?Sized>(&mut self, name: &'static str, argument: impl Arg<'launch, P>) {
        let raw = self.bind(name, argument);
        self.push_slot(raw);
    }

    #[inline]
    pub fn push_slice<P>(&mut self, name: &'static str, argument: impl Arg<'launch, P>)
    where
        P: Param<Raw: Into<(usize, usize)>> + ?Sized,
    {
        let (address, len) = self.bind(name, argument).into();
        self.push_slot(core::ptr::with_exposed_provenance::<u8>(address));
        self.push_slot(len);
    }

    #[inline]
    fn bind<P: Param + ?Sized>(
        &mut self,
        name: &'static str,
        argument: impl Arg<'launch, P>,
    ) -> P::Raw {
        let known = self.uses.len();
        let raw = argument.bind(&mut self.uses);
        self.uses[known..].iter_mut().for_each(|used| used.parameter = name);
        raw
    }

    #[inline]
    fn push_slot<T: Copy>(&mut self, value: T) {
        const { assert!(align_of::<T>() <= CHUNK_BYTES, "a parameter aligns to at most 128 bytes") };
        let offset = claim(&mut self.end, Layout::new::<T>());
        while self.chunks.len() * CHUNK_BYTES < self.end {
            self.chunks.push(Chunk(MaybeUninit::uninit()));
        }
        // SAFETY: the chunks now reach `end`, and they and `offset` are aligned for `T`.
        unsafe { self.chunks.as_mut_ptr().byte_add(offset).cast::<T>().write(value) };
    }
}

impl<T> From<Span<T>> for (usize, usize) {
    fn from(span: Span<T>) -> Self {
        (span.start.expose_provenance(), span.len)
    }
}

/// The offset of the next slot, after which `end` lies behind it. PTX has no empty parameter.
#[inline]
fn claim(end: &mut usize, slot: Layout) -> usize {
    let offset = end.next_multiple_of(slot.align());
    *end = offset + slot.size().max(1);
    offset
}

/// Kernel `K` with its arguments. Nothing runs until a module launches it.
#[must_use = "a kernel runs only when its call is passed to `launch`"]
pub struct Call<'launch, K> {
    arguments: Arguments<'launch>,
    kernel: PhantomData<K>,
}

impl<'launch, K: Kernel> Call<'launch, K> {
    /// # Safety
    /// `arguments` holds what `K::run` unpacks, and meets the kernel's own safety conditions.
    #[doc(hidden)]
    #[inline]
    pub unsafe fn new(arguments: Arguments<'launch>) -> Self {
        Self { arguments, kernel: PhantomData }
    }

    /// Gives `consume` one pointer per PTX parameter: the form that both the driver and
    /// [`Kernel::run`] take.
    #[inline]
    pub fn with_slots<R>(&self, consume: impl FnOnce(&[*const u8]) -> R) -> R {
        let (first, mut end) = (self.arguments.chunks.as_ptr().cast::<u8>(), 0);
        let mut slots = SmallVec::<[_; 24]>::new();
        // Unlike `collect`, this folds to a few stores.
        for &slot in K::SLOTS {
            slots.push(first.wrapping_add(claim(&mut end, slot)));
        }
        consume(&slots)
    }

    /// The bytes of parameter space that the arguments fill.
    pub fn parameter_bytes(&self) -> usize {
        self.arguments.end
    }

    /// The allocations that the kernel touches.
    pub fn uses(&self) -> &[Use<'launch>] {
        &self.arguments.uses
    }
}
