//! Launches a Rust-CUDA project's kernels with plain cust.

use cuda_builder::Ptxas;
use cust::{error::CudaResult, memory::DeviceBox, prelude::*};
use std::process::ExitCode;
use warpsmith::{Arch, Device};
use warpsmith_testkit::{Suite, named};

static PTX: &str = include_str!(concat!(env!("OUT_DIR"), "/resources/kernels.ptx"));

#[derive(Clone, Copy)]
#[repr(transparent)]
struct Settings(rust_cuda_kernels::Settings);

// SAFETY: it holds no pointer.
unsafe impl cust::memory::DeviceCopy for Settings {}

fn one_module_holds_every_kernel() {
    let ptxas = Ptxas::find().unwrap();
    for (kernel, shared_bytes) in [("add", 0), ("roots", 0), ("reverse", 512)] {
        let used = ptxas.assemble(PTX, kernel, Arch::Sm75).unwrap();
        // The dynamic array's alignment pads the static ones.
        assert!(
            (shared_bytes..=2 * shared_bytes).contains(&used.shared_bytes),
            "{kernel}: {used:?}"
        );
    }
    assert!(PTX.contains("st.shared") && PTX.contains("ld.shared"), "{PTX}");
}

fn plain_cust_launches_them(_: &Device) -> warpsmith::Result<()> {
    launch_all().unwrap();
    Ok(())
}

fn launch_all() -> CudaResult<()> {
    let _context = cust::quick_init()?;
    // What `println!` needs for floats.
    cust::context::CurrentContext::set_resource_limit(
        cust::context::ResourceLimit::StackSize,
        8192,
    )?;
    let module = Module::from_ptx(PTX, &[])?;
    let stream = Stream::new(StreamFlags::NON_BLOCKING, None)?;

    let numbers: Vec<f32> = (0..1000).map(|index| index as f32).collect();
    let (input, sums) = (numbers.as_slice().as_dbuf()?, [f32::NAN; 1000].as_slice().as_dbuf()?);
    let (width, roots) = (DeviceBox::new(&16_u32)?, [f32::NAN; 128].as_slice().as_dbuf()?);
    let values = Vec::from_iter(0..128_u32).as_slice().as_dbuf()?;
    let settings = Settings(rust_cuda_kernels::Settings { negate: true, scale: 0.5 });
    let add = module.get_function("add")?;
    let (_, block) = add.suggested_launch_configuration(0, 0.into())?;
    // SAFETY: each launch passes its kernel's parameters, and buffers that cover its grid.
    unsafe {
        let (start, len) = (input.as_device_ptr(), input.len());
        launch!(add<<<1000_u32.div_ceil(block), block, 0, stream>>>(start, len, start, len, sums.as_device_ptr()))?;
        launch!(module.roots<<<(2, 2), (8, 4), 0, stream>>>(settings, width.as_device_ptr(), roots.as_device_ptr()))?;
        launch!(module.reverse<<<2, 64, 256, stream>>>(values.as_device_ptr()))?;
    }
    stream.synchronize()?;

    assert_eq!(sums.as_host_vec()?, Vec::from_iter(numbers.iter().map(|x| 2.0 * x)));
    assert_eq!(
        roots.as_host_vec()?,
        Vec::from_iter(numbers[..128].iter().map(|x| -0.5 * x.sqrt()))
    );
    let reversed = (0..128).map(|index| (index ^ 63) + 32 + 1000 * (index % 32));
    assert_eq!(values.as_host_vec()?, Vec::from_iter(reversed));
    Ok(())
}

fn main() -> ExitCode {
    Suite::default()
        .plain([("one_module_holds_every_kernel", one_module_holds_every_kernel as fn())])
        .on_gpus(&[Arch::Sm75], &named![plain_cust_launches_them])
        .run()
}
