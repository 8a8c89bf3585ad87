//! Memory and streams pass between Warpsmith and other libraries with no copy.

use cudarc::driver::{CudaContext, DevicePtrMut};
use ndarray::{Array, s};
use std::process::ExitCode;
use warpsmith::{
    Arch, Device, Error, Result,
    interop::cust::{
        memory::{CopyDestination, DeviceBuffer, DevicePointer, DeviceSlice},
        stream::{Stream, StreamFlags},
    },
};
use warpsmith_testkit::{Suite, named};

/// Long enough that work which was not ordered would be seen half done.
const LEN: usize = 1 << 24;

fn borrowed_memory_is_shared_and_never_freed(device: &Device) -> Result<()> {
    let mut owner = device.upload(&[1, 2, 3, 4_i32])?;
    let address = device.lend_mut(owner.slice_mut(1..3))?.expose_provenance() as u64;
    // SAFETY: the two elements are the owner's, which is left alone until the buffer is dropped.
    let mut borrowed = unsafe { device.borrow_memory::<i32>(address, 2)? };
    assert_eq!(device.sum(&borrowed)?, 5);
    device.new_stream()?.fill(&mut borrowed, 20, 10)?;
    drop(borrowed);
    let _would_reuse_freed_memory = device.zeros::<i32>(4)?;
    assert_eq!(device.download(&owner)?, [1, 20, 30, 4]);
    Ok(())
}

fn impossible_addresses_are_refused(device: &Device) -> Result<()> {
    for (address, len) in [(0, 1), (0x1002, 1), (0x1000, usize::MAX)] {
        // SAFETY: each is refused before it is used.
        let borrowed = unsafe { device.borrow_memory::<f32>(address, len) };
        assert!(matches!(borrowed, Err(Error::Shape(_))), "{address:#x}");
    }
    Ok(())
}

fn arrays_of_any_layout_go_there_and_back(device: &Device) -> Result<()> {
    let array = Array::from_iter(0..24_i32).into_shape_with_order((2, 3, 4)).unwrap();
    for view in
        [array.view(), array.t(), array.slice(s![..;-1, 1.., ..;2]), array.slice(s![..0, .., ..])]
    {
        let buffer = device.upload_array(&view)?;
        assert_eq!(device.download(&buffer)?, Vec::from_iter(view.iter().copied()));
        assert_eq!(device.download_array(&buffer, view.raw_dim())?, view);
    }
    let error = device.download_array(&device.upload_array(&array)?, (4, 5)).unwrap_err();
    assert_eq!(error.to_string(), "24 elements are not an array of shape [4, 5]");
    Ok(())
}

fn we_work_on_custs_memory_and_stream(device: &Device) -> Result<()> {
    device.make_current()?;
    let (theirs, stream) = (
        DeviceBuffer::from_slice(&vec![3_u32; LEN]).unwrap(),
        Stream::new(StreamFlags::NON_BLOCKING, None).unwrap(),
    );
    // An upload from pageable memory may still be under way.
    warpsmith::interop::cust::context::CurrentContext::synchronize().unwrap();
    {
        // SAFETY: both outlive this block, in which cust leaves them alone.
        let (ours, mut buffer) = unsafe {
            let ours = device.borrow_stream(stream.as_inner().cast())?;
            let buffer = ours.borrow_memory::<u32>(theirs.as_device_ptr().as_raw(), LEN)?;
            (ours, buffer)
        };
        assert_eq!(ours.sum(&buffer)?, 3 * LEN as u64);
        ours.fill(&mut buffer, 0, 1)?;
    }
    assert!(theirs.as_host_vec().unwrap().into_iter().eq(0..LEN as u32));
    stream.synchronize().unwrap();
    Ok(())
}

fn cust_reads_our_buffer(device: &Device) -> Result<()> {
    let mut ours = device.alloc::<u32>(LEN)?;
    device.new_stream()?.fill(&mut ours, 0, 1)?;
    let address = DevicePointer::<u32>::from_raw(device.lend(&ours)? as u64);
    device.synchronize()?;
    let mut copy = vec![0; LEN];
    // SAFETY: the buffer has this length and outlives the slice.
    unsafe { DeviceSlice::from_raw_parts(address, LEN) }.copy_to(&mut copy).unwrap();
    assert!(copy.into_iter().eq(0..LEN as u32));
    Ok(())
}

fn we_work_on_cudarcs_memory_and_streams(device: &Device) -> Result<()> {
    let context = CudaContext::new(0).unwrap();
    for stream in [context.default_stream(), context.new_stream().unwrap()] {
        let mut theirs = stream.clone_htod(&vec![3_u32; LEN]).unwrap();
        {
            let (address, _in_use) = theirs.device_ptr_mut(&stream);
            // SAFETY: both outlive this block, and the upload is queued on that stream.
            let mut buffer = unsafe {
                device
                    .borrow_stream(stream.cu_stream().cast())?
                    .borrow_memory::<u32>(address, LEN)?
            };
            assert_eq!(device.sum(&buffer)?, 3 * LEN as u64);
            device.fill(&mut buffer, 0, 1)?;
        }
        assert!(stream.clone_dtoh(&theirs).unwrap().into_iter().eq(0..LEN as u32));
    }
    Ok(())
}

fn cudarc_writes_our_buffer(device: &Device) -> Result<()> {
    let stream = CudaContext::new(0).unwrap().new_stream().unwrap();
    let mut ours = device.alloc::<u32>(LEN)?;
    device.fill(&mut ours, 1, 0)?;
    // SAFETY: the stream is declared before the buffer and so outlives it. cudarc's slice is
    // leaked, so it frees nothing.
    unsafe {
        let address =
            device.borrow_stream(stream.cu_stream().cast())?.lend_mut(ours.slice_mut(5..))?;
        let mut theirs = stream.upgrade_device_ptr::<u32>(address as u64, LEN - 5);
        stream.memset_zeros(&mut theirs).unwrap();
        theirs.leak();
    }
    assert_eq!(device.sum(&ours)?, 5);
    Ok(())
}

fn main() -> ExitCode {
    let anywhere = named![
        borrowed_memory_is_shared_and_never_freed,
        impossible_addresses_are_refused,
        arrays_of_any_layout_go_there_and_back
    ];
    let with_a_driver = named![
        we_work_on_custs_memory_and_stream,
        cust_reads_our_buffer,
        we_work_on_cudarcs_memory_and_streams,
        cudarc_writes_our_buffer
    ];
    let every_gpu = [Arch::Sm75];
    (Suite::default().on_simulator(None, &anywhere))
        .on_gpus(&every_gpu, &anywhere)
        .on_gpus(&every_gpu, &with_a_driver)
        .run()
}
