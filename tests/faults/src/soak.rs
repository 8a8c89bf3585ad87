//! Many mixed operations from several threads, with every result checked.
//!
//! `WARPSMITH_SOAK=1000000 cargo test -p faults-tests gpu_sm_90a::soak` is the long form,
//! which also checks that memory stays flat. It needs the process and the GPU to itself.

use rand::prelude::*;
use std::{env, fs, thread, time::Instant};
use warpsmith::{Buffer, Device, Result, Stream, interop::cust::memory::mem_get_info};

const THREADS: usize = 8;
/// Memory is read after each round. The first warms every cache and pool.
const ROUNDS: usize = 5;
const SHARED_LEN: usize = 5000;
/// Less than what leaking 24 bytes an operation would take in the long form.
const ALLOWED_GROWTH: usize = 16 << 20;

pub fn mixed_operations_from_eight_threads(device: &Device) -> Result<()> {
    let asked = env::var("WARPSMITH_SOAK").ok().map(|count| count.parse().expect("a count"));
    let operations: usize = asked.unwrap_or(if device.is_simulator() { 400 } else { 10_000 });
    let shared = device.upload(&Vec::from_iter(0..SHARED_LEN as i64))?;
    // Half of the threads share the device's own stream.
    let stream =
        |thread| if thread % 2 == 0 { Ok(Stream::clone(device)) } else { device.new_stream() };
    let streams = (0..THREADS).map(stream).collect::<Result<Vec<_>>>()?;
    let (start, mut memory) = (Instant::now(), Vec::new());
    for round in 0..ROUNDS {
        thread::scope(|scope| {
            let start = |thread: usize| {
                let (stream, shared) = (&streams[thread], &shared);
                let mut random = SmallRng::seed_from_u64((round * THREADS + thread) as u64);
                let mut share = 0..operations.div_ceil(ROUNDS * THREADS);
                scope.spawn(move || share.try_for_each(|_| operate(stream, shared, &mut random)))
            };
            let workers: Vec<_> = (0..THREADS).map(start).collect();
            workers.into_iter().try_for_each(|worker| worker.join().unwrap())
        })?;
        memory.push(memory_in_use(device)?);
    }
    if asked.is_some() {
        println!(
            "{operations} operations in {:.1?}; host and GPU bytes: {memory:?}",
            start.elapsed()
        );
        for (first, last) in memory[0].into_iter().zip(memory[ROUNDS - 1]) {
            assert!(last <= first + ALLOWED_GROWTH, "memory grew: {memory:?}");
        }
    }
    Ok(())
}

/// One random operation. `shared` holds 0, 1, 2 and so on.
fn operate(stream: &Stream, shared: &Buffer<i64>, random: &mut SmallRng) -> Result<()> {
    let start = random.random_range(0..SHARED_LEN);
    let end = random.random_range(start + 1..=SHARED_LEN);
    let (view, len, values) = (shared.slice(start..end), end - start, start as i64..end as i64);
    match random.random_range(0..8) {
        0 => assert_eq!(stream.sum(view)?, values.sum()),
        1 => assert_eq!(stream.dot(view, view)?, values.map(|value| value * value).sum()),
        2 => assert_eq!(stream.min(view)?, values.start),
        3 => assert_eq!(stream.argmax(view)?, len - 1),
        4 => {
            let mut fresh = stream.alloc::<i64>(len)?;
            stream.fill(&mut fresh, values.start.into(), 1)?;
            assert!(stream.download(&fresh)?.into_iter().eq(values));
        }
        5 => assert_eq!(
            stream.norm(&stream.upload(&vec![2.0_f64; len])?)?,
            (4.0 * len as f64).sqrt()
        ),
        6 => {
            let mut sums = stream.alloc::<i64>(len)?;
            stream.scan(view, &mut sums)?;
            assert_eq!(stream.max(&sums)?, values.sum());
        }
        _ => {
            let [m, n, k] = [(); 3].map(|()| random.random_range(1..24));
            let mut matrix = |len| -> Vec<f32> {
                (0..len).map(|_| random.random_range(-9_i8..10).into()).collect()
            };
            let (a, b) = (matrix(m * k), matrix(k * n));
            let (x, y, mut z) =
                (stream.upload(&a)?, stream.upload(&b)?, stream.alloc::<f32>(m * n)?);
            stream.matmul(x.matrix(m, k)?, y.matrix(k, n)?, z.matrix_mut(m, n)?)?;
            let element = |at: usize| {
                (0..k).map(|step| a[at / n * k + step] * b[step * n + at % n]).sum::<f32>()
            };
            assert_eq!(stream.download(&z)?, Vec::from_iter((0..m * n).map(element)));
        }
    }
    Ok(())
}

/// This process's resident bytes, and the bytes in use on the GPU.
fn memory_in_use(device: &Device) -> Result<[usize; 2]> {
    let status = fs::read_to_string("/proc/self/status").unwrap();
    let resident = status.lines().find_map(|line| line.strip_prefix("VmRSS:")).unwrap();
    let kibibytes: usize = resident.trim_end_matches("kB").trim().parse().unwrap();
    device.make_current()?;
    let (free, total) = if device.is_simulator() { (0, 0) } else { mem_get_info().unwrap() };
    Ok([kibibytes << 10, total - free])
}
