use warpsmith_std::prelude::*;

#[kernel]
fn shared_mutable_slice(_values: &mut [f32]) {}

#[kernel]
fn returns(x: f32) -> f32 {
    x
}

#[kernel]
fn keeps_its_input(_values: &'static [f32]) {}

#[kernel]
fn no_instances<T: DeviceCopy>(_value: T) {}

#[derive(Clone, Copy, DeviceCopy)]
struct Unordered(u8, u32);

#[derive(Clone, Copy, DeviceCopy)]
#[repr(u8)]
enum NotEveryByte {
    Only,
}

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct HoldsAHostReference(&'static f32);

#[warpsmith_std::address_space(shared)]
static mut TILE: [f32; 4] = [0.0; 4];

fn main() {}
