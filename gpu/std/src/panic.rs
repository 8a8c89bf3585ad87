//! What a panic does on the GPU.
//!
//! The handler is inlined wherever a kernel panics, and folds to one marker call whose arguments
//! are a few registers. After optimisation the builder joins those calls into one path to
//! [`warpsmith_rt_report`]. So a kernel that can panic has no call and no stack.

use crate::{
    atomic::{Atomic, Order, Scope},
    leaf, thread, unroll,
};
use core::{
    mem::transmute,
    panic::{Location, PanicInfo, PanicMessage},
    ptr::{null, without_provenance},
};
use warpsmith_abi::panic::{Format, Link, Report, Text, VALUES, WORDS, kind};

type Word = *const u8;

unsafe extern "C" {
    /// The bits of the [`Format`] of a `fmt` function.
    safe fn __warpsmith_format(function: Word) -> u32;
    /// The bytes from `start` to the end of its object, or zero if the optimiser cannot tell.
    safe fn __warpsmith_object_size(start: Word) -> usize;
    #[rustfmt::skip]
    fn __warpsmith_panic(
        location: Word,
        kinds: Word,
        _: Word,
        _: Word,
        _: Word,
        _: Word,
        _: Word,
        _: Word,
        _: Word,
        _: Word,
        _: Word,
        _: Word,
        _: Word,
        _: Word,
        _: Word,
        _: Word,
    ) -> !;
}

/// A number's bits, or a string's address and length.
#[derive(Clone, Copy)]
struct Value {
    kind: u8,
    word: Word,
    len: usize,
}

impl Value {
    const OPAQUE: Self = Self { kind: kind::OPAQUE, word: null(), len: 0 };

    #[inline(always)]
    fn number(kind: u8, bits: u64) -> Self {
        Self { kind, word: without_provenance(bits as usize), len: 0 }
    }

    /// The text or template of a `core::fmt::Arguments`, whose second word is odd for plain text.
    #[inline(always)]
    fn message([template, arguments]: [Word; 2]) -> Self {
        match arguments.addr() {
            text if text & 1 == 1 => Self { kind: kind::TEXT, word: template, len: text >> 1 },
            _ => Self {
                kind: kind::TEMPLATE,
                word: template,
                len: __warpsmith_object_size(template),
            },
        }
    }

    /// # Safety
    /// `place` and `function` are the two words of a formatting argument.
    #[inline(always)]
    unsafe fn of_argument([mut place, function]: [Word; 2]) -> Self {
        const VTABLE_FIRST_METHOD: usize = 3;
        // SAFETY: the format says what `function` would read at `place`.
        unsafe {
            let mut format = Format::from_bits(__warpsmith_format(function));
            if format.kind == kind::DYNAMIC {
                let [data, vtable] = place.cast::<[Word; 2]>().read();
                let method = vtable.cast::<Word>().add(VTABLE_FIRST_METHOD).read();
                (place, format) = (data, Format::from_bits(__warpsmith_format(method)));
            }
            const { assert!(Format::MAX_DEPTH == 3) };
            let follow = |place: Word, step| match format.depth > step {
                true => place.cast::<Word>().read(),
                false => place,
            };
            let place = follow(follow(follow(place, 0), 1), 2);
            let bits = match (format.kind & !kind::DEBUG, format.bytes) {
                (kind::OPAQUE | kind::DYNAMIC, _) => return Self::OPAQUE,
                (kind::TEMPLATE, _) => return Self::message(place.cast::<[Word; 2]>().read()),
                (kind::TEXT, _) => {
                    let text = place.cast::<&str>().read();
                    return Self { kind: format.kind, word: text.as_ptr(), len: text.len() };
                }
                (_, 1) => place.read().into(),
                (_, 2) => place.cast::<u16>().read().into(),
                (_, 4) => place.cast::<u32>().read().into(),
                _ => place.cast::<u64>().read(),
            };
            let spare = 64 - 8 * u32::from(format.bytes);
            let signed = format.kind == kind::SIGNED;
            Self::number(
                format.kind,
                if signed { ((bits << spare) as i64 >> spare) as u64 } else { bits },
            )
        }
    }
}

#[inline(always)]
#[rustfmt::skip]
fn raise(location: *const Location<'_>, [a, b, c, d, e, f, g]: [Value; VALUES]) -> ! {
    let kinds = [a.kind, b.kind, c.kind, d.kind, e.kind, f.kind, g.kind, 0];
    let word = without_provenance::<u8>;
    // SAFETY: these are the words that `warpsmith_rt_report` reads.
    unsafe {
        __warpsmith_panic(
            location.cast(), word(usize::from_le_bytes(kinds)),
            a.word, word(a.len), b.word, word(b.len), c.word, word(c.len), d.word, word(d.len),
            e.word, word(e.len), f.word, word(f.len), g.word, word(g.len),
        )
    }
}

#[panic_handler]
fn capture(info: &PanicInfo<'_>) -> ! {
    // SAFETY: in the pinned release of Rust, a message refers to a `fmt::Arguments`, which is a
    // template and an array of arguments. Each of those is a value's address and a `fmt` function.
    let message = *unsafe { transmute::<PanicMessage<'_>, &[Word; 2]>(info.message()) };
    let first = Value::message(message);
    let arguments = message[1].cast::<[Word; 2]>();
    let count = match first.kind {
        kind::TEXT => 0,
        _ => __warpsmith_object_size(arguments.cast()) / size_of::<[Word; 2]>(),
    };
    macro_rules! values {
        ($($index:literal)*) => {
            [first, $(match $index < count {
                // SAFETY: within the array. A run-time width has a null address and is skipped.
                true if unsafe { !(*arguments.add($index))[0].is_null() } => unsafe {
                    Value::of_argument(*arguments.add($index))
                },
                _ => Value::OPAQUE,
            }),*]
        };
    }
    raise(info.location().map_or(null(), |location| location), values!(0 1 2 3 4 5))
}

/// Stands in for `core`'s function, so that the commonest panic is little work for the optimiser.
#[unsafe(no_mangle)]
extern "C" fn warpsmith_rt_panic_bounds_check(index: usize, len: usize, at: &Location<'_>) -> ! {
    const TEMPLATE: &[u8] = b"\x20index out of bounds: the len is \xc0\x12 but the index is \xc0\0";
    let message = Value { kind: kind::TEMPLATE, word: TEMPLATE.as_ptr(), len: TEMPLATE.len() };
    let (none, number) = (Value::OPAQUE, |value| Value::number(kind::UNSIGNED, value as u64));
    raise(at, [message, number(len), number(index), none, none, none, none])
}

#[unsafe(export_name = "warpsmith_panic_link")]
static mut LINK: Link = Link { report: 0, unit: 0, claimed: 0 };

/// Lets the first thread that panics write the host's report, and then ends the launch.
///
/// # Safety
/// `words` are the arguments that [`raise`] gave the marker.
#[unsafe(no_mangle)]
unsafe extern "C" fn warpsmith_rt_report(words: &[Word; WORDS], entry: u32) -> ! {
    // SAFETY: the host set the link before any launch, and keeps the report while kernels run.
    // The claims let one thread write it.
    unsafe {
        let report = LINK.report as *mut Report;
        if report.is_null() {
            leaf::thread::trap();
        }
        // The module's own claim keeps a whole grid of failing threads off the bus.
        let claim = Atomic::from_ptr(&raw mut LINK.claimed);
        if claim.swap(1) == 0 && Atomic::from_ptr(&raw mut (*report).claimed).swap(1) == 0 {
            // Numbers go first and one at a time, so that few registers are live at any point.
            unroll!(for index in 0..VALUES {
                (&raw mut (*report).numbers[index])
                    .write_volatile(words[2 + 2 * index].addr() as u64);
                (&raw mut (*report).texts[index].len)
                    .write_volatile(words[3 + 2 * index].addr() as u64);
            });
            (&raw mut (*report).kinds).write_volatile(words[1].addr() as u64);
            unroll!(for index in 0..VALUES {
                if words[3 + 2 * index].addr() != 0 {
                    copy_text(words[2 + 2 * index], &raw mut (*report).texts[index]);
                }
            });
            let location = &*words[0].cast::<Location<'_>>();
            (*report).file.len = location.file().len() as u64;
            copy_text(location.file().as_ptr(), &raw mut (*report).file);
            (*report).line = location.line();
            (*report).column = location.column();
            (*report).unit = LINK.unit;
            (*report).entry = entry;
            (*report).block = thread::block_idx();
            (*report).thread = thread::thread_idx();
            let complete = Atomic::from_ptr(&raw mut (*report).complete);
            complete.with(Order::Release, Scope::System).store(1);
            crate::atomic::fence(Scope::System);
        } else {
            // A trap here would cut the writer short. Its trap ends this thread too.
            while claim.load() != 0 {
                leaf::timing::sleep(1000);
            }
        }
    }
    leaf::thread::trap()
}

/// # Safety
/// `text` is the caller's to write, and holds the length of the string at `start`.
#[inline(always)]
unsafe fn copy_text(start: *const u8, text: *mut Text) {
    // SAFETY: passed on to the caller.
    unsafe {
        // ptxas would unroll a loop of known length, and the kernel would pay in registers.
        unroll!(
            1,
            for index in 0..Text::CAPACITY as u32 {
                if u64::from(index) >= (&raw const (*text).len).read_volatile() {
                    break;
                }
                let byte = start.add(index as usize).read_volatile();
                (&raw mut (*text).bytes[index as usize]).write_volatile(byte);
            }
        );
    }
}
