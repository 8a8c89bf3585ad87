//! Text from a kernel.
