//! glam's vectors, quaternions and matrices as data that can cross to the GPU.

use crate::device_copy::plain_data;
use glam::*;

plain_data!(Vec2, Vec3, Vec3A, Vec4, Quat, Mat2, Mat3, Mat3A, Mat4, Affine2, Affine3, Affine3A);
plain_data!(DVec2, DVec3, DVec4, DQuat, DMat2, DMat3, DMat4, DAffine2, DAffine3);
plain_data!(IVec2, IVec3, IVec4, UVec2, UVec3, UVec4);
