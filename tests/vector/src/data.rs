//! Random inputs, guarded outputs and the host's references.

use proptest::{
    prelude::*,
    test_runner::{Config, RngSeed, TestRunner},
};
use rand::prelude::*;
use std::fmt::Debug;
use warpsmith::{Buffer, Device, Element, Number, Result, View, ViewMut, bf16, f16};

/// A number that converts to and from `f64`, in which the references are computed.
pub trait Value: Number {
    /// The gap between 1 and the next value, or zero for an integer.
    const EPSILON: f64;

    fn of(value: f64) -> Self;
    fn get(self) -> f64;
}

macro_rules! values {
    ($($type:ty: $epsilon:expr);*) => {$(
        impl Value for $type {
            const EPSILON: f64 = $epsilon;

            fn of(value: f64) -> Self {
                Self::from_wide(value as _)
            }

            fn get(self) -> f64 {
                self.to_wide() as _
            }
        }
    )*};
}

values!(f16: 1.0 / 1024.0; bf16: 1.0 / 128.0; f32: f32::EPSILON as f64; f64: f64::EPSILON);
values!(i32: 0.0; u32: 0.0; i64: 0.0; u64: 0.0);

pub trait Tested: Element<Sum: Value, Step: From<i8>> + Value {}
impl<T: Element<Sum: Value, Step: From<i8>> + Value> Tested for T {}

/// Checks `property` on seeded inputs: few on the simulator, more on a GPU.
pub fn check<S: Strategy<Value: Debug>>(
    device: &Device,
    inputs: S,
    property: impl Fn(S::Value) -> Result<()>,
) {
    let config = Config {
        cases: if device.is_simulator() { 8 } else { 24 },
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 16,
        ..Config::default()
    };
    if let Err(failure) = TestRunner::new(config).run(&inputs, |input| Ok(property(input)?)) {
        panic!("{failure}");
    }
}

/// Lengths that are tiny, next to a power of two, or anything up to `2^log_limit`.
pub fn lengths(log_limit: u32) -> impl Strategy<Value = usize> {
    let near_power = (4..=log_limit, 0..3_usize).prop_map(|(log, step)| (1 << log) + step - 1);
    prop_oneof![1 => 0..20_usize, 2 => near_power, 2 => 0..1_usize << log_limit]
}

/// Where a view starts in its buffer.
pub fn offsets() -> impl Strategy<Value = usize> {
    prop_oneof![Just(0), 0..40_usize]
}

/// Random elements on both sides, in a buffer whose other elements would spoil any result.
pub struct Input<T> {
    pub values: Vec<f64>,
    buffer: Buffer<T>,
    offset: usize,
}

impl<T: Value> Input<T> {
    /// Floats are in -1..1 and integers in -1000..1000, or zero where the type has no such value.
    pub fn random(device: &Device, len: usize, offset: usize, seed: u64) -> Result<Self> {
        let (mut random, limit) =
            (SmallRng::seed_from_u64(seed), if T::EPSILON > 0.0 { 1.0 } else { 1e3 });
        let values: Vec<_> = (0..len).map(|_| random.random_range(-limit..limit)).collect();
        Self::new(device, &values, offset)
    }

    pub fn new(device: &Device, values: &[f64], offset: usize) -> Result<Self> {
        let spoiler = if T::EPSILON > 0.0 { T::of(f64::NAN) } else { T::HIGHEST };
        let mut elements = vec![spoiler; offset];
        elements.extend(values.iter().map(|&value| T::of(value)));
        let values = elements[offset..].iter().map(|element| element.get()).collect();
        elements.extend([spoiler; GUARD]);
        Ok(Self { values, buffer: device.upload(&elements)?, offset })
    }

    pub fn view(&self) -> View<'_, T> {
        self.buffer.slice(self.offset..self.offset + self.values.len())
    }
}

const GUARD: usize = 16;

/// What `write` puts in a poisoned view, which must leave the elements around it alone.
pub fn output<T: Value>(
    device: &Device,
    len: usize,
    offset: usize,
    write: impl FnOnce(ViewMut<'_, T>) -> Result<()>,
) -> Result<Vec<f64>> {
    let poison = T::of(123_456_789.0);
    let mut buffer = device.upload(&vec![poison; offset + len + GUARD])?;
    write(buffer.slice_mut(offset..offset + len))?;
    let mut around = device.download(&buffer)?;
    let written = around.drain(offset..offset + len).map(Value::get).collect();
    assert!(around.iter().all(|&element| element == poison), "wrote outside the view");
    Ok(written)
}

/// A sum in twice the precision of `f64`, with the sum of its terms' magnitudes.
#[derive(Clone, Copy, Default)]
pub struct Exact {
    high: f64,
    low: f64,
    magnitude: f64,
}

impl Exact {
    pub fn of(terms: impl IntoIterator<Item = f64>) -> Self {
        terms.into_iter().fold(Self::default(), Self::plus)
    }

    pub fn plus(self, term: f64) -> Self {
        let high = self.high + term;
        let (larger, smaller) =
            if self.high.abs() >= term.abs() { (self.high, term) } else { (term, self.high) };
        Self {
            high,
            low: self.low + (larger - high + smaller),
            magnitude: self.magnitude + term.abs(),
        }
    }

    pub fn value(self) -> f64 {
        self.high + self.low
    }

    /// Asserts that `found` is off by at most `roundings` roundings of the magnitude in `S`.
    #[track_caller]
    pub fn assert_near<S: Value>(self, found: f64, roundings: f64) {
        let (expected, bound) = (self.value(), roundings * S::EPSILON / 2.0 * self.magnitude);
        assert!((found - expected).abs() <= bound, "{found} is not within {bound} of {expected}");
    }
}

/// NumPy's `argmax` of `sign * values`: the first NaN, or else the first largest.
pub fn first_best(values: &[f64], sign: f64) -> usize {
    let best = values.iter().map(|value| sign * value).fold(f64::NEG_INFINITY, f64::max);
    let nan = values.iter().position(|value| value.is_nan());
    nan.or(values.iter().position(|value| sign * value == best)).expect("there is a value")
}
