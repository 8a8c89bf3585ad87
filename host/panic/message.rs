//! Formats a GPU panic's message from its template and values.
//!
//! The template is `core::fmt::Arguments`'s own encoding in the Rust release that compiles kernels.

use std::fmt::{Debug, Display};
use warpsmith_abi::panic::{Report, Text, VALUES, kind};

/// Stands for a value that the GPU could not send.
const UNKNOWN: &str = "_";

/// What the braces of a placeholder ask for. Padding is left out.
#[derive(Default)]
struct Style {
    alternate: bool,
    precision: Option<usize>,
}

pub fn of(report: &Report) -> String {
    value(report, 0, &Style::default())
}

pub fn text(text: &Text) -> String {
    let ellipsis = if text.len > Text::CAPACITY as u64 { "..." } else { "" };
    String::from_utf8_lossy(kept(text)).into_owned() + ellipsis
}

fn kept(text: &Text) -> &[u8] {
    &text.bytes[..Text::CAPACITY.min(text.len as usize)]
}

fn value(report: &Report, index: usize, style: &Style) -> String {
    if index >= VALUES {
        return UNKNOWN.to_owned();
    }
    let (kind, bits) = (report.kinds.to_le_bytes()[index], report.numbers[index]);
    let debug = kind & kind::DEBUG != 0;
    let prefix = |prefix| if style.alternate { prefix } else { "" };
    match kind & !kind::DEBUG {
        kind::UNSIGNED => bits.to_string(),
        kind::SIGNED => (bits as i64).to_string(),
        kind::LOWER_HEX => format!("{}{bits:x}", prefix("0x")),
        kind::UPPER_HEX => format!("{}{bits:X}", prefix("0x")),
        kind::BINARY => format!("{}{bits:b}", prefix("0b")),
        kind::F32 => styled(f32::from_bits(bits as u32), debug, style),
        kind::F64 => styled(f64::from_bits(bits), debug, style),
        kind::BOOL => (bits != 0).to_string(),
        kind::CHAR => styled(char::from_u32(bits as u32).unwrap_or_default(), debug, style),
        kind::TEXT => styled(text(&report.texts[index]), debug, style),
        // Only the outermost template's values are sent.
        kind::TEMPLATE => {
            let (mut message, first) = (String::new(), if index == 0 { 1 } else { VALUES });
            let argument = |number, style: &Style| value(report, first + number, style);
            if fill(kept(&report.texts[index]), argument, &mut message).is_none() {
                message += "...";
            }
            message
        }
        _ => UNKNOWN.to_owned(),
    }
}

fn styled(value: impl Display + Debug, debug: bool, style: &Style) -> String {
    match (debug, style.precision) {
        (false, None) => format!("{value}"),
        (false, Some(precision)) => format!("{value:.precision$}"),
        (true, None) => format!("{value:?}"),
        (true, Some(precision)) => format!("{value:.precision$?}"),
    }
}

/// Appends the filled template to `message`. `None` means that the template was cut short.
fn fill(
    mut template: &[u8],
    argument: impl Fn(usize, &Style) -> String,
    message: &mut String,
) -> Option<()> {
    const LONG_LITERAL: u8 = 0x80;
    const PLACEHOLDER: u8 = 0xc0;
    const ALTERNATE: usize = 1 << 23;
    const HAS_PRECISION: usize = 1 << 28;
    let mut next = 0;
    loop {
        let head = *template.split_off_first()?;
        let mut field = |is_present: bool, bytes: usize| match is_present {
            true => template.split_off(..bytes).map(|bytes| Some(little_endian(bytes))),
            false => Some(None),
        };
        let bit = |number: u8| head >> number & 1 == 1;
        match head {
            0 => return Some(()),
            PLACEHOLDER.. => {
                let flags = field(bit(0), 4)?.unwrap_or(0);
                let _width = field(bit(1), 2)?;
                let precision = field(bit(2), 2)?.unwrap_or(0);
                let number = field(bit(3), 2)?.unwrap_or(next);
                // A precision that is itself an argument is not sent.
                let precision = (flags & HAS_PRECISION != 0 && !bit(5)).then_some(precision);
                *message +=
                    &argument(number, &Style { alternate: flags & ALTERNATE != 0, precision });
                next = number + 1;
            }
            _ => {
                let len = field(head == LONG_LITERAL, 2)?.unwrap_or(head.into());
                let literal = template.split_off(..len.min(template.len()))?;
                *message += &String::from_utf8_lossy(literal);
            }
        }
    }
}

fn little_endian(bytes: &[u8]) -> usize {
    bytes.iter().rfold(0, |number, &byte| number << 8 | usize::from(byte))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn report(template: &[u8], values: &[(u8, u64)]) -> Report {
        // SAFETY: a report is all numbers.
        let mut report: Report = unsafe { std::mem::zeroed() };
        let len = template.len().min(Text::CAPACITY);
        report.texts[0].bytes[..len].copy_from_slice(&template[..len]);
        report.texts[0].len = template.len() as u64;
        report.kinds = kind::TEMPLATE.into();
        for (index, &(kind, bits)) in (1..).zip(values) {
            report.kinds |= u64::from(kind) << (8 * index);
            report.numbers[index] = bits;
        }
        report
    }

    #[test]
    fn fills_placeholders_in_order_by_number_and_with_precision() {
        let template = b"\xc0\x01 \xc5\x20\0\0\x70\x02\0\x01 \xc0\x01 \xc8\0\0\0";
        let values =
            [(kind::SIGNED, -3_i64 as u64), (kind::F64, 0.126_f64.to_bits()), (kind::OPAQUE, 0)];
        assert_eq!(of(&report(template, &values)), "-3 0.13 _ -3");
    }

    #[test]
    fn a_template_that_does_not_fit_is_cut() {
        let template = [&[0x80, 0, 4][..], &[b'a'; 1024], &[0]].concat();
        assert_eq!(of(&report(&template, &[])), "a".repeat(Text::CAPACITY - 3) + "...");
    }
}
