//! Shuffles and votes.

use crate::leaf::Shuffle;
use core::{arch::asm, mem::MaybeUninit};

#[inline(always)]
pub fn lane() -> u32 {
    unsafe extern "C" {
        #[link_name = "llvm.nvvm.read.ptx.sreg.laneid"]
        safe fn lane_id() -> u32;
    }
    lane_id()
}

#[inline(always)]
pub fn sync(mask: u32) {
    // SAFETY: a `Group`'s mask holds the caller.
    unsafe { asm!("bar.warp.sync {};", in(reg32) mask, options(nostack)) }
}

#[inline(always)]
pub fn ballot(mask: u32, vote: bool) -> u32 {
    let votes;
    // SAFETY: a `Group`'s mask holds the caller.
    unsafe {
        asm!(
            "{{ .reg .pred p; setp.ne.b32 p, {vote}, 0; vote.sync.ballot.b32 {votes}, p, {mask}; }}",
            vote = in(reg32) u32::from(vote),
            votes = out(reg32) votes,
            mask = in(reg32) mask,
            options(nostack, nomem),
        );
    }
    votes
}

#[inline(always)]
pub fn shuffle(mode: Shuffle, mask: u32, word: MaybeUninit<u32>, operand: u32) -> MaybeUninit<u32> {
    let received;
    macro_rules! shuffle {
        ($mode:literal, $last_lane:literal) => {
            // SAFETY: a `Group`'s mask holds the caller.
            unsafe {
                asm!(
                    concat!("shfl.sync.", $mode, ".b32 {}, {}, {}, ", $last_lane, ", {};"),
                    out(reg32) received,
                    in(reg32) word,
                    in(reg32) operand,
                    in(reg32) mask,
                    options(nostack, nomem),
                )
            }
        };
    }
    match mode {
        Shuffle::Index => shuffle!("idx", 31),
        Shuffle::Up => shuffle!("up", 0),
        Shuffle::Down => shuffle!("down", 31),
        Shuffle::Xor => shuffle!("bfly", 31),
    }
    received
}
