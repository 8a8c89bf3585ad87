//! Five classic CUDA stumbles done right, an n-body step and a ray tracer.

pub mod nbody;
pub mod raytrace;
pub mod stumbles;

warpsmith::embed_kernels!(pub Kernels);
warpsmith::embed_kernels!(pub TooNew, "too_new");
