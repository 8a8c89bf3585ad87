//! Events, graphs and pinned memory.
