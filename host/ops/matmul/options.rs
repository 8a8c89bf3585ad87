//! What a matmul does besides multiplying.

use super::{Activation, Plan};
use crate::{DeviceCopy, View};
use std::str::FromStr;

/// How `f32` products are formed. It parses from `default`, `fast` or `plain`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Precision {
    /// At least as accurate as a plain FMA loop on every input. Hopper uses three `bf16` planes.
    #[default]
    Default,
    /// May use two `f16` planes, which keep 22 bits of elements near an operand's largest.
    Fast,
    /// FMAs only, for every element type.
    Plain,
}

impl FromStr for Precision {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        match name {
            "default" => Ok(Self::Default),
            "fast" => Ok(Self::Fast),
            "plain" => Ok(Self::Plain),
            _ => Err("expected default, fast or plain"),
        }
    }
}

/// The options of [`Stream::gemm`](crate::Stream::gemm). `S` is `f64` for `f64` matrices, else `f32`.
#[derive(Clone, Copy)]
pub struct Gemm<'a, S> {
    pub(super) alpha: f64,
    pub(super) beta: f64,
    pub(super) bias: Option<View<'a, S>>,
    pub(super) activation: Activation,
    pub(super) precision: Precision,
    pub(super) workspace_limit: Option<usize>,
    pub(super) plan: Option<Plan>,
}

impl<S: DeviceCopy> Default for Gemm<'_, S> {
    fn default() -> Self {
        Self::new()
    }
}

impl<'a, S: DeviceCopy> Gemm<'a, S> {
    /// Plain `C = A * B`.
    pub fn new() -> Self {
        let (activation, precision) = Default::default();
        Self {
            alpha: 1.0,
            beta: 0.0,
            bias: None,
            activation,
            precision,
            workspace_limit: None,
            plan: None,
        }
    }

    /// The factor of the product. With 0, A and B are not read.
    pub fn alpha(self, alpha: S) -> Self
    where
        S: Into<f64>,
    {
        Self { alpha: alpha.into(), ..self }
    }

    /// The factor of C's old elements. With 0, the default, they are not read.
    pub fn beta(self, beta: S) -> Self
    where
        S: Into<f64>,
    {
        Self { beta: beta.into(), ..self }
    }

    /// Adds `bias`, which has an element for each column, to every row.
    pub fn bias(self, bias: impl Into<View<'a, S>>) -> Self {
        Self { bias: Some(bias.into()), ..self }
    }

    /// Applies a function to each element after the bias.
    pub fn activation(self, activation: Activation) -> Self {
        Self { activation, ..self }
    }

    /// Chooses how products are formed.
    pub fn precision(self, precision: Precision) -> Self {
        Self { precision, ..self }
    }

    /// The most scratch memory that the stream may take for this call, and then keep. The default
    /// is a sixteenth of the GPU's memory. Larger problems run in panels or without scratch.
    pub fn workspace_limit(self, bytes: usize) -> Self {
        Self { workspace_limit: Some(bytes), ..self }
    }

    /// Follows one of [`Stream::plans`](crate::Stream::plans) instead of the likely fastest.
    pub fn plan(self, plan: Plan) -> Self {
        Self { plan: Some(plan), ..self }
    }
}
