//! Shuffles and votes.

use super::memory::freeze;
use crate::{WARP_SIZE, leaf::Shuffle};
use warpsmith_sim::sync::{Word, warp_exchange, warp_shuffle};

pub use warpsmith_sim::{sync::warp_barrier as sync, thread::lane};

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
    let source = if source < WARP_SIZE { source } else { lane };
    warp_shuffle(mask, word, source, matches!(mode, Shuffle::Up | Shuffle::Down))
}

/// The `word` of each lane of `mask`.
#[track_caller]
pub(super) fn gather(mask: u32, word: u32) -> [u32; WARP_SIZE as usize] {
    warp_exchange(mask, Word::new(word)).map(freeze)
}
