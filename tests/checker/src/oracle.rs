//! The race detector against the definition: full vector clocks, and every pair of accesses.

use crate::{Kernels, fault_of, seeded};
use checker_kernels::script::{self, BYTES, Line, READ, SYNC_LANES, SYNC_WARPS, THREADS, WRITE};
use rand::prelude::*;
use warpsmith::{Device, Grid, Result, sim::FaultKind};

const PROGRAMS: u64 = 300;

fn random_line(random: &mut StdRng) -> Line {
    let action = [READ, READ, WRITE, WRITE, SYNC_LANES, SYNC_LANES, SYNC_WARPS, SYNC_WARPS];
    let action = *action.choose(random).unwrap();
    // Few distinct threads, so that chains of barriers often decide.
    let first = 8 * random.random_range(0..THREADS / 8);
    let (first, count) = match action {
        READ => (first, random.random_range(1..=(THREADS - first).min(40))),
        WRITE => (first, 1),
        SYNC_LANES => (first, 8 * random.random_range(1..=4 - first % 32 / 8)),
        _ => (first / 32 * 32, 32 * random.random_range(1..=THREADS / 32 - first / 32)),
    };
    let size = *[1, 4, 16].choose(random).unwrap();
    Line { action, first, count, place: size * random.random_range(0..BYTES / size), size }
}

fn has_race(program: &[Line]) -> bool {
    let mut clocks = vec![[0_usize; THREADS as usize]; THREADS as usize];
    let mut accesses: Vec<(Line, usize, usize)> = Vec::new();
    for (&line, time) in program.iter().zip(1..) {
        let threads = line.first as usize..(line.first + line.count) as usize;
        threads.clone().for_each(|thread| clocks[thread][thread] = time);
        if line.action >= SYNC_LANES {
            let latest =
                |of: usize| threads.clone().map(|thread| clocks[thread][of]).max().unwrap();
            let joined = std::array::from_fn(latest);
            clocks[threads].fill(joined);
            continue;
        }
        let races = |thread: usize| {
            accesses.iter().any(|&(old, by, when)| {
                let overlap =
                    old.place < line.place + line.size && line.place < old.place + old.size;
                overlap
                    && (old.action == WRITE || line.action == WRITE)
                    && clocks[thread][by] < when
            })
        };
        if threads.clone().any(races) {
            return true;
        }
        accesses.extend(threads.map(|thread| (line, thread, time)));
    }
    false
}

pub fn random_programs_race_exactly_when_plain_clocks_say(_: &Device) -> Result<()> {
    let mut racy = 0;
    for seed in 0..PROGRAMS {
        // Lines that would race are dropped, but for the last, so that one pair decides.
        let (mut random, mut program) = (StdRng::seed_from_u64(seed), Vec::new());
        let len = random.random_range(2..40);
        while program.len() < len || program.last().is_some_and(|it: &Line| it.action > WRITE) {
            if program.last().is_some_and(|it| it.action <= WRITE) && has_race(&program) {
                program.pop();
            }
            program.push(random_line(&mut random));
        }
        let device = seeded(seed)?;
        let lines = device.upload(&program)?;
        // SAFETY: every access is aligned and in range, and the checks stop a race.
        let outcome = device.load(Kernels)?.launch(Grid::blocks(1), unsafe { script::run(&lines) });
        assert_eq!(outcome.is_err(), has_race(&program), "{program:?}\n{outcome:?}");
        if outcome.is_err() {
            assert_eq!(fault_of(outcome).kind, FaultKind::Race);
            racy += 1;
        }
    }
    assert!((PROGRAMS / 10..PROGRAMS * 9 / 10).contains(&racy), "{racy} programs race");
    Ok(())
}
