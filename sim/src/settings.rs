//! What the simulator checks.

/// What the simulator checks while it runs kernels.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Settings {}
