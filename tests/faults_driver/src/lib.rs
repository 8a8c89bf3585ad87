//! A stand-in for NVIDIA's driver. It copies memory, runs no kernels, counts what is left
//! unreleased or misused, and fails any call on demand.
//!
//! Trailing parameters that a function ignores are left out, which the C calling convention allows.
#![allow(non_snake_case, missing_docs, clippy::missing_safety_doc)]

mod control;
mod state;

use control::Control;
use state::{CURRENT, MEMORY_BYTES, Outcome, STATE};
use std::{ffi::c_char, ptr};

/// The size of a module's one global, its link to the panic report.
const GLOBAL_BYTES: usize = 16;

/// Defines functions that run with the state locked. Names joined by `|` share a body.
macro_rules! functions {
    ($state:ident; $($($name:ident)|+ ($($parameter:tt)*) $body:block)*) => {
        $(functions!(@ $state; $($name)+; ($($parameter)*) $body);)*
    };
    (@ $state:ident; $($name:ident)+; $parameters:tt $body:block) => {$(
        #[unsafe(no_mangle)]
        #[allow(unused_unsafe, unused_variables, clippy::redundant_closure_call)]
        pub unsafe extern "C" fn $name $parameters -> u32 {
            let $state = &mut *STATE.lock().unwrap();
            // SAFETY: the caller passes the pointers that the driver's function takes.
            let outcome: Outcome = (|| unsafe { $body })();
            outcome.err().unwrap_or(0)
        }
    )+};
}

functions! { state;
    fake_set(control: &Control) { state.control = *control; Ok(()) }
    fake_get(control: &mut Control) { *control = state.control; Ok(()) }

    cuInit() { state.may_fail() }
    cuGetErrorString(code: u32, text: *mut *const c_char) {
        if code < 1000 { text.write(c"words of the fake driver".as_ptr()); Ok(()) } else { Err(1) }
    }
    cuDriverGetVersion(version: *mut i32) { state.may_fail().map(|()| *version = state.control.version) }
    cuDeviceGetCount(count: *mut i32) { state.may_fail().map(|()| *count = state.control.gpus) }
    cuDeviceGet(device: *mut i32, number: i32) { state.may_fail().map(|()| *device = number) }
    cuDeviceTotalMem_v2(bytes: *mut usize) { state.may_fail().map(|()| *bytes = MEMORY_BYTES) }
    cuDeviceGetName(name: *mut u8, _capacity: i32, device: i32) {
        let text = format!("Fake GPU {device}\0");
        state.may_fail().map(|()| name.copy_from(text.as_ptr(), text.len()))
    }
    cuDeviceGetAttribute(value: *mut i32, attribute: u32) {
        state.may_fail().map(|()| *value = match attribute {
            75 => state.control.capability / 10,
            76 => state.control.capability % 10,
            97 => 227 << 10,
            115 => state.control.has_pools.into(),
            _ => 4,
        })
    }

    cuDevicePrimaryCtxRetain(context: *mut usize) {
        state.may_fail()?;
        state.control.references += 1;
        *context = state.context;
        Ok(())
    }
    cuDevicePrimaryCtxRelease_v2() { state.release_context(); Ok(()) }
    cuCtxSetCurrent(context: usize) { CURRENT.set(context); Ok(()) }
    cuCtxGetCurrent(context: *mut usize) { *context = CURRENT.get(); Ok(()) }
    cuCtxSynchronize() {
        state.control.misuses += usize::from(state.is_capturing);
        state.work(&[])
    }

    cuStreamCreateWithPriority | cuEventCreate | cuMemPoolCreate | cuGraphInstantiateWithFlags
    (handle: *mut usize) { state.create(0).map(|new| *handle = new) }
    cuMemAlloc_v2 | cuMemAllocFromPoolAsync | cuMemAllocHost_v2
    (address: *mut usize, bytes: usize) { state.create(bytes).map(|new| *address = new) }
    cuStreamBeginCapture_v2(stream: usize) { state.work(&[stream]).map(|()| state.is_capturing = true) }
    cuStreamEndCapture(_stream: usize, graph: *mut usize) {
        state.is_capturing = false;
        state.create(0).map(|new| *graph = new)
    }
    cuStreamDestroy_v2 | cuEventDestroy_v2 | cuMemPoolDestroy | cuModuleUnload | cuGraphDestroy
    | cuGraphExecDestroy | cuMemFree_v2 | cuMemFreeAsync | cuMemFreeHost
    (handle: usize) { state.destroy(handle) }

    cuStreamSynchronize | cuStreamQuery | cuEventSynchronize | cuEventQuery
    | cuMemPoolSetAttribute | cuMemPoolTrimTo | cuFuncSetAttribute | cuLaunchKernel
    (handle: usize) { state.work(&[handle]) }
    cuEventRecord | cuStreamWaitEvent | cuGraphLaunch (first: usize, second: usize) { state.work(&[first, second]) }
    cuLaunchKernelEx(_config: usize, function: usize) { state.work(&[function]) }
    cuMemcpyAsync(target: *mut u8, source: *const u8, bytes: usize, stream: usize) {
        state.work(&[stream]).map(|()| ptr::copy(source, target, bytes))
    }
    cuMemsetD8Async(target: *mut u8, value: u8, bytes: usize, stream: usize) {
        state.work(&[stream]).map(|()| target.write_bytes(value, bytes))
    }

    cuModuleLoadDataEx(module: *mut usize, _ptx: usize, count: u32, options: *const u32, values: *const *mut u8) {
        const ERROR_LOG_BUFFER: u32 = 5;
        const LOG: &[u8] = b"ptxas fatal: Unsupported .version\0";
        if !state.control.refuses_ptx {
            return state.create(GLOBAL_BYTES).map(|new| *module = new);
        }
        for at in (0..count as usize).filter(|&at| *options.add(at) == ERROR_LOG_BUFFER) {
            (*values.add(at)).copy_from(LOG.as_ptr(), LOG.len());
        }
        Err(222)
    }
    // A function or global is its module, and so dies with it.
    cuModuleGetFunction(function: *mut usize, module: usize) { state.work(&[module]).map(|()| *function = module) }
    cuModuleGetGlobal_v2(address: *mut usize, bytes: *mut usize, module: usize) {
        state.work(&[module]).map(|()| (*address, *bytes) = (module, GLOBAL_BYTES))
    }
    cuFuncGetAttribute | cuOccupancyMaxActiveBlocksPerMultiprocessor (value: *mut i32) { state.work(&[]).map(|()| *value = 1) }
}
