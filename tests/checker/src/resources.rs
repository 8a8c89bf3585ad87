//! The simulator's stacks and memory, each watched in a process of its own.

use crate::{Kernels, seeded};
use checker_kernels::ordinary;
use std::{
    env, fs,
    process::{Command, Output},
};
use warpsmith::{Device, Grid, Result};

fn child(task: &str, size: usize) -> Output {
    let mut command = Command::new(env::current_exe().unwrap());
    command.env("RAYON_NUM_THREADS", "1").args(["child", task, &size.to_string()]).output().unwrap()
}

pub fn run_as_child(task: &str, size: &str) -> Result<()> {
    let size: u32 = size.parse().unwrap();
    let device = if task == "plain" { Device::cpu()? } else { seeded(0)? };
    let (module, mut words) = (device.load(Kernels)?, device.upload(&[1_u32; 32])?);
    if task == "recurse" {
        return module.launch(32, ordinary::recurse(size, &mut words));
    }
    // SAFETY: the kernel uses two words.
    module.launch(Grid::blocks(size as usize), unsafe { ordinary::count_blocks(&mut words) })?;
    assert_eq!(device.download(&words)?[1], 1 + size);
    let status = fs::read_to_string("/proc/self/status").unwrap();
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap();
    print!("{}", peak.trim_end_matches("kB").trim());
    Ok(())
}

/// The other lanes' stacks lie next to the one that overflows, and a guard page between them.
pub fn a_stack_overflow_ends_the_process(_: &Device) -> Result<()> {
    assert!(child("recurse", 100).status.success());
    let Output { status, stderr, .. } = child("recurse", 1000);
    let message = String::from_utf8_lossy(&stderr);
    assert!(message.contains("overflowed its 512 KiB stack"), "{message}");
    assert_eq!(status.code(), None, "expected a signal, but got {status}");
    Ok(())
}

pub fn memory_does_not_follow_the_grid(_: &Device) -> Result<()> {
    for task in ["plain", "checked"] {
        let [few, many] = [100, 50_000].map(|blocks| {
            let Output { stdout, stderr, .. } = child(task, blocks);
            let kibibytes = String::from_utf8_lossy(&stdout).parse::<u32>();
            kibibytes.unwrap_or_else(|_| panic!("{}", String::from_utf8_lossy(&stderr)))
        });
        assert!(many < few + 1000, "{task}: the peak grew from {few} to {many} KiB");
    }
    Ok(())
}
