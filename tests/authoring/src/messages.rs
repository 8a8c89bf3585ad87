//! Panics and printing. A panic ends a GPU's context, so each case has a process of its own.

use crate::Kernels;
use authoring_kernels::{
    language::speak,
    panics::*,
    totals::{deserted_sum, sum_of_odd},
};
use std::{
    env,
    process::{Command, ExitCode},
    thread,
};
use warpsmith::{Device, Error, Grid, Result};

const CASE: &str = "AUTHORING_CASE";
const SOURCE: &str = include_str!("../kernels/src/panics.rs");

/// For each case of `misbehave`: a part of the line that panics, and the message.
const PANICS: [(&str, &str); 13] = [
    ("0 => ", "index out of bounds: the len is 2 but the index is 7"),
    ("1 => ", "range end index 5 out of range for slice of length 2"),
    ("2 => ", "attempt to divide by zero"),
    ("3 => ", "called `Option::unwrap()` on a `None` value"),
    ("4 => ", "a third value"),
    ("5 => ", "1.5 -2.0 1.500 -2 0xff true"),
    ("assert_eq!", "assertion `left == right` failed\n  left: 1.5\n right: -2.0"),
    ("in words", "assertion `left != right` failed: in words\n  left: -2\n right: -2"),
    ("8 => ", "internal error: entered unreachable code: \"this\" and é"),
    ("9 => ", "index out of bounds: the len is 4 but the index is 4"),
    ("10 => ", "called `Result::unwrap()` on an `Err` value: Unprintable"),
    ("first < second", "assertion failed: first < second"),
    ("everyone", "everyone"),
];

/// Runs the case that the parent process asked for, if there is one.
pub fn run_as_child() -> Option<ExitCode> {
    let case = env::var(CASE).ok()?;
    let device = Device::new().unwrap();
    let outcome = match case.as_str() {
        "print" => print(&device),
        "reduce" => interrupt_reduction(&device),
        "desert" => desert_reduction(&device),
        number => provoke(&device, number.parse().unwrap()),
    };
    outcome.unwrap();
    Some(ExitCode::SUCCESS)
}

fn print(device: &Device) -> Result<()> {
    let values = device.upload(&[0.1, -1e21])?;
    device.load(Kernels)?.launch(2, speak(&values))?;
    device.synchronize()
}

fn provoke(device: &Device, case: usize) -> Result<()> {
    let (values, mut out) = (device.upload(&[1.5, -2.0])?, device.zeros(1)?);
    let everyone = case == PANICS.len() - 1;
    let grid = Grid::blocks(if everyone { 100_000 } else { 4 });
    // The module is dropped before the wait, and the report must outlast it.
    let launched = device.load(Kernels)?.launch(grid, misbehave(case as u32, 0, &values, &mut out));
    let panic = match launched.and_then(|()| device.synchronize()) {
        Err(Error::Panic(panic)) => panic,
        other => panic!("expected a panic, and got {other:?}"),
    };
    let (part, message) = PANICS[case];
    let message =
        if device.is_simulator() { message } else { &message.replace("Unprintable", "_") };
    let line = 1 + SOURCE.lines().position(|line| line.contains(part)).unwrap();
    assert_eq!((panic.kernel.as_str(), panic.message.as_str()), ("misbehave", message));
    assert!(panic.location.contains(&format!("src/panics.rs:{line}:")), "{panic}");
    assert!(everyone || (panic.block.x, panic.thread.x) == CULPRIT, "{panic}");
    match device.download(&values) {
        Ok(_) => assert!(device.is_simulator()),
        Err(later) => assert_eq!(later.to_string(), panic.to_string()),
    }
    Ok(())
}

/// A panic in one of several blocks reaches the host in place of the result.
fn interrupt_reduction(device: &Device) -> Result<()> {
    let mut values = vec![1; 40_000];
    values[20_000] = 6;
    let x = device.upload(&values)?;
    let outcome = device.load(Kernels)?.reduce(x.len(), |total| sum_of_odd(&x, total));
    assert!(matches!(&outcome, Err(Error::Panic(p)) if p.message == "6 is even"), "{outcome:?}");
    Ok(())
}

/// Half of a block's threads leave out the reduction, whose result would be too small.
fn desert_reduction(device: &Device) -> Result<()> {
    let x = device.upload(&[1; 1000])?;
    let outcome = device.load(Kernels)?.reduce(x.len(), |total| deserted_sum(1, 32, &x, total));
    let names_the_cause = |message: &str| message.contains("left out the reduction");
    assert!(matches!(&outcome, Err(Error::Panic(p)) if names_the_cause(&p.message)), "{outcome:?}");
    Ok(())
}

/// Runs a case on the same device in a new process, and returns what it printed.
fn in_child(device: &Device, case: &str) -> String {
    let choice = device.info().number.map_or("cpu".to_owned(), |number| number.to_string());
    let mut child = Command::new(env::current_exe().unwrap());
    let output = child.env(CASE, case).env("WARPSMITH_DEVICE", choice).output().unwrap();
    assert!(output.status.success(), "case {case}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

pub fn panics_reach_the_host(device: &Device) -> Result<()> {
    thread::scope(|scope| {
        for case in 0..PANICS.len() {
            scope.spawn(move || in_child(device, &case.to_string()));
        }
    });
    Ok(())
}

pub fn a_panic_ends_a_reduction(device: &Device) -> Result<()> {
    in_child(device, "reduce");
    Ok(())
}

pub fn a_reduction_needs_every_thread(device: &Device) -> Result<()> {
    in_child(device, "desert");
    Ok(())
}

pub fn println_reaches_standard_output(device: &Device) -> Result<()> {
    let printed = in_child(device, "print");
    let mut lines: Vec<_> = printed.lines().collect();
    lines.sort_unstable();
    let expected = [
        "-1000000000000000000000 -1000000000000000000000.00 100%s Sample { index: 1, value: Some(-1e21) }",
        "0.1     0.10 100%s Sample { index: 0, value: Some(0.1) }",
    ];
    assert_eq!(lines, expected);
    Ok(())
}
