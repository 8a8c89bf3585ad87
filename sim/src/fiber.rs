//! One simulated thread's own stack and its place in the kernel.

use crate::{
    Fault,
    thread::{Thread, Wait},
};
use corosensei::{Coroutine, CoroutineResult, stack::DefaultStack};
use std::{
    cell::RefCell,
    panic::{self, AssertUnwindSafe},
    rc::Rc,
};

/// A GPU thread's largest stack. Pages are committed when touched, and a guard page ends it.
pub(crate) const STACK_BYTES: usize = 512 << 10;
/// Stacks that an OS thread keeps between launches.
const KEPT_STACKS: usize = 2048;

thread_local! {
    static SPARE_STACKS: RefCell<Vec<DefaultStack>> = const { RefCell::new(Vec::new()) };
}

pub(crate) struct Fiber<'a> {
    /// Made on the first turn, so that threads which never wait all reuse one stack. It refers to
    /// `thread`, and so is dropped first.
    coroutine: Option<Coroutine<(), Wait, ()>>,
    pub thread: Rc<Thread>,
    kernel: &'a dyn Fn(),
    /// `None` before the first turn and after the last.
    pub waiting: Option<Wait>,
}

impl<'a> Fiber<'a> {
    pub fn new(thread: Thread, kernel: &'a dyn Fn()) -> Self {
        Self { coroutine: None, thread: Rc::new(thread), kernel, waiting: None }
    }

    /// Runs until the thread waits or ends, and says whether it ended. The next turn after that
    /// starts the kernel again.
    #[inline]
    pub fn take_turn(&mut self) -> Result<bool, Box<Fault>> {
        let (thread, kernel) = (&*self.thread, self.kernel);
        let coroutine = self.coroutine.get_or_insert_with(|| {
            let stack = SPARE_STACKS.with_borrow_mut(Vec::pop).unwrap_or_else(|| {
                DefaultStack::new(STACK_BYTES).expect("no address space for a simulated stack")
            });
            // SAFETY: the thread, which never moves, and the kernel outlive the coroutine.
            unsafe {
                Coroutine::with_stack_unchecked(stack, move |yielder, ()| {
                    thread.run(yielder, kernel)
                })
            }
        });
        match thread.as_current(|| panic::catch_unwind(AssertUnwindSafe(|| coroutine.resume(())))) {
            Ok(CoroutineResult::Yield(wait)) => {
                self.waiting = Some(wait);
                Ok(false)
            }
            Ok(CoroutineResult::Return(())) => {
                self.waiting = None;
                let stack = self.coroutine.take().map(Coroutine::into_stack);
                SPARE_STACKS.with_borrow_mut(|spare| spare.extend(stack));
                Ok(true)
            }
            Err(payload) => Err(Fault::from_unwind(payload, thread)),
        }
    }
}

/// Frees the stacks that only an unusually crowded launch needed.
pub(crate) fn trim_spare_stacks() {
    SPARE_STACKS.with_borrow_mut(|spare| spare.truncate(KEPT_STACKS));
}
