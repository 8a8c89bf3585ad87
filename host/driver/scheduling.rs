//! Driver functions for pools, graphs and pinned memory.
#![allow(non_snake_case)]

use super::symbols::Handle;
use std::ffi::c_void;

forward! {
    cuLaunchHostFunc(stream: Handle, function: unsafe extern "C" fn(*mut c_void), argument: *mut c_void);
}
