//! Warp primitives beyond shuffles and votes.
