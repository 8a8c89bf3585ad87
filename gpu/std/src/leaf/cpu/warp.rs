//! Shuffles and votes.

use super::memory::freeze;
use crate::{WARP_SIZE, leaf::Shuffle};
use warpsmith_sim::sync::{Word, warp_exchange};

pub use warpsmith_sim::thread::lane;

#[track_caller]
pub fn sync(mask: u32) {
    warp_exchange(mask, Word::new(0));
}

#[track_caller]
pub fn ballot(mask: u32, vote: bool) -> u32 {
    gather(mask, u32::from(vote) << lane()).into_iter().fold(0, |votes, bit| votes | bit)
}

#[track_caller]
pub fn shuffle(mode: Shuffle, mask: u32, word: Word, operand: u32) -> Word {
    let (lane, operand) = (lane(), operand % WARP_SIZE);
    let source = match mode {
        Shuffle::Index => operand,
        Shuffle::Up => lane.wrapping_sub(operand),
        Shuffle::Down => lane + operand,
        Shuffle::Xor => lane ^ operand,
    };
    warp_exchange(mask, word).get(source as usize).copied().unwrap_or(word)
}

/// The `word` of each lane of `mask`.
#[track_caller]
pub(super) fn gather(mask: u32, word: u32) -> [u32; WARP_SIZE as usize] {
    warp_exchange(mask, Word::new(word)).map(freeze)
}
