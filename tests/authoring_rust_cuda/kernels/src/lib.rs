//! Kernels in the style of Rust-CUDA 0.3, which name nothing of Warpsmith's own.
#![cfg_attr(target_os = "cuda", no_std, feature(register_attr), register_attr(nvvm_internal))]
#![allow(improper_ctypes_definitions, clippy::missing_safety_doc)]

extern crate alloc;

mod shared_memory;

use cuda_std::{prelude::*, GpuFloat};

/// Not `DeviceCopy` in Warpsmith's sense: plain cust checks no types.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Settings {
    pub negate: bool,
    pub scale: f32,
}

#[kernel]
pub unsafe fn add(a: &[f32], b: &[f32], c: *mut f32) {
    let index = thread::index_1d() as usize;
    if index < a.len() {
        *c.add(index) = a[index] + b[index];
    }
}

#[kernel]
pub unsafe fn roots(settings: Settings, width: &u32, out: *mut f32) {
    let place = thread::index_2d();
    let index = place.y * width + place.x;
    let root = GpuFloat::sqrt(index as f32) * settings.scale;
    *out.add(index as usize) = if settings.negate { -root } else { root };
    if thread::first() {
        let sides: Vec<u32> = [thread::block_dim_x(), thread::block_dim_y()].to_vec();
        assert_eq!(sides[0] * thread::grid_dim_x(), *width);
        println!("blocks of {:?}, scaled by {}", sides, settings.scale);
    }
}
