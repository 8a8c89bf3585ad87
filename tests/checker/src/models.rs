//! Runs the one-instruction kernels, and holds them to the documented layouts and to `f64`.

use crate::Kernels;
use checker_kernels::instructions::{self, BOX_ROWS, BOX_WORDS, OPERAND_WORDS};
use rand::prelude::*;
use warpsmith::{Device, DeviceCopy, Grid, Result, TensorMap, bf16, f16};

/// The columns, rows and matrices of the arrays that boxes are copied from and to, and their pitch.
const EXTENT: [usize; 3] = [100, 21, 2];
const PITCH: [usize; 2] = [112, 112 * 21];
/// A map for stores needs rows that end at a multiple of 16 bytes.
const STORE_EXTENT: [usize; 3] = [104, 21, 2];
pub const ARRAY_LEN: usize = 2 * PITCH[1];

pub fn pack(halves: &[u16]) -> Vec<u32> {
    halves.as_chunks().0.iter().map(|&[low, high]| u32::from(low) | u32::from(high) << 16).collect()
}

pub fn random<T>(seed: u64, len: usize, mut draw: impl FnMut(&mut StdRng) -> T) -> Vec<T> {
    let mut random = StdRng::seed_from_u64(seed);
    (0..len).map(|_| draw(&mut random)).collect()
}

fn poisoned<T: DeviceCopy>(device: &Device, len: usize) -> Result<warpsmith::Buffer<T>> {
    let mut buffer = device.alloc(len)?;
    device.set_bytes(&mut buffer, 0xee).map(|()| buffer)
}

/// One multiply for every 128 sums, with operands in the order of the lanes' registers.
pub fn mma(device: &Device, is_bf16: bool, a: &[u16], b: &[u16], c: &[f32]) -> Result<Vec<f32>> {
    let (module, grid) = (device.load(Kernels)?, Grid::blocks(c.len() / 128));
    let (a, b, c) = (device.upload(&pack(a))?, device.upload(&pack(b))?, device.upload(c)?);
    let mut d = poisoned(device, c.len())?;
    match is_bf16 {
        true => module.launch(grid, instructions::mma::<bf16>(&a, &b, &c, &mut d))?,
        false => module.launch(grid, instructions::mma::<f16>(&a, &b, &c, &mut d))?,
    }
    device.download(&d)
}

pub fn mma_f64(device: &Device, a: &[f64], b: &[f64], c: &[f64]) -> Result<Vec<f64>> {
    let (a, b, c) = (device.upload(a)?, device.upload(b)?, device.upload(c)?);
    let mut d = poisoned(device, c.len())?;
    let call = instructions::mma_f64(&a, &b, &c, &mut d);
    device.load(Kernels)?.launch(Grid::blocks(c.len() / 128), call)?;
    device.download(&d)
}

/// The type is `bf16` where A is K-major, and `f16` elsewhere.
pub fn wgmma(
    device: &Device,
    k_major: [bool; 2],
    operands: &[u16],
    c: &[f32],
    accumulate: bool,
) -> Result<Vec<f32>> {
    let (module, words, c) =
        (device.load(Kernels)?, device.upload(&pack(operands))?, device.upload(c)?);
    let mut d = poisoned(device, c.len())?;
    macro_rules! launch {
        ($type:ty, $a:literal, $b:literal) => {
            module.launch(
                128,
                instructions::warpgroup_mma::<$type, $a, $b>(&words, &c, accumulate, &mut d),
            )
        };
    }
    match k_major {
        [true, true] => launch!(bf16, true, true),
        [true, false] => launch!(bf16, true, false),
        [false, true] => launch!(f16, false, true),
        [false, false] => launch!(f16, false, false),
    }?;
    device.download(&d)
}

/// The registers that `ldmatrix` fills from 128 words, and the words that `stmatrix` leaves.
pub fn move_tiles(device: &Device, words: &[u32]) -> Result<[Vec<u32>; 2]> {
    let (words, mut registers, mut stored) =
        (device.upload(words)?, poisoned(device, 256)?, poisoned(device, 128)?);
    device
        .load(Kernels)?
        .launch(32, instructions::move_tiles(&words, &mut registers, &mut stored))?;
    Ok([device.download(&registers)?, device.download(&stored)?])
}

/// The first 256 of 384 words, after copies from the rest.
pub fn copy_async(device: &Device, words: &[u32]) -> Result<Vec<u32>> {
    let (words, mut copied) = (device.upload(words)?, poisoned(device, 256)?);
    device.load(Kernels)?.launch(32, instructions::copy_async(&words, &mut copied))?;
    device.download(&copied)
}

/// Both blocks' shared memory after a load, and the array after a store.
pub fn tensor_copy(
    device: &Device,
    array: &[u16],
    [from, to]: [[i32; 3]; 2],
) -> Result<(Vec<u32>, Vec<u16>)> {
    let (source, mut target) = (device.upload(array)?, poisoned(device, ARRAY_LEN)?);
    let mut loaded = poisoned(device, 2 * BOX_WORDS)?;
    let from_map = TensorMap::new(&source, EXTENT, PITCH, BOX_ROWS)?;
    let to_map = TensorMap::new_mut(&mut target, STORE_EXTENT, PITCH, BOX_ROWS)?;
    // SAFETY: the target's map may be written, and callers start boxes at multiples of 8 columns.
    let call = unsafe { instructions::tensor_copy(from_map, from, &mut loaded, to_map, to) };
    device.load(Kernels)?.launch(Grid::blocks(2), call)?;
    Ok((device.download(&loaded)?, device.download(&target)?))
}

/// Where boxes are loaded and stored: inside the array, over each edge, and wholly outside.
pub const POSITIONS: [[[i32; 3]; 2]; 5] = [
    [[8, 2, 0], [32, 5, 1]],
    [[64, 10, 1], [0, 0, 0]],
    [[-16, -3, 1], [8, 1, 0]],
    [[0, 0, 0], [56, 12, 0]],
    [[0, 0, 2], [0, 0, 1]],
];

fn encode(is_bf16: bool, values: &[f32]) -> (Vec<u16>, Vec<f64>) {
    let one = |&value: &f32| match is_bf16 {
        true => (bf16::from_f32(value).to_bits(), bf16::from_f32(value).to_f64()),
        false => (f16::from_f32(value).to_bits(), f16::from_f32(value).to_f64()),
    };
    values.iter().map(one).unzip()
}

fn uniform(seed: u64, len: usize) -> Vec<f32> {
    random(seed, len, |random| random.random_range(-1.0..1.0))
}

/// Each of up to 34 terms under 1 may lose a few units of 2^-23.
fn assert_close(actual: f32, expected: f64) {
    assert!((f64::from(actual) - expected).abs() < 4e-6, "{actual} is not {expected}");
}

pub fn mma_is_close_to_f64(device: &Device) -> Result<()> {
    for is_bf16 in [false, true] {
        let [(a_bits, a), (b_bits, b)] =
            [256, 128].map(|len| encode(is_bf16, &uniform(len, len as usize)));
        let c = uniform(3, 128);
        for (index, sum) in mma(device, is_bf16, &a_bits, &b_bits, &c)?.into_iter().enumerate() {
            let (g, lower, column) = (index / 16, index / 2 % 2, index / 4 % 4 * 2 + index % 2);
            let product = |k: usize| {
                let (q, far) = (k % 8 / 2, k / 8);
                a[8 * (4 * g + q) + 2 * (lower + 2 * far) + k % 2]
                    * b[4 * (4 * column + q) + 2 * far + k % 2]
            };
            assert_close(sum, f64::from(c[index]) + (0..16).map(product).sum::<f64>());
        }
    }
    Ok(())
}

pub fn mma_f64_is_a_chain_of_fmas(device: &Device) -> Result<()> {
    let [a, b, c] =
        [(1, 128), (2, 64), (3, 128)].map(|(seed, len)| random(seed, len, |it| it.random::<f64>()));
    for (index, sum) in mma_f64(device, &a, &b, &c)?.into_iter().enumerate() {
        let (g, lower, column) = (index / 16, index / 2 % 2, index / 4 % 4 * 2 + index % 2);
        let step = |sum: f64, k: usize| {
            a[4 * (4 * g + k % 4) + lower + 2 * (k / 4)]
                .mul_add(b[2 * (4 * column + k % 4) + k / 4], sum)
        };
        assert_eq!(sum, (0..8).fold(c[index], step));
    }
    Ok(())
}

/// The place of column `column` of row `row` in a swizzled box of 16-bit values.
fn swizzled(row: usize, column: usize) -> usize {
    64 * row + (column ^ (row % 8 * 8))
}

pub fn wgmma_is_close_to_f64(device: &Device) -> Result<()> {
    for variant in 0..4 {
        let (k_major, accumulate) = ([variant < 2, variant % 2 == 0], variant % 3 == 0);
        let (bits, values) = encode(k_major[0], &uniform(variant, 2 * OPERAND_WORDS));
        let operand = |which: usize, line: usize, k: usize| {
            let place = match k_major[which] {
                true => swizzled(line, k),
                false => line / 64 * 4096 + swizzled(k, line % 64),
            };
            values[4096 * which + place]
        };
        let c = uniform(9, 64 * 128);
        for (index, sum) in wgmma(device, k_major, &bits, &c, accumulate)?.into_iter().enumerate() {
            let (rank, register) = (index / 64, index % 64);
            let row = 16 * (rank / 32) + rank % 32 / 4 + 8 * (register / 2 % 2);
            let column = 8 * (register / 4) + 2 * (rank % 4) + register % 2;
            let products =
                (0..16).chain(48..64).map(|k| operand(0, row, k) * operand(1, column, k));
            assert_close(
                sum,
                products.sum::<f64>() + if accumulate { c[index].into() } else { 0.0 },
            );
        }
    }
    Ok(())
}

pub fn tiles_land_where_documented(device: &Device) -> Result<()> {
    let halves: Vec<u16> = (0..256).collect();
    let [registers, stored] = move_tiles(device, &pack(&halves))?;
    for (index, &register) in registers.iter().enumerate() {
        let (g, q, tile, transposed) = (index / 32, index / 8 % 4, index % 4, index % 8 >= 4);
        let value = |column: usize| match transposed {
            false => halves[(8 * tile + g) * 5 % 32 * 8 + column],
            true => halves[(8 * tile + column) * 7 % 32 * 8 + g],
        };
        assert_eq!([register], *pack(&[value(2 * q), value(2 * q + 1)]));
    }
    for lane in 0..32 {
        assert_eq!(stored[lane * 11 % 32 * 4..][..4], pack(&halves)[lane * 5 % 32 * 4..][..4]);
    }
    Ok(())
}

pub fn short_copies_are_zero_filled(device: &Device) -> Result<()> {
    let words = random(1, 384, |random| random.random::<u32>());
    let bytes =
        |words: &[u32]| words.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<_>>();
    let (source, mut expected) = (bytes(&words[256..]), bytes(&words[..256]));
    for lane in 0..32 {
        for (offset, size) in [(0, 16), (16, 8), (24, 4)] {
            let (target, valid) = (&mut expected[32 * lane + offset..][..size], lane % (size + 1));
            target.fill(0);
            target[..valid].copy_from_slice(&source[16 * lane..][..valid]);
        }
    }
    assert_eq!(bytes(&copy_async(device, &words)?), expected);
    Ok(())
}

pub fn boxes_are_swizzled_and_clipped(device: &Device) -> Result<()> {
    let array: Vec<u16> = (1..=ARRAY_LEN as u16).collect();
    for positions in POSITIONS {
        let (mut tile, mut stored) = (vec![0; 2 * BOX_WORDS], vec![0xeeee; ARRAY_LEN]);
        for (row, column) in (0..2 * BOX_WORDS).map(|index| (index / 64, index % 64)) {
            let [from, to] =
                [(positions[0], EXTENT), (positions[1], STORE_EXTENT)].map(|([x, y, z], size)| {
                    let [x, y, z] = [x + column as i32, y + row as i32, z].map(|at| at as usize);
                    (x < size[0] && y < size[1] && z < size[2])
                        .then(|| x + y * PITCH[0] + z * PITCH[1])
                });
            tile[swizzled(row, column)] = from.map_or(0, |from| array[from]);
            to.inspect(|&to| stored[to] = tile[swizzled(row, column)]);
        }
        let (loaded, actual) = tensor_copy(device, &array, positions)?;
        assert!(loaded == pack(&tile).repeat(2), "the load of {positions:?} differs");
        let wrong: Vec<_> =
            (0..ARRAY_LEN).filter(|&index| actual[index] != stored[index]).collect();
        assert!(wrong.is_empty(), "the store of {positions:?} differs at {wrong:?}");
    }
    Ok(())
}
