//! Barriers, shuffles and votes must not be copied into the arms of a divergent branch.

use crate::fixture::{Fixture, builds, compile};
use warpsmith_build::{Arch, Ptxas};

/// Each way to reach a collective instruction, and that instruction.
const COLLECTIVES: [(&str, &str, &str); 7] = [
    ("barrier", "thread::sync_threads()", "barrier.sync"),
    ("intrinsic", "unsafe { intrinsic(0) }", "bar.sync"),
    ("asm", r#"unsafe { core::arch::asm!("bar.sync 0;") }"#, "bar.sync"),
    ("count", "out.set(9, thread::count_votes(own))", "barrier.red"),
    ("shuffle", "out.set(9, warp::ALL.shuffle_xor(thread::rank(), 1))", "shfl.sync"),
    ("vote", "out.set(9, warp::ALL.ballot(thread::rank() % 3 == 0))", "vote.sync"),
    ("warp", "warp::ALL.sync()", "bar.warp.sync"),
];

/// `if c { a } COLLECTIVE if c { b }` in place, through a helper, and in a loop.
const SHAPES: &str = "
    #[kernel] pub fn NAME_plain(limit: u32, out: &mut Sink<u32>) {
        let own = thread::rank() < limit;
        if own { out.set(0, 1) }
        COLLECTIVE;
        if own { out.set(1, 2) }
    }
    #[inline(never)] #[allow(unused)]
    fn NAME_step(own: bool, out: &mut Sink<u32>) { COLLECTIVE }
    #[kernel] pub fn NAME_helper(limit: u32, out: &mut Sink<u32>) {
        let own = thread::rank() < limit;
        if own { out.set(0, 1) }
        NAME_step(own, out);
        if own { out.set(1, 2) }
    }
    #[kernel] pub fn NAME_loop(limit: u32, rounds: u32, out: &mut Sink<u32>) {
        let own = thread::rank() < limit;
        unroll!(1, for round in 0..rounds {
            if own { out.set(0, round) }
            COLLECTIVE;
            if own { out.set(1, round) }
        });
    }
";

const INTRINSIC: &str = r#"
    unsafe extern "C" {
        #[link_name = "llvm.nvvm.barrier.cta.sync.aligned.all"]
        fn intrinsic(barrier: u32);
    }
"#;

#[test]
fn each_collective_appears_once() {
    let kernels =
        COLLECTIVES.map(|(name, call, _)| SHAPES.replace("NAME", name).replace("COLLECTIVE", call));
    // Without bounds checks, whose exits would hide the pattern from the optimiser.
    let source = kernels.concat().replace("out.set(", "put(out, ")
        + "#[inline(always)] fn put(out: &mut Sink<u32>, index: usize, value: u32) {
               unsafe { out.as_ptr().add(index).write_volatile(value) }
           }"
        + INTRINSIC;
    let fixture = Fixture::new("convergence", "");
    let root = "#![no_std] #![feature(link_llvm_intrinsics)] use warpsmith_std::prelude::*;";
    fixture.write("src/lib.rs", &format!("{root}{source}"));
    let compiled = compile(&fixture.builder().archs([Arch::Sm75, Arch::Sm90a])).unwrap();
    let ptxas = Ptxas::find().unwrap();
    for (name, _, instruction) in COLLECTIVES {
        for shape in ["plain", "helper", "loop"] {
            let kernel = format!("{name}_{shape}");
            for (arch, ptx) in builds(&compiled, &kernel) {
                assert_eq!(ptx.matches(instruction).count(), 1, "{kernel} for {arch}:\n{ptx}");
                let calls =
                    ptx.lines().filter(|line| line.trim_start().starts_with("call")).count();
                assert_eq!(calls, usize::from(shape == "helper"), "{kernel} for {arch}:\n{ptx}");
                ptxas.assemble(ptx, &kernel, *arch).unwrap();
            }
        }
    }
}
