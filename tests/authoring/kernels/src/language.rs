//! Ordinary Rust, which gives the same answers in a kernel as on the host.

use core::sync::atomic::{AtomicU32, Ordering};
use warpsmith_std::prelude::*;

trait Shape {
    fn area(&self) -> u64;
}

impl Shape for u32 {
    fn area(&self) -> u64 {
        u64::from(*self).pow(2)
    }
}

impl Shape for (u32, u32) {
    fn area(&self) -> u64 {
        u64::from(self.0) * u64::from(self.1)
    }
}

pub fn exercise(seed: u128, bytes: &[u8]) -> [u128; 10] {
    let (low, high) = (seed as u32, (seed >> 96) as u32);
    let (left, right) =
        (&bytes[low as usize % 8..][..high as usize % 9], &bytes[8..][..high as usize % 9]);
    let mut sorted: heapless::Vec<u8, 16> =
        seed.to_le_bytes().into_iter().filter(|byte| byte % 3 != 0).collect();
    sorted.sort_unstable();
    let shape: &dyn Shape = if low % 2 == 0 { &low } else { &(low, high) };
    let boxed: Vec<u32> = (0..low % 7).map(|index| index ^ high).collect();
    [
        seed / (seed >> 70 | 1),
        (seed as i128 % i128::from(low | 1)) as u128,
        (seed as f64).to_bits().into(),
        ((seed >> 3) as f32 * 0.7) as u128,
        (low as f32 * 1e9 % (high as f32 / 7.0 + 1.0)).to_bits().into(),
        (seed as f64 % f64::from(high | 1)).to_bits().into(),
        (left.cmp(right) as i8 + 1) as u128 * 2 + u128::from(left == right),
        sorted.iter().fold(0, |all, &byte| all << 8 | u128::from(byte)),
        shape.area().into(),
        boxed.iter().map(|&word| u128::from(word)).sum(),
    ]
}

#[kernel]
pub fn ordinary(seeds: &[u128], bytes: &[u8], out: &mut Out<[u128; 10]>) {
    out.iter_mut().for_each(|(index, out)| *out = exercise(seeds[index], bytes));
}

/// Counts threads under a lock made of `core`'s atomics.
#[kernel(block = 1)]
pub fn count_under_lock(out: &mut Out<u32>) {
    static LOCK: AtomicU32 = AtomicU32::new(0);
    static mut COUNT: u32 = 0;
    while LOCK.compare_exchange(0, 1, Ordering::Acquire, Ordering::Relaxed).is_err() {}
    // SAFETY: the lock is held.
    let ticket = unsafe {
        COUNT += 1;
        COUNT
    };
    core::sync::atomic::fence(Ordering::SeqCst);
    LOCK.store(0, Ordering::Release);
    out.iter_mut().for_each(|(_, out)| *out = ticket);
}

#[derive(Debug)]
#[allow(dead_code, reason = "only printed")]
struct Sample {
    index: usize,
    value: Option<f64>,
}

#[kernel]
pub fn speak(values: &[f64]) {
    let index = thread::global_rank();
    if let Some(&value) = values.get(index) {
        println!("{value} {value:>8.2} 100%s {:?}", Sample { index, value: Some(value) });
    }
}
