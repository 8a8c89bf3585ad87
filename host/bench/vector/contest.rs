//! Turns an operation and a layout into a case.

use super::{Checkable, peer::Peer, reference::Expected};
use crate::{
    Buffer, Matrix, Stream, View, ViewMut,
    bench::{Case, Contest, Random, Rig, Sample, Work},
};
use anyhow::{Context, Result};

/// The shape of a case's input. A vector is one row.
#[derive(Clone, Copy)]
pub struct Layout {
    pub rows: usize,
    pub columns: usize,
    /// Where the two inputs and the output start in their buffers.
    pub offsets: [usize; 3],
}

impl Layout {
    pub fn vector(len: usize) -> Self {
        Self::matrix(1, len)
    }

    pub fn matrix(rows: usize, columns: usize) -> Self {
        Self { rows, columns, offsets: [0; 3] }
    }

    /// With the first input aligned differently from both other arrays, in every type.
    pub fn unaligned(self) -> Self {
        Self { offsets: [1, 2, 6], ..self }
    }

    pub fn len(self) -> usize {
        self.rows * self.columns
    }
}

/// A case's random inputs. Those that the operation does not read are empty.
pub struct Inputs<T> {
    arrays: [Random<T>; 2],
    pub layout: Layout,
}

impl<T: Sample> Inputs<T> {
    pub fn new(rig: &Rig, layout: Layout, count: usize) -> Result<Self> {
        let array = |which: usize| {
            rig.random(layout.offsets[which] + if which < count { layout.len() } else { 0 })
        };
        Ok(Self { arrays: [array(0)?, array(1)?], layout })
    }

    pub fn view(&self, which: usize) -> View<'_, T> {
        self.arrays[which].buffer.slice(self.layout.offsets[which]..)
    }

    pub fn matrix(&self) -> crate::Result<Matrix<'_, T>> {
        self.view(0).matrix(self.layout.rows, self.layout.columns)
    }

    pub fn at(&self, which: usize, index: usize) -> f64 {
        self.arrays[which].at(self.layout.offsets[which] + index)
    }
}

/// An operation from arrays of `T` to an array of `O`.
#[derive(Clone, Copy)]
pub struct Operation<T, O> {
    pub name: &'static str,
    pub inputs: usize,
    pub outputs: fn(Layout) -> usize,
    pub run: fn(&Stream, &Inputs<T>, ViewMut<'_, O>) -> crate::Result<()>,
    /// One element of the output.
    pub expected: fn(&Inputs<T>, usize) -> Expected,
    pub peer: Peer,
}

/// A reduction's form that returns its result.
pub type ToHost<T, O> = fn(&Stream, &Inputs<T>) -> crate::Result<O>;

/// The inputs, and each side's output.
struct State<T, O> {
    inputs: Inputs<T>,
    ours: Buffer<O>,
    theirs: Buffer<O>,
}

impl<T: Checkable, O: Sample> Operation<T, O> {
    pub fn cases(self, layouts: &[Layout]) -> Vec<Case> {
        let case = |&layout: &Layout| {
            let variant = if layout.offsets == [0; 3] { "" } else { "_unaligned" };
            self.case(variant, layout, move |rig| self.on_device(rig, layout))
        };
        layouts.iter().map(case).collect()
    }

    pub fn cases_to_host(self, layouts: &[Layout], run: ToHost<T, O>) -> Vec<Case> {
        let case = |&layout: &Layout| {
            self.case("_to_host", layout, move |rig| self.to_host(rig, layout, run)).on_host_clock()
        };
        layouts.iter().map(case).collect()
    }

    fn case(
        self,
        variant: &str,
        layout: Layout,
        prepare: impl for<'rig> Fn(&'rig Rig) -> Result<Contest<'rig>> + 'static,
    ) -> Case {
        let shape = [layout.rows, layout.columns];
        let bytes =
            self.inputs * layout.len() * size_of::<T>() + (self.outputs)(layout) * size_of::<O>();
        let (op, shape) =
            (format!("{}{variant}", self.name), &shape[usize::from(layout.rows == 1)..]);
        Case::new(op, T::NAME, shape, Work::Bytes(bytes), self.peer.name(), prepare)
    }

    fn on_device(self, rig: &Rig, layout: Layout) -> Result<Contest<'_>> {
        let (start, len) = (layout.offsets[2], (self.outputs)(layout));
        let state = State {
            inputs: Inputs::new(rig, layout, self.inputs)?,
            ours: rig.poisoned(start + len)?,
            theirs: rig.poisoned(start + len)?,
        };
        let peer = self.peer.open::<T>(rig, false)?;
        let checks_peer = peer.is_some() && self.peer.is_comparable::<T>();
        let check = move |inputs: &Inputs<T>, out: &Buffer<O>, slack: f64| {
            [0, len / 3, len - 1].into_iter().try_for_each(|index| {
                let found = rig.device.download(out.slice(start + index..=start + index))?[0];
                let outcome = (self.expected)(inputs, index).check(found, slack);
                outcome.with_context(|| format!("at index {index}"))
            })
        };
        Ok(Contest::new(
            state,
            move |state| Ok((self.run)(&rig.device, &state.inputs, state.ours.slice_mut(start..))?),
            peer.map(|peer| {
                move |state: &mut State<T, O>| {
                    let out = state.theirs.slice_mut(start..).as_mut_ptr();
                    // SAFETY: the output is as large as ours, and the rig waits before dropping it.
                    unsafe { peer.run(&state.inputs, out.cast()) }
                }
            }),
            move |state| {
                check(&state.inputs, &state.ours, 1.0)?;
                if checks_peer {
                    check(&state.inputs, &state.theirs, Expected::PEER_SLACK)
                        .context("the peer's")?;
                }
                Ok(())
            },
        ))
    }

    fn to_host(self, rig: &Rig, layout: Layout, run: ToHost<T, O>) -> Result<Contest<'_>> {
        let device = &rig.device;
        let (mut on_device, mut on_host) = (rig.poisoned::<O>(1)?, device.pinned::<O>(1)?);
        Ok(Contest::new(
            (Inputs::new(rig, layout, self.inputs)?, None),
            move |(inputs, result)| {
                *result = Some(run(device, inputs)?);
                Ok(())
            },
            self.peer.open::<T>(rig, true)?.map(|peer| {
                move |(inputs, _): &mut (Inputs<T>, _)| {
                    if self.peer.returns_to_host() {
                        // SAFETY: there is room for one result, and the call waits for it.
                        return unsafe { peer.run(inputs, on_host.write()?.as_mut_ptr().cast()) };
                    }
                    // SAFETY: there is room for one result, and the wait follows.
                    unsafe { peer.run(inputs, on_device.view_mut().as_mut_ptr().cast())? };
                    device.copy(&on_device, &mut on_host)?;
                    Ok(device.synchronize()?)
                }
            }),
            move |(inputs, result)| {
                (self.expected)(inputs, 0).check(result.context("no result")?, 1.0)
            },
        ))
    }
}
