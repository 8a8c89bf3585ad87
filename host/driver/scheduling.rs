//! Driver functions for pools, graphs and pinned memory.
