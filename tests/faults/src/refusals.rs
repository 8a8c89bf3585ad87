//! Requests that cannot be met.

use warpsmith::{
    Arch, BuiltIn, Device, Embedded, Error, Grid, Info, Instance, Result,
    image::{Entry, Image},
};
use warpsmith_kernels::vector::fill::fill_with;
use warpsmith_std::Kernel;

pub fn running_out_of_memory_is_survived(device: &Device) -> Result<()> {
    for (len, size) in [(1 << 48, "1048576.0 GiB"), (usize::MAX, "68719476736.0 GiB")] {
        let error = device.zeros::<f32>(len).unwrap_err();
        assert!(matches!(error, Error::OutOfMemory { .. }), "{error}");
        let message = error.to_string();
        assert!(message.contains(&len.to_string()) && message.contains(size), "{message}");
    }
    assert_eq!(device.sum(&device.upload(&[1, 2_i32])?)?, 3);
    Ok(())
}

pub fn another_devices_buffer_is_refused(device: &Device) -> Result<()> {
    let foreign = Device::cpu()?.zeros::<f32>(4)?;
    assert!(matches!(device.sum(&foreign), Err(Error::WrongDevice)));
    assert!(matches!(device.download(&foreign), Err(Error::WrongDevice)));
    Ok(())
}

pub fn a_bad_gpu_number_is_named(_: &Device) -> Result<()> {
    let gpus = Info::gpus()?.len() as u32;
    for asked in [gpus, u32::MAX] {
        let error = Device::gpu(asked).err();
        assert!(
            matches!(error, Some(Error::NoSuchGpu { number, count }) if (number, count) == (asked, gpus))
        );
    }
    Ok(())
}

/// A kernel whose PTX is from a version that no driver knows.
struct FromTheFuture;

// SAFETY: the PTX never loads, so it does nothing that the kernel would not.
unsafe impl Embedded for FromTheFuture {
    const IMAGE: &'static Image = &Image {
        archs: &[Arch::Sm75],
        entries: &[Entry {
            name: <fill_with<f32>>::NAME,
            parameters: "",
            layout: <fill_with<f32>>::LAYOUT.0,
            unit: 0,
        }],
        units: &[&[(Arch::Sm75, ".version 99.0\n.target sm_75\n.address_size 64\n")]],
    };
}

pub fn refused_ptx_comes_with_the_drivers_log(device: &Device) -> Result<()> {
    let (module, mut buffer) = (device.load(FromTheFuture)?, device.zeros::<f32>(1)?);
    let error = module.launch(Grid::threads(1), fill_with::<f32>(1.0, &mut buffer)).unwrap_err();
    assert!(matches!(&error, Error::PtxRefused { log, .. } if log.contains("99.0")), "{error}");
    assert!(error.to_string().contains("update the NVIDIA driver"), "{error}");
    assert_eq!(device.sum(&buffer)?, 0.0);
    Ok(())
}

pub fn impossible_launches_are_refused(device: &Device) -> Result<()> {
    let (module, mut buffer) = (device.load(BuiltIn)?, device.zeros::<f32>(1)?);
    let cases = [
        (Grid::blocks((1, 65_536)), "65536"),
        (Grid::blocks(1_usize << 32), "4294967296"),
        (Grid::blocks(1).block(2048), "2048"),
    ];
    for (grid, value) in cases {
        let error = module.launch(grid, fill_with::<f32>(1.0, &mut buffer)).unwrap_err();
        assert!(matches!(error, Error::BadLaunch { .. }), "{error}");
        assert!(error.to_string().contains(value), "{error}");
    }
    assert_eq!(device.download(&buffer)?, [0.0]);
    Ok(())
}
