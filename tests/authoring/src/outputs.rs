//! The outputs' promise: whatever the launch's shape, each element has exactly one owner.

use crate::Kernels;
use authoring_kernels::outputs::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use warpsmith::{Device, Error, Grid, Result};

pub fn every_element_has_one_owner_in_any_launch(device: &Device) -> Result<()> {
    let kernels = device.load(Kernels)?;
    let sides = |most: usize| (1..=most, 1..=most, 1..=3_usize);
    let config = Config {
        cases: 48,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    };
    let shapes = (sides(4), sides(7), 0..40_usize, 1..70_usize);
    let outcome = TestRunner::new(config).run(&shapes, |(blocks, block, rows, columns)| {
        let (grid, len) = (Grid::blocks(blocks).block(block), rows * columns);
        let mut buffer = device.zeros::<u32>(len + 2)?;
        kernels.launch(grid, visit(buffer.slice_mut(1..=len)))?;
        kernels.launch(grid, visit_2d(buffer.slice_mut(1..=len).rows_mut(columns)?))?;
        kernels.launch(grid, visit_tiles::<1, 4>(buffer.slice_mut(1..=len).rows_mut(columns)?))?;
        kernels.launch(grid, visit_tiles::<3, 2>(buffer.slice_mut(1..=len).rows_mut(columns)?))?;
        let visited =
            (0..len).map(|index| label(0, index) + 3 * label(index / columns, index % columns));
        let expected: Vec<_> = [0].into_iter().chain(visited).chain([0]).collect();
        proptest::prop_assert_eq!(device.download(&buffer)?, expected);
        Ok(())
    });
    outcome.unwrap();
    Ok(())
}

pub fn rows_must_be_whole(device: &Device) -> Result<()> {
    let mut buffer = device.zeros::<u32>(10)?;
    for columns in [0, 3, 11] {
        assert!(matches!(buffer.rows_mut(columns), Err(Error::Shape(_))), "{columns} columns");
    }
    Ok(())
}
