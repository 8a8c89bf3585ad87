//! Warp and block collectives, shared memory and atomics.

use crate::Kernels;
use authoring_kernels::{collectives::*, language::count_under_lock};
use rand::prelude::*;
use warpsmith::{Device, Grid, Result};

pub fn scans_and_reductions_keep_their_order(device: &Device) -> Result<()> {
    let (kernels, mut random) = (device.load(Kernels)?, StdRng::seed_from_u64(3));
    let all = |maps: &[Affine]| maps.iter().copied().fold(IDENTITY, compose);
    for (x, y) in [(1, 1), (7, 1), (32, 1), (33, 1), (13, 5), (256, 1), (32, 32)] {
        let threads = x * y;
        let maps: Vec<Affine> =
            (0..2 * threads).map(|_| [random.random::<u32>() | 1, random.random()]).collect();
        let (input, mut out) = (device.upload(&maps)?, device.zeros(maps.len())?);
        kernels.launch(Grid::blocks(2).block((x, y)), combine(&input, &mut out))?;
        for (index, got) in device.download(&out)?.into_iter().enumerate() {
            let (block, rank) = (&maps[index / threads * threads..][..threads], index % threads);
            let (warp, lane) = (block.chunks(32).nth(rank / 32).unwrap(), rank % 32);
            let expected = [
                all(&warp[..=lane]),
                all(&warp[..lane]),
                all(warp),
                warp[warp.len() - 1],
                all(&block[..=rank]),
                all(&block[..rank]),
                all(block),
                all(block),
                block[threads - 1],
            ];
            assert_eq!(got, expected, "thread {index} of blocks of {x}x{y}");
        }
    }
    Ok(())
}

pub fn shared_atomics_count_every_byte(device: &Device) -> Result<()> {
    let bytes: Vec<u8> = StdRng::seed_from_u64(4).random_iter().take(20_000).collect();
    let mut expected = vec![0; 256];
    bytes.iter().for_each(|&byte| expected[usize::from(byte)] += 1);
    let (input, mut counts) = (device.upload(&bytes)?, device.zeros::<u32>(256)?);
    device.load(Kernels)?.launch(Grid::blocks(5), histogram(&input, &mut counts))?;
    assert_eq!(device.download(&counts)?, expected);
    Ok(())
}

pub fn shared_arrays_stay_apart(device: &Device) -> Result<()> {
    let mut out = device.zeros(32)?;
    device.load(Kernels)?.launch(32, arrays_apart(&mut out))?;
    let expected: Vec<_> =
        (0..32).map(|rank| [0, 100, 200, 300, 400].map(|base| base + (rank ^ 1))).collect();
    assert_eq!(device.download(&out)?, expected);
    Ok(())
}

pub fn core_atomics_make_a_lock(device: &Device) -> Result<()> {
    let mut out = device.zeros::<u32>(300)?;
    device.load(Kernels)?.launch(300, count_under_lock(&mut out))?;
    let mut tickets = device.download(&out)?;
    tickets.sort_unstable();
    assert_eq!(tickets, (1..=300).collect::<Vec<_>>());
    Ok(())
}
