//! Barriers and warp exchanges.

mod barrier;
mod meeting;
mod warp;

pub(crate) use barrier::{Barrier, NAMED_BARRIERS};
pub use barrier::{
    block_barrier, cluster_barrier, named_arrive, named_barrier, wait_for_previous_kernel,
};
pub(crate) use meeting::{Meeting, WARPGROUP};
pub(crate) use warp::{LANES, Warp};
pub use warp::{Word, warp_barrier, warp_exchange, warp_shuffle};
