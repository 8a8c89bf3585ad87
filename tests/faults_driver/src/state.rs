//! The fake's bookkeeping.

use crate::control::Control;
use std::{cell::Cell, collections::BTreeMap, sync::Mutex};

pub const MEMORY_BYTES: usize = 64 << 20;
const OUT_OF_MEMORY: u32 = 2;
const INVALID_CONTEXT: u32 = 201;
const INVALID_HANDLE: u32 = 400;

pub struct State {
    pub control: Control,
    /// The memory behind each live handle or allocation, by address.
    resources: BTreeMap<usize, Vec<u8>>,
    /// Changes when the context is destroyed, which leaves threads with a stale one.
    pub context: usize,
    /// A wait for the whole context would ruin the capture.
    pub is_capturing: bool,
}

pub static STATE: Mutex<State> = Mutex::new(State {
    control: Control::HEALTHY,
    resources: BTreeMap::new(),
    context: 1,
    is_capturing: false,
});

thread_local! {
    pub static CURRENT: Cell<usize> = const { Cell::new(0) };
}

pub type Outcome<T = ()> = Result<T, u32>;

impl State {
    pub fn release_context(&mut self) {
        self.control.references -= 1;
        if self.control.references == 0 {
            self.control.leaks += std::mem::take(&mut self.resources).len();
            self.context += 1;
        }
    }

    /// Counts a call, and fails it if its turn has come.
    pub fn may_fail(&mut self) -> Outcome {
        let Control { calls, failing_call, code, is_sticky, .. } = &mut self.control;
        *calls += 1;
        let fails = *calls == *failing_call || *is_sticky && (1..*calls).contains(failing_call);
        if fails { Err(*code) } else { Ok(()) }
    }

    /// The same for a call that needs the context, and these handles.
    pub fn work(&mut self, handles: &[usize]) -> Outcome {
        self.check(handles)?;
        self.may_fail()
    }

    pub fn create(&mut self, bytes: usize) -> Outcome<usize> {
        self.work(&[])?;
        if bytes + self.resources.values().map(Vec::len).sum::<usize>() > MEMORY_BYTES {
            return Err(OUT_OF_MEMORY);
        }
        let memory = vec![0; bytes.max(1)];
        let address = memory.as_ptr().expose_provenance();
        self.resources.insert(address, memory);
        Ok(address)
    }

    pub fn destroy(&mut self, handle: usize) -> Outcome {
        self.check(&[handle])?;
        self.resources.remove(&handle);
        Ok(())
    }

    fn check(&mut self, handles: &[usize]) -> Outcome {
        let code = if CURRENT.get() != self.context || self.control.references == 0 {
            INVALID_CONTEXT
        } else if !handles.iter().all(|handle| self.resources.contains_key(handle)) {
            INVALID_HANDLE
        } else {
            return Ok(());
        };
        self.control.misuses += 1;
        Err(code)
    }
}
