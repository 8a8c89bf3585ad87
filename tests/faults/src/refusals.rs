//! Requests that cannot be met.

use warpsmith::{Device, Error, Info, Result};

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
