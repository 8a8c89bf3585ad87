//! What a benchmark is made of.

use super::Rig;
use anyhow::Result;
use rand::prelude::*;
use std::{cell::RefCell, rc::Rc};

/// Which cases to list.
#[derive(Clone, Copy, Debug)]
pub struct Plan {
    /// Whether the device is the simulator, which only gets small shapes.
    pub simulated: bool,
    /// Whether to sweep every type, size and layout, and not just the main ones.
    pub full: bool,
    /// Chooses the shapes that are drawn at random.
    pub seed: u64,
}

impl Plan {
    /// A generator for those shapes.
    pub fn shapes(&self) -> StdRng {
        StdRng::seed_from_u64(self.seed)
    }
}

/// What one call of an operation has to do.
#[derive(Clone, Copy, Debug)]
pub enum Work {
    /// Read or write this many bytes of device memory.
    Bytes(usize),
    /// Move this many bytes between host and device.
    Transfer(usize),
    /// This many floating-point operations.
    Flops(usize),
}

/// How a case is timed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Clock {
    /// GPU events around calls that were all queued before the first began. Calls must not wait.
    Device,
    /// The host's clock, until the stream is idle. For calls that return their result.
    Host,
}

type Prepare = dyn for<'rig> Fn(&'rig Rig) -> Result<Contest<'rig>>;

/// One operation on one type and shape. It holds no memory until it is prepared.
pub struct Case {
    /// The operation with any variant, such as `sum` or `sum_unaligned`.
    pub op: String,
    /// The element type.
    pub dtype: &'static str,
    /// The sizes.
    pub shape: Vec<usize>,
    /// What one call does.
    pub work: Work,
    /// The name of what it is compared with.
    pub peer: &'static str,
    /// How both sides are timed.
    pub clock: Clock,
    prepare: Box<Prepare>,
}

impl Case {
    /// A case on the device's clock.
    pub fn new(
        op: impl Into<String>,
        dtype: &'static str,
        shape: &[usize],
        work: Work,
        peer: &'static str,
        prepare: impl for<'rig> Fn(&'rig Rig) -> Result<Contest<'rig>> + 'static,
    ) -> Self {
        let (op, shape, prepare) = (op.into(), shape.to_vec(), Box::new(prepare));
        Self { op, dtype, shape, work, peer, clock: Clock::Device, prepare }
    }

    /// The same case on the host's clock.
    pub fn on_host_clock(self) -> Self {
        Self { clock: Clock::Host, ..self }
    }

    /// `op/dtype/shape`, such as `matmul/f32/64x32x16`.
    pub fn name(&self) -> String {
        let sizes: Vec<_> = self.shape.iter().map(usize::to_string).collect();
        format!("{}/{}/{}", self.op, self.dtype, sizes.join("x"))
    }

    /// Makes the case's data.
    pub fn prepare<'rig>(&self, rig: &'rig Rig) -> Result<Contest<'rig>> {
        (self.prepare)(rig)
    }
}

/// One call of an operation, or the check of its output.
pub type Step<'rig> = Box<dyn FnMut() -> Result<()> + 'rig>;

/// A prepared case.
pub struct Contest<'rig> {
    /// Runs our operation once.
    pub ours: Step<'rig>,
    /// Runs the peer's once, if the peer is installed.
    pub peer: Option<Step<'rig>>,
    /// Fails unless the outputs of the latest runs are right.
    pub check: Step<'rig>,
}

impl<'rig> Contest<'rig> {
    /// A contest whose three steps share `state`, which usually holds the buffers.
    pub fn new<S: 'rig>(
        state: S,
        ours: impl FnMut(&mut S) -> Result<()> + 'rig,
        peer: Option<impl FnMut(&mut S) -> Result<()> + 'rig>,
        check: impl FnMut(&mut S) -> Result<()> + 'rig,
    ) -> Self {
        fn step<'rig, S: 'rig>(
            state: &Rc<RefCell<S>>,
            mut run: impl FnMut(&mut S) -> Result<()> + 'rig,
        ) -> Step<'rig> {
            let state = state.clone();
            Box::new(move || run(&mut state.borrow_mut()))
        }
        let state = Rc::new(RefCell::new(state));
        let peer = peer.map(|peer| step(&state, peer));
        Self { ours: step(&state, ours), peer, check: step(&state, check) }
    }

    /// Runs each side once, which loads its kernels, and checks the outputs.
    pub fn verify(&mut self, rig: &Rig) -> Result<()> {
        (self.ours)()?;
        self.peer.as_mut().map_or(Ok(()), |peer| peer())?;
        rig.device.synchronize()?;
        (self.check)()
    }
}
