//! The kernels of the gallery.
#![no_std]

pub mod nbody;
pub mod raytrace;
pub mod stumbles;
pub mod twins;
