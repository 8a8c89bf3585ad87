//! The driver functions that only cust's other features call, so that a program can use those too.
#![allow(non_snake_case, clippy::too_many_arguments)]

use super::symbols::Handle;
use std::ffi::c_void;

forward! {
    cuArray3DCreate_v2(handle: *mut c_void, allocate_array: *const c_void);
    cuArray3DGetDescriptor_v2(array_descriptor: *mut c_void, array: Handle);
    cuArrayDestroy(array: Handle);
    cuCtxCreate_v2(pctx: *mut c_void, flags: u32, dev: i32);
    cuCtxDestroy_v2(ctx: Handle);
    cuCtxGetApiVersion(ctx: Handle, version: *mut c_void);
    cuCtxGetCacheConfig(pconfig: *mut c_void);
    cuCtxGetDevice(device: *mut c_void);
    cuCtxGetFlags(flags: *mut c_void);
    cuCtxGetSharedMemConfig(config: *mut c_void);
    cuCtxGetStreamPriorityRange(least_priority: *mut c_void, greatest_priority: *mut c_void);
    cuCtxPopCurrent_v2(pctx: *mut c_void);
    cuCtxPushCurrent_v2(ctx: Handle);
    cuCtxSetCacheConfig(config: u32);
    cuCtxSetSharedMemConfig(config: u32);
    cuDestroyExternalMemory(ext_mem: Handle);
    cuDevicePrimaryCtxReset_v2(dev: i32);
    cuExternalMemoryGetMappedBuffer(dev_ptr: *mut c_void, ext_mem: Handle,
        buffer_desc: *const c_void);
    cuFuncSetCacheConfig(hfunc: Handle, config: u32);
    cuFuncSetSharedMemConfig(hfunc: Handle, config: u32);
    cuGraphAddKernelNode(graph_node: *mut c_void, graph: Handle, dependencies: *const c_void,
        num_dependencies: usize, node_params: *const c_void);
    cuGraphCreate(graph: *mut c_void, flags: u32);
    cuGraphDebugDotPrint(graph: Handle, path: *const c_void, flags: u32);
    cuGraphGetEdges(graph: Handle, from: *mut c_void, to: *mut c_void, num_edges: *mut c_void);
    cuGraphGetNodes(graph: Handle, nodes: *mut c_void, num_nodes: *mut c_void);
    cuGraphKernelNodeGetParams(node: Handle, node_params: *mut c_void);
    cuGraphNodeGetType(node: Handle, type_: *mut c_void);
    cuImportExternalMemory(ext_mem_out: *mut c_void, mem_handle_desc: *const c_void);
    cuLinkAddData_v2(state: Handle, type_: u32, data: *mut c_void, size: usize,
        name: *const c_void, num_options: u32, options: *mut c_void, option_values: *mut c_void);
    cuLinkComplete(state: Handle, cubin_out: *mut c_void, size_out: *mut c_void);
    cuLinkCreate_v2(num_options: u32, options: *mut c_void, option_values: *mut c_void,
        state_out: *mut c_void);
    cuLinkDestroy(state: Handle);
    cuMemAdvise(dev_ptr: u64, count: usize, advice: u32, device: i32);
    cuMemAllocManaged(dptr: *mut c_void, bytesize: usize, flags: u32);
    cuMemPrefetchAsync(dev_ptr: u64, count: usize, dst_device: i32, stream: Handle);
    cuMemcpy2D_v2(copy: *const c_void);
    cuMemcpyAtoH_v2(dst_host: *mut c_void, src_array: Handle, src_offset: usize, byte_count: usize);
    cuMemcpyDtoDAsync_v2(dst_device: u64, src_device: u64, byte_count: usize, stream: Handle);
    cuMemcpyDtoHAsync_v2(dst_host: *mut c_void, src_device: u64, byte_count: usize, stream: Handle);
    cuMemcpyHtoA_v2(dst_array: Handle, dst_offset: usize, src_host: *const c_void,
        byte_count: usize);
    cuMemcpyHtoDAsync_v2(dst_device: u64, src_host: *const c_void, byte_count: usize,
        stream: Handle);
    cuMemsetD16Async(dst_device: u64, us: u16, n: usize, stream: Handle);
    cuMemsetD16_v2(dst_device: u64, us: u16, n: usize);
    cuMemsetD32Async(dst_device: u64, ui: u32, n: usize, stream: Handle);
    cuMemsetD32_v2(dst_device: u64, ui: u32, n: usize);
    cuModuleLoad(module: *mut c_void, fname: *const c_void);
    cuModuleLoadData(module: *mut c_void, image: *const c_void);
    cuOccupancyAvailableDynamicSMemPerBlock(dynamic_smem_size: *mut c_void, func: Handle,
        num_blocks: i32, block_size: i32);
    cuOccupancyMaxPotentialBlockSize(min_grid_size: *mut c_void, block_size: *mut c_void,
        func: Handle, block_size_to_dynamic_smem_size: *const c_void, dynamic_smem_size: usize,
        block_size_limit: i32);
    cuStreamGetFlags(stream: Handle, flags: *mut c_void);
    cuStreamGetPriority(stream: Handle, priority: *mut c_void);
    cuSurfObjectCreate(surf_object: *mut c_void, res_desc: *const c_void);
    cuSurfObjectDestroy(surf_object: u64);
    cuSurfObjectGetResourceDesc(res_desc: *mut c_void, surf_object: u64);
    cuTexObjectCreate(tex_object: *mut c_void, res_desc: *const c_void, tex_desc: *const c_void,
        res_view_desc: *const c_void);
    cuTexObjectDestroy(tex_object: u64);
    cuTexObjectGetResourceDesc(res_desc: *mut c_void, tex_object: u64);
    cuTexObjectGetResourceViewDesc(res_view_desc: *mut c_void, tex_object: u64);
}
