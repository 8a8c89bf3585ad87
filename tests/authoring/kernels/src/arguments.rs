//! Kernels that hand their arguments back.

use warpsmith_std::{glam::*, prelude::*};

#[derive(Clone, Copy, Debug, PartialEq, DeviceCopy)]
#[repr(C)]
pub struct Padded {
    pub small: u8,
    pub wide: f64,
    pub middle: u16,
}

#[derive(Clone, Copy, Debug, PartialEq, DeviceCopy)]
#[repr(C, align(16))]
pub struct Aligned(pub [f32; 3]);

#[derive(Clone, Copy, Debug, PartialEq, DeviceCopy)]
#[repr(C, align(64))]
pub struct Line(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, DeviceCopy)]
#[repr(C)]
pub struct Mixed(
    pub u8,
    pub Padded,
    pub i16,
    pub Aligned,
    pub [u8; 3],
    pub u128,
    pub f16,
    pub Line,
);

#[kernel]
pub fn echo(
    a: u8,
    b: Padded,
    c: i16,
    _nothing: (),
    d: Aligned,
    e: [u8; 3],
    f: u128,
    g: f16,
    h: Line,
    out: &mut Sink<Mixed>,
) {
    out.set(0, Mixed(a, b, c, d, e, f, g, h));
}

#[derive(Clone, Copy, ByValue)]
#[repr(u8)]
pub enum Step {
    Keep,
    Add(i8),
    Scale { by: f64, negate: bool },
}

#[kernel]
pub fn apply(step: Step, sign: char, offset: &f64, changed: &Atomic<u32>, values: &mut Out<f64>) {
    for (_, value) in values.iter_mut() {
        let stepped = match step {
            Step::Keep => continue,
            Step::Add(term) => *value + f64::from(term),
            Step::Scale { by, negate } => *value * if negate { -by } else { by },
        };
        *value = if sign == '−' { stepped - offset } else { stepped + offset };
        changed.fetch_add(1);
    }
}

pub fn place(point: Vec3, turn: Quat, camera: Mat4, shift: Vec2) -> Vec4 {
    camera.inverse() * (turn * point.normalize() + shift.extend(point.length())).extend(1.0)
}

#[kernel]
pub fn transform(
    flag: u8,
    turn: Quat,
    camera: Mat4,
    shift: Vec2,
    points: &[Vec3],
    out: &mut Out<Vec4>,
) {
    for (index, out) in out.iter_mut() {
        *out = place(points[index], turn, camera, shift) * f32::from(flag);
    }
}
