//! Faults that other Rust-to-PTX compilers have had. tests/authoring runs the same features.

use crate::fixture::{Fixture, builds, compile};
use std::sync::LazyLock;
use warpsmith_build::{Arch, Compiled, Ptxas, Resources};

const SOURCE: &str = r#"
use core::sync::atomic::{self, AtomicU32, Ordering};
use warpsmith_std::atomic::{Order, Scope, fence};

#[kernel] pub fn scoped(cell: &Atomic<u32>) {
    cell.fetch_add(1);
    cell.with(Order::AcqRel, Scope::Block).fetch_max(2);
    let seen = cell.with(Order::Acquire, Scope::Device).load();
    fence(Scope::Device);
    cell.with(Order::Release, Scope::System).store(seen);
}

#[kernel] pub fn from_core(out: &mut Sink<u32>) {
    static CELL: AtomicU32 = AtomicU32::new(0);
    out.set(0, CELL.fetch_add(1, Ordering::AcqRel));
    atomic::fence(Ordering::Acquire);
}

#[derive(Clone, Copy, DeviceCopy)] #[repr(C, align(16))] pub struct Wide(u8, f64, [u16; 3]);
#[kernel] pub fn mixed(small: u8, wide: Wide, bytes: [u8; 3], values: &[f32]) {}

#[kernel] pub fn library(x: f32, y: f64, big: u128, out: &mut Sink<f64>) {
    let quotient = big / (big >> 80 | 1);
    out.set(0, f64::from(x.sin() % x.exp()) + y.cos() % y.ln() + quotient as f64);
}

#[kernel] pub fn failing(index: usize, values: &[f32], out: &mut Sink<f32>) {
    assert_ne!(values[index], 0.0, "at {index}");
    out.set(0, *values.iter().max_by(|a, b| a.partial_cmp(b).unwrap()).expect("values"));
}

#[kernel] pub fn indexed(index: usize, values: &[f32], out: &Atomic<f32>) {
    out.store(values[index]);
}

#[inline(never)] fn helper<T: DeviceCopy>() -> Shared<T> { shared![T; 64] }
#[kernel] pub fn apart(index: usize) {
    shared![u32; 64].set(index, 1);
    shared![u32; 64].set(index, 2);
    helper::<u32>().set(index, 3);
    helper::<i32>().set(index, 4);
}

#[kernel] pub fn counted(out: &Atomic<u32>) {
    let (table, mut sum) = (shared![u32; 256], 0);
    unroll!(8, for index in 0..256 { sum ^= table.get(index); });
    out.store(sum);
}

#[kernel] pub fn spilling(index: usize, values: &[f32], out: &mut Sink<f32>) {
    let mut copy = [0.0; 100];
    values.iter().for_each(|&value| copy[value as usize % 100] += value);
    out.set(0, copy[index % 100]);
}
"#;

static COMPILED: LazyLock<Compiled> =
    LazyLock::new(|| compile(&Fixture::new("pitfalls", SOURCE).builder()).unwrap());

fn ptx(kernel: &str) -> &'static str {
    &builds(&COMPILED, kernel)[0].1
}

fn assemble(kernel: &str) -> Resources {
    Ptxas::find().unwrap().assemble(ptx(kernel), kernel, Arch::Sm75).unwrap()
}

#[track_caller]
fn assert_in_order(ptx: &str, parts: &[&str]) {
    let found = parts.iter().try_fold(ptx, |rest, part| Some(rest.split_once(part)?.1));
    assert!(found.is_some(), "expected {parts:?} in\n{ptx}");
}

#[test]
fn atomics_keep_their_order_and_scope() {
    let ours = [
        "atom.relaxed.gpu.add",
        "atom.acq_rel.cta.max",
        "ld.acquire.gpu",
        "fence.sc.gpu",
        "st.release.sys",
    ];
    assert_in_order(ptx("scoped"), &ours);
    assert_in_order(ptx("from_core"), &["fence.sc.sys", "atom.", "fence.sc.sys", "fence.sc.sys"]);
    assemble("scoped");
    assemble("from_core");
}

#[test]
fn parameters_have_the_hosts_sizes_and_alignments() {
    let slots = [(1, 1), (16, 32), (1, 3), (8, 8), (8, 8)];
    for (index, (align, size)) in slots.into_iter().enumerate() {
        assert_in_order(
            ptx("mixed"),
            &[&format!(".align {align} .b8 mixed_param_{index}[{size}]")],
        );
    }
}

#[test]
fn math_remainders_and_wide_division_need_no_library() {
    assert!(!ptx("library").contains(".extern"));
    assemble("library");
}

#[test]
fn panics_assemble_whatever_the_profile_and_line_info() {
    let profiles = "[workspace]\n[profile.dev]\ndebug = true\n\
                    [profile.release]\ndebug = true\nopt-level = 0\npanic = 'unwind'";
    let fixture = Fixture::empty("profiles");
    fixture.write_crate(".", "profiles", SOURCE, profiles);
    for line_info in [false, true] {
        let compiled = compile(&fixture.builder().line_info(line_info)).unwrap();
        let (arch, ptx) = &builds(&compiled, "failing")[0];
        assert_eq!(ptx.contains(".loc"), line_info);
        let used = Ptxas::find().unwrap().assemble(ptx, "failing", *arch).unwrap();
        assert_eq!((used.local_bytes, used.warnings.len()), (0, 0));
    }
}

#[test]
fn shared_arrays_do_not_overlap() {
    assert_eq!(assemble("apart").shared_bytes, 4 * 256);
}

#[test]
fn bounds_checks_stay_in_optimised_code() {
    assert_in_order(ptx("indexed"), &["setp.", "trap;"]);
}

#[test]
fn a_range_loop_unrolls_with_constant_offsets() {
    let ptx = ptx("counted");
    assert!(ptx.contains("+28];") && !ptx.contains("selp"), "{ptx}");
}

#[test]
fn the_report_shows_local_memory_where_there_is_some() {
    assert!(assemble("spilling").local_bytes >= 400);
}
