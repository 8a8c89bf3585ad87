//! What the tests and the fake share. Each compiles this file.

/// How the fake behaves, and what it has seen.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Control {
    pub version: i32,
    pub gpus: i32,
    pub capability: i32,
    pub has_pools: bool,
    /// The number of the call that fails, counted from 1, or 0 for none.
    pub failing_call: usize,
    /// The code that it fails with.
    pub code: u32,
    /// Whether every later call fails too, as after a kernel has crashed.
    pub is_sticky: bool,
    /// Whether PTX is refused, with a log.
    pub refuses_ptx: bool,

    /// The calls so far, less those that ready a thread or give something back.
    pub calls: usize,
    /// References to the context that have not been given back.
    pub references: usize,
    /// Handles and allocations that were only freed by the context's end.
    pub leaks: usize,
    /// Calls with a dead handle or without the context, and waits that would ruin a capture.
    pub misuses: usize,
}

impl Control {
    pub const HEALTHY: Self = Self {
        version: 13000,
        gpus: 1,
        capability: 90,
        has_pools: true,
        failing_call: 0,
        code: 0,
        is_sticky: false,
        refuses_ptx: false,
        calls: 0,
        references: 0,
        leaks: 0,
        misuses: 0,
    };
}
