//! What the builder says about a crate that it cannot build.

use crate::fixture::{Fixture, compile};
use warpsmith_build::{CudaBuilder, NvvmArch};

#[track_caller]
fn assert_refused(name: &str, source: &str, parts: &[&str]) {
    let message = compile(&Fixture::new(name, source).builder()).unwrap_err().to_string();
    assert!(parts.iter().all(|part| message.contains(part)), "{message}");
}

#[test]
fn a_type_error_is_a_rustc_diagnostic() {
    let source = "\n#[kernel] pub fn bad(x: &[f32]) {\nlet _: u32 = x[0];\n}";
    assert_refused(
        "mistyped",
        source,
        &["error[E0308]: mismatched types", "src/lib.rs:3:14", "^^^^"],
    );
}

#[test]
fn a_stray_extern_fails_the_build_and_not_the_load() {
    let source = r#"unsafe extern "C" { safe fn getpid() -> u32; }
        #[kernel] pub fn stray(out: &mut Sink<u32>) { out.set(0, getpid()) }"#;
    assert_refused("stray", source, &["kernel `stray` uses `getpid`"]);
}

#[test]
fn a_loop_that_cannot_unroll_is_refused() {
    let source = "#[kernel] pub fn open(len: usize, out: &mut Sink<u32>) {
        unroll!(for index in 0..len { out.set(index * index, 1); });
    }";
    assert_refused("unrolled", source, &["`open`", "constant bounds"]);
}

#[test]
fn too_much_static_shared_memory_is_refused() {
    let source = "#[kernel] pub fn large(index: usize) { shared![f32; 12289].set(index, 1.0) }";
    assert_refused("large", source, &["`large`", "49156", "shared::dynamic"]);
}

#[test]
fn a_shared_static_with_an_initial_value_is_refused() {
    // The section is what `#[address_space(shared)]` expands to.
    let source = r#"#[unsafe(link_section = "warpsmith.shared")] static mut ONES: [u32; 4] = [1; 4];
        #[kernel] pub fn read(index: usize, out: &mut Sink<u32>) {
            out.set(0, unsafe { (&raw const ONES).cast::<u32>().add(index).read_volatile() })
        }"#;
    assert_refused("initialised", source, &["initialised::ONES", "MaybeUninit"]);
}

#[test]
fn a_crate_without_kernels_is_refused() {
    assert_refused("empty", "", &["no `#[kernel]`"]);
}

#[test]
fn unsupported_rust_cuda_options_are_errors() {
    let builder = CudaBuilder::new("unread").ftz(true).fast_div(false).arch(NvvmArch::Compute61);
    let message = builder.build().unwrap_err().to_string();
    assert!(
        message.ends_with("does not support ftz(true), arch(NvvmArch::Compute61)"),
        "{message}"
    );
}
