//! Every failure of the driver gives a typed, readable error, and nothing leaks or is misused.

#[path = "../src/control.rs"]
mod control;

use control::Control;
use libloading::Library;
use std::{
    env,
    sync::{LazyLock, Mutex},
    thread,
};
use warpsmith::{Device, Error, Options, Result, interop::cust};

/// Loaded before Warpsmith looks for the driver, which it then finds under the same name.
static FAKE: LazyLock<Mutex<Library>> = LazyLock::new(|| {
    let path = env::current_exe().unwrap().with_file_name("libfake_driver.so");
    // SAFETY: the library has no initialisers.
    Mutex::new(unsafe { Library::new(path) }.unwrap())
});

/// Runs `work` with the fake to itself, and returns its result and what the fake saw.
#[track_caller]
fn with_driver<T>(mut control: Control, work: impl FnOnce() -> T) -> (T, Control) {
    let fake = FAKE.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
    // SAFETY: both functions have this signature.
    let exchange = |name: &str, control: &mut Control| unsafe {
        fake.get::<unsafe extern "C" fn(&mut Control) -> u32>(name).unwrap()(control)
    };
    exchange("fake_set", &mut control);
    let result = work();
    exchange("fake_get", &mut control);
    assert_eq!((control.references, control.misuses), (0, 0), "{control:?}");
    assert!(control.leaks == 0 || control.failing_call > 0, "{control:?}");
    (result, control)
}

fn failing(failing_call: usize, code: u32) -> Control {
    Control { failing_call, code, ..Control::HEALTHY }
}

fn open() -> Result<Device> {
    Device::open(Options::default())
}

#[track_caller]
fn error_of<T>(control: Control, work: impl FnOnce() -> Result<T>, parts: &[&str]) -> Error {
    let error = with_driver(control, || work().err()).0.expect("it succeeded");
    assert!(parts.iter().all(|part| error.to_string().contains(part)), "{error}");
    error
}

/// Uses each kind of resource, on two streams.
fn workload() -> Result<()> {
    let device = open()?;
    let other = device.new_stream()?;
    let (x, mut y) = (device.upload(&[1.0_f32, 2.0])?, device.zeros::<f32>(2)?);
    other.copy(&x, &mut y)?;
    assert_eq!(device.download(&y)?, [1.0, 2.0]);
    device.fill(&mut y, 0.0, 1.0)?;
    let graph = device.capture(|stream| stream.fill(&mut y, 0.0, 1.0))?;
    other.replay(&graph)?;
    let mut pinned = device.pinned::<f32>(2)?;
    other.copy(&x, &mut pinned)?;
    // The fake runs no kernel, so no result arrives.
    match device.sum(&x) {
        Err(Error::NoResult { .. }) => device.synchronize(),
        other => other.map(|sum| panic!("{sum} came from nowhere")),
    }
}

#[test]
fn a_stub_or_a_missing_gpu_means_the_simulator_only_when_auto() {
    let no_gpus = Control { gpus: 0, ..Control::HEALTHY };
    for (control, cause) in
        [(failing(1, 34), "stub"), (failing(1, 100), "no GPU"), (no_gpus, "no GPU")]
    {
        let error = error_of(control, || Device::gpu(0), &[cause]);
        assert!(matches!(error, Error::NoDriver { .. } | Error::NoGpu));
        assert!(with_driver(control, || open().unwrap().is_simulator()).0);
    }
}

#[test]
fn a_broken_driver_is_an_error_even_when_auto() {
    error_of(failing(1, 803), open, &["cuInit", "803", "words of the fake driver", "reboot"]);
}

#[test]
fn an_old_driver_or_gpu_names_both_sides() {
    let old_driver = Control { version: 10000, capability: 75, ..Control::HEALTHY };
    let error = error_of(old_driver, open, &["CUDA 10.0", "sm_75", "update"]);
    assert!(matches!(error, Error::DriverTooOld { .. }));
    let error = error_of(
        Control { capability: 61, ..Control::HEALTHY },
        open,
        &["Fake GPU 0", "6.1", "sm_75"],
    );
    assert!(matches!(error, Error::UnsupportedGpu { .. }));
}

#[test]
fn a_function_that_the_driver_lacks_is_named() {
    let time = || open()?.time(|| Ok(()));
    let error = error_of(Control::HEALTHY, time, &["cuEventElapsedTime", "update"]);
    assert!(matches!(error, Error::DriverLacks { .. }));
}

#[test]
fn gpus_are_chosen_by_number() {
    let two = Control { gpus: 2, ..Control::HEALTHY };
    assert_eq!(with_driver(two, || Device::gpu(1).unwrap().info().name.clone()).0, "Fake GPU 1");
    let error = error_of(two, || Device::gpu(2), &["number 2", "sees 2"]);
    assert!(matches!(error, Error::NoSuchGpu { .. }));
}

#[test]
fn running_out_of_memory_gives_the_sizes() {
    for has_pools in [true, false] {
        let second_buffer = || {
            let device = open()?;
            let _first = device.alloc::<f32>(10 << 20)?;
            device.alloc::<f64>(5 << 20)
        };
        let control = Control { has_pools, ..Control::HEALTHY };
        let error = error_of(control, second_buffer, &["Fake GPU 0", "5242880", "40.0 MiB"]);
        assert!(matches!(error, Error::OutOfMemory { .. }));
    }
    error_of(Control::HEALTHY, || open()?.pinned::<u8>(1 << 30), &["the host", "1.0 GiB"]);
}

#[test]
fn refused_ptx_gives_the_code_the_log_and_the_remedy() {
    let control = Control { refuses_ptx: true, ..Control::HEALTHY };
    let error =
        error_of(control, workload, &["fill", "sm_90a", "222", "Unsupported .version", "update"]);
    assert!(matches!(error, Error::PtxRefused { .. }));
}

#[test]
fn a_code_from_the_future_is_reported_as_it_is() {
    error_of(failing(1, 12345), open, &["12345", "no description"]);
    let through_cust = || cust::init(cust::CudaFlags::empty());
    assert_eq!(
        with_driver(failing(1, 912), through_cust).0,
        Err(cust::error::CudaError::UnknownError)
    );
}

#[test]
fn each_call_in_turn_can_fail() {
    for has_pools in [true, false] {
        let healthy = Control { has_pools, ..Control::HEALTHY };
        let (outcome, Control { calls, .. }) = with_driver(healthy, workload);
        outcome.unwrap();
        let mut reported = 0;
        for failing_call in 1..=calls {
            let control = Control { failing_call, code: 912, ..healthy };
            // A drop that cannot wait has nowhere to report it, and keeps the memory until the
            // context ends rather than free it under a kernel.
            if let (Err(error), seen) = with_driver(control, workload) {
                assert_eq!(seen.leaks, 0, "call {failing_call}: {error}");
                assert!(error.to_string().contains("code 912"), "call {failing_call}: {error}");
                reported += 1;
            }
        }
        assert!(reported > calls / 2, "{reported} of {calls}");
    }
}

#[test]
fn a_crashed_kernel_ends_the_wait_for_its_result() {
    let sum = || {
        let device = open()?;
        device.sum(&device.zeros::<f32>(1)?)
    };
    let first_failure = (1..1000).find_map(|call| {
        let outcome = with_driver(Control { is_sticky: true, ..failing(call, 719) }, sum).0;
        outcome.err().filter(|error| {
            matches!(
                error,
                Error::Driver { call: "cuStreamSynchronize", .. } | Error::NoResult { .. }
            )
        })
    });
    let message = first_failure.unwrap().to_string();
    assert!(message.contains("719") && message.contains("kernel crashed"), "{message}");
}

#[test]
fn resources_are_used_and_dropped_on_threads_that_have_no_context() {
    fn elsewhere<R: Send>(work: impl FnOnce() -> R + Send) -> R {
        thread::scope(|scope| scope.spawn(work).join().unwrap())
    }
    let scattered = || -> Result<()> {
        let device = elsewhere(open)?;
        let stream = elsewhere(|| device.new_stream())?;
        let mut buffer = elsewhere(|| device.upload(&[7_u32; 4]))?;
        let (pinned, event) =
            (elsewhere(|| device.pinned::<u8>(1))?, elsewhere(|| device.record())?);
        let graph = elsewhere(|| device.capture(|stream| stream.fill(&mut buffer, 0, 1)))?;
        elsewhere(move || drop(device));
        assert_eq!(elsewhere(|| stream.download(&buffer))?, [7; 4]);
        let rest: [Box<dyn Send>; _] = [
            Box::new(stream),
            Box::new(pinned),
            Box::new(event),
            Box::new(buffer),
            Box::new(graph),
        ];
        rest.into_iter().for_each(|resource| elsewhere(move || drop(resource)));
        Ok(())
    };
    with_driver(Control::HEALTHY, scattered).0.unwrap();
}

#[test]
fn closing_a_device_spares_another_threads_capture() {
    let race = || -> Result<()> {
        let device = open()?;
        let mut x = device.zeros::<f32>(1)?;
        thread::scope(|scope| {
            let close = |_| open().and_then(|other| other.fill_with(&mut other.alloc(1)?, 0_u32));
            let closer = scope.spawn(move || (0..300).try_for_each(close));
            while !closer.is_finished() {
                device
                    .capture(|stream| (0..100).try_for_each(|_| stream.fill_with(&mut x, 1.0)))?;
            }
            closer.join().unwrap()
        })
    };
    with_driver(Control::HEALTHY, race).0.unwrap();
}
