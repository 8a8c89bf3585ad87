//! Uploads and downloads from ordinary host memory, beside the driver's plain copy.

use crate::{
    Buffer,
    bench::{Case, Contest, Rig, Work},
    driver::{Checked, symbols},
};
use anyhow::{Result, ensure};

pub fn cases(bytes: usize) -> [Case; 2] {
    let len = bytes / size_of::<u32>();
    [("upload", true), ("download", false)].map(|(op, is_upload)| {
        Case::new(op, "u32", &[len], Work::Transfer(bytes), "driver", move |rig| {
            contest(rig, len, is_upload)
        })
        .on_host_clock()
    })
}

fn contest(rig: &Rig, len: usize, is_upload: bool) -> Result<Contest<'_>> {
    let (device, bytes) = (&rig.device, len * size_of::<u32>());
    // The source holds its indices, and the target does not.
    let (mut on_device, mut on_host) = (rig.poisoned::<u32>(len)?, vec![u32::MAX; len]);
    if is_upload {
        on_host.iter_mut().zip(0..).for_each(|(element, index)| *element = index);
    } else {
        device.fill(&mut on_device, 0, 1)?;
    }
    let (mut plain_device, mut plain_host) = (rig.poisoned::<u32>(len)?, on_host.clone());
    let plain = move |_: &mut (Buffer<u32>, Vec<u32>)| {
        let (address, host) =
            (plain_device.view_mut().as_mut_ptr() as u64, plain_host.as_mut_ptr());
        // SAFETY: both sides have this size, and the driver is done with the host's on return.
        let code = unsafe {
            if is_upload {
                symbols::cuMemcpyHtoD_v2(address, host.cast(), bytes)
            } else {
                symbols::cuMemcpyDtoH_v2(host.cast(), address, bytes)
            }
        };
        Ok(code.checked()?)
    };
    Ok(Contest::new(
        (on_device, on_host),
        move |(on_device, on_host)| {
            let outcome = if is_upload {
                device.upload_to(on_host, on_device)
            } else {
                device.download_to(&*on_device, on_host)
            };
            Ok(outcome?)
        },
        (!device.is_simulator()).then_some(plain),
        move |(on_device, on_host)| {
            let expected = (len * (len - 1) / 2) as u64;
            let sums =
                [device.sum(&*on_device)?, on_host.iter().map(|&value| u64::from(value)).sum()];
            ensure!(sums == [expected; 2], "device and host sum to {sums:?}, not {expected}");
            Ok(())
        },
    ))
}
