//! Helpers for testing kernels.
