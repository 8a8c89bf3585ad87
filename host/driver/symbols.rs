//! The driver functions that cust and Warpsmith call, as forwarders to the driver opened at run time.
#![allow(non_snake_case, clippy::too_many_arguments)]

use std::{
    cell::RefCell,
    ffi::{CStr, c_char, c_void},
};

/// A context, module, function, stream or event.
pub type Handle = *mut c_void;

/// `CUlaunchConfig`.
#[repr(C)]
pub struct LaunchConfig {
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub shared_bytes: u32,
    pub stream: Handle,
    pub attributes: *const LaunchAttribute,
    pub attribute_count: u32,
}

/// `CUlaunchAttribute`.
#[repr(C)]
pub struct LaunchAttribute {
    pub id: u32,
    pub value: [u64; 8],
}

macro_rules! call_driver {
    ($name:ident($($argument:ident: $type:ty),*)) => {{
        type Function = unsafe extern "C" fn($($type),*) -> u32;
        // SAFETY: this is the function's signature in cuda.h.
        static FUNCTION: std::sync::LazyLock<Option<Function>> = std::sync::LazyLock::new(|| unsafe { super::look_up(stringify!($name)) });
        // SAFETY: the forwarder's caller meets the driver's conditions.
        super::record(stringify!($name), FUNCTION.map_or(super::NOT_FOUND, |function| unsafe { function($($argument),*) }))
    }};
}

macro_rules! forward {
    ($($name:ident($($argument:ident: $type:ty),*);)*) => {$(
        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $name($($argument: $type),*) -> u32 {
            call_driver!($name($($argument: $type),*))
        }
    )*};
}

forward! {
    cuInit(flags: u32);
    cuDriverGetVersion(version: *mut i32);
    cuGetErrorString(code: u32, text: *mut *const c_char);

    cuDeviceGet(device: *mut i32, number: i32);
    cuDeviceGetAttribute(value: *mut i32, attribute: u32, device: i32);
    cuDeviceGetCount(count: *mut i32);
    cuDeviceGetName(name: *mut c_char, capacity: i32, device: i32);
    cuDeviceTotalMem_v2(bytes: *mut usize, device: i32);
    cuDevicePrimaryCtxRetain(context: *mut Handle, device: i32);
    cuDevicePrimaryCtxRelease_v2(device: i32);
    cuDevicePrimaryCtxSetFlags_v2(device: i32, flags: u32);
    cuCtxGetCurrent(context: *mut Handle);
    cuCtxSetCurrent(context: Handle);
    cuCtxSynchronize();
    cuCtxGetLimit(value: *mut usize, limit: u32);
    cuCtxSetLimit(limit: u32, value: usize);

    cuStreamCreateWithPriority(stream: *mut Handle, flags: u32, priority: i32);
    cuStreamDestroy_v2(stream: Handle);
    cuStreamSynchronize(stream: Handle);
    cuStreamWaitEvent(stream: Handle, event: Handle, flags: u32);
    cuEventCreate(event: *mut Handle, flags: u32);
    cuEventDestroy_v2(event: Handle);
    cuEventElapsedTime(milliseconds: *mut f32, start: Handle, end: Handle);
    cuEventQuery(event: Handle);
    cuEventRecord(event: Handle, stream: Handle);
    cuEventSynchronize(event: Handle);

    cuModuleGetFunction(function: *mut Handle, module: Handle, name: *const c_char);
    cuModuleGetGlobal_v2(address: *mut u64, bytes: *mut usize, module: Handle, name: *const c_char);
    cuModuleUnload(module: Handle);
    cuFuncGetAttribute(value: *mut i32, attribute: u32, function: Handle);
    cuFuncSetAttribute(function: Handle, attribute: u32, value: i32);
    cuOccupancyMaxActiveBlocksPerMultiprocessor(blocks: *mut i32, function: Handle, threads: i32, shared_bytes: usize);
    cuLaunchKernel(function: Handle, grid_x: u32, grid_y: u32, grid_z: u32, block_x: u32, block_y: u32,
        block_z: u32, shared_bytes: u32, stream: Handle, slots: *mut *mut c_void, extra: *mut *mut c_void);
    cuLaunchKernelEx(config: *const LaunchConfig, function: Handle, slots: *mut *mut c_void, extra: *mut *mut c_void);

    cuMemAlloc_v2(address: *mut u64, bytes: usize);
    cuMemFree_v2(address: u64);
    cuMemAllocHost_v2(pointer: *mut *mut c_void, bytes: usize);
    cuMemFreeHost(pointer: *mut c_void);
    cuMemGetInfo_v2(free: *mut usize, total: *mut usize);
    cuMemcpyHtoD_v2(target: u64, source: *const c_void, bytes: usize);
    cuMemcpyDtoH_v2(target: *mut c_void, source: u64, bytes: usize);
    cuMemcpyDtoD_v2(target: u64, source: u64, bytes: usize);
    cuMemcpyAsync(target: u64, source: u64, bytes: usize, stream: Handle);
    cuMemsetD8_v2(target: u64, value: u8, bytes: usize);
    cuMemsetD8Async(target: u64, value: u8, bytes: usize, stream: Handle);
    cuTensorMapEncodeTiled(map: *mut c_void, data_type: u32, rank: u32, address: u64, extent: *const u64,
        pitch: *const u64, box_extent: *const u32, steps: *const u32, interleave: u32, swizzle: u32,
        l2_promotion: u32, fill: u32);
}

thread_local! {
    /// What the driver's compiler said during this thread's last module load.
    pub static JIT_LOG: RefCell<String> = const { RefCell::new(String::new()) };
}

/// Also asks for the error log, which cust cannot.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuModuleLoadDataEx(
    module: *mut Handle,
    image: *const c_void,
    count: u32,
    options: *mut u32,
    values: *mut *mut c_void,
) -> u32 {
    const ERROR_LOG_BUFFER: u32 = 5;
    const ERROR_LOG_BUFFER_SIZE: u32 = 6;
    let mut log = vec![0_u8; 16 << 10];
    let (mut all_options, mut all_values): (Vec<u32>, Vec<*mut c_void>) = (0..count as usize)
        // SAFETY: the caller passes `count` options and values.
        .map(|index| unsafe { (*options.add(index), *values.add(index)) })
        .chain([(ERROR_LOG_BUFFER_SIZE, std::ptr::without_provenance_mut(log.len()))])
        .chain([(ERROR_LOG_BUFFER, log.as_mut_ptr().cast())])
        .unzip();
    let (count, options, values) = (count + 2, all_options.as_mut_ptr(), all_values.as_mut_ptr());
    let code = call_driver!(cuModuleLoadDataEx(
        module: *mut Handle, image: *const c_void, count: u32, options: *mut u32, values: *mut *mut c_void
    ));
    JIT_LOG
        .set(CStr::from_bytes_until_nul(&log).unwrap_or_default().to_string_lossy().into_owned());
    code
}
