//! Text from a kernel, through the driver's `printf` buffer. The simulator uses `std`'s macros.

use core::fmt::{self, Write};

unsafe extern "C" {
    fn vprintf(format: *const u8, arguments: *const *const u8) -> i32;
}

/// Gathers text, so that a line of ordinary length is not mixed with other threads' lines.
struct Line {
    bytes: [u8; 256],
    len: usize,
}

impl Line {
    fn flush(&mut self) {
        self.bytes[core::mem::take(&mut self.len)] = 0;
        // SAFETY: the format takes one C string, which this now is.
        unsafe { vprintf(c"%s".as_ptr().cast(), &self.bytes.as_ptr()) };
    }
}

impl Write for Line {
    #[inline(never)]
    fn write_str(&mut self, text: &str) -> fmt::Result {
        for byte in text.bytes().filter(|&byte| byte != 0) {
            if self.len == self.bytes.len() - 1 {
                self.flush();
            }
            self.bytes[self.len] = byte;
            self.len += 1;
        }
        Ok(())
    }
}

#[doc(hidden)]
#[inline(never)]
pub fn print(text: fmt::Arguments<'_>, end: &str) {
    let mut line = Line { bytes: [0; _], len: 0 };
    line.write_fmt(text).and_then(|()| line.write_str(end)).expect("a `fmt` function failed");
    line.flush();
}

/// Prints to the host's standard output when the host next waits for the GPU.
#[macro_export]
macro_rules! print {
    ($($format:tt)+) => {
        $crate::marker::print(::core::format_args!($($format)+), "")
    };
}

/// Prints a line to the host's standard output when the host next waits for the GPU.
#[macro_export]
macro_rules! println {
    () => {
        $crate::print!("\n")
    };
    ($($format:tt)+) => {
        $crate::marker::print(::core::format_args!($($format)+), "\n")
    };
}
