//! Reductions with a user's own states, and with a user's mistakes.

use warpsmith_std::{fuse::Fold, memory::array, prelude::*};

/// Counts each value of the low four bits, in the largest state that is allowed.
#[kernel(block = 100)]
pub fn tally(x: &[u32], total: &mut Total<[u32; 16]>) {
    let add = |a: [u32; 16], b: [u32; 16]| array(|k| a[k] + b[k]);
    x.map(|x| array(|k| u32::from(x as usize % 16 == k))).reduce(Fold([0; 16], add), total);
}

/// The exclusive or of the low three bytes, in a state that fills no whole word.
#[kernel(block = 1)]
pub fn parity(x: &[u32], total: &mut Total<[u8; 3]>) {
    let join = |a: [u8; 3], b: [u8; 3]| array(|k| a[k] ^ b[k]);
    x.map(|x| array(|k| x.to_le_bytes()[k])).reduce(Fold([0; 3], join), total);
}

/// A sum that only so many blocks reach, and so many threads of each.
#[kernel(block = 64)]
pub fn deserted_sum(blocks: u32, threads: u32, x: &[u32], total: &mut Total<u64>) {
    if thread::block_idx().x < blocks && thread::rank() < threads {
        x.sum(total);
    }
}

#[kernel]
pub fn sum_of_odd(x: &[u32], total: &mut Total<u64>) {
    let checked = |x: u32| {
        assert!(x % 2 == 1, "{x} is even");
        x
    };
    x.map(checked).sum(total);
}
