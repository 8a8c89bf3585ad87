//! The element types of files, and NumPy's rules for mixing them.

use bytemuck::Pod;
use clap::ValueEnum;
use std::fmt;
use warpsmith::{Element, bf16, f16};

/// An element type. Only those that kernels compute in can be named on the command line.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Dtype {
    #[value(skip)]
    Bool,
    #[value(skip)]
    U8,
    #[value(skip)]
    I8,
    #[value(skip)]
    U16,
    #[value(skip)]
    I16,
    #[value(alias = "uint32")]
    U32,
    #[value(alias = "int32")]
    I32,
    #[value(alias = "uint64")]
    U64,
    #[value(alias = "int64")]
    I64,
    #[value(alias = "float16")]
    F16,
    #[value(alias = "bfloat16")]
    Bf16,
    #[value(alias = "float32")]
    F32,
    #[value(alias = "float64")]
    F64,
}

use Dtype::*;

impl Dtype {
    /// In the order in which promotion tries them.
    pub const ALL: [Self; 13] = [Bool, U8, I8, U16, I16, U32, I32, U64, I64, F16, Bf16, F32, F64];

    pub fn bytes(self) -> usize {
        match self {
            Bool | U8 | I8 => 1,
            U16 | I16 | F16 | Bf16 => 2,
            U32 | I32 | F32 => 4,
            U64 | I64 | F64 => 8,
        }
    }

    /// The letter in NumPy's name for the type, as in `<f4`.
    pub fn kind(self) -> char {
        match self {
            Bool => 'b',
            U8 | U16 | U32 | U64 => 'u',
            I8 | I16 | I32 | I64 => 'i',
            F16 | Bf16 | F32 | F64 => 'f',
        }
    }

    pub fn is_float(self) -> bool {
        self.kind() == 'f'
    }

    /// The smallest type that holds both, as `numpy.promote_types` finds it.
    pub fn promote(self, other: Self) -> Self {
        Self::ALL.into_iter().find(|wide| wide.holds(self) && wide.holds(other)).unwrap_or(F64)
    }

    /// The type that kernels compute in.
    pub fn widened(self) -> Self {
        match self {
            Bool | I8 | I16 => I32,
            U8 | U16 => U32,
            other => other,
        }
    }

    fn holds(self, other: Self) -> bool {
        let may_grow =
            matches!((other.kind(), self.kind()), ('u', _) | ('i', 'i' | 'f') | ('f', 'f'));
        self == other || other == Bool || may_grow && self.bytes() > other.bytes()
    }

    /// The element at the start of `bytes`.
    #[inline]
    pub fn decode(self, bytes: &[u8], big_endian: bool) -> Value {
        macro_rules! read {
            ($type:ty) => {{
                let bytes = *bytes.first_chunk().expect("the array's length was checked");
                if big_endian {
                    <$type>::from_be_bytes(bytes)
                } else {
                    <$type>::from_le_bytes(bytes)
                }
            }};
        }
        match self {
            Bool => Value::Integer((read!(u8) != 0).into()),
            U8 => Value::Integer(read!(u8).into()),
            I8 => Value::Integer(read!(i8).into()),
            U16 => Value::Integer(read!(u16).into()),
            I16 => Value::Integer(read!(i16).into()),
            U32 => Value::Integer(read!(u32).into()),
            I32 => Value::Integer(read!(i32).into()),
            U64 => Value::Integer(read!(u64).into()),
            I64 => Value::Integer(read!(i64).into()),
            F16 => Value::Float(read!(f16).into()),
            Bf16 => Value::Float(read!(bf16).into()),
            F32 => Value::Float(read!(f32).into()),
            F64 => Value::Float(read!(f64)),
        }
    }
}

impl fmt::Display for Dtype {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}

/// An element of any type, on its way to a wider one.
#[derive(Clone, Copy)]
pub enum Value {
    Integer(i128),
    Float(f64),
}

/// A type that the command line computes in.
pub trait Scalar: Element + Pod {
    const DTYPE: Dtype;

    fn from_value(value: Value) -> Self;
}

macro_rules! scalars {
    ($($type:ty: $dtype:ident),*) => {$(
        impl Scalar for $type {
            const DTYPE: Dtype = $dtype;

            #[inline]
            fn from_value(value: Value) -> Self {
                warpsmith::Number::from_wide(match value {
                    Value::Integer(integer) => integer as _,
                    Value::Float(float) => float as _,
                })
            }
        }
    )*};
}

scalars!(u32: U32, i32: I32, u64: U64, i64: I64, f16: F16, bf16: Bf16, f32: F32, f64: F64);

/// Evaluates `$body` with `$T` as the Rust type that `$dtype` is computed in.
macro_rules! with_type {
    ($dtype:expr, $T:ident => $body:expr) => {
        with_type!(@ $dtype.widened(), $T => $body;
            U32: u32, I32: i32, U64: u64, I64: i64, F16: half::f16, Bf16: half::bf16, F32: f32)
    };
    (@ $dtype:expr, $T:ident => $body:expr; $($variant:ident: $type:ty),*) => {
        match $dtype {
            $($crate::dtype::Dtype::$variant => { type $T = $type; $body })*
            _ => { type $T = f64; $body }
        }
    };
}

/// The same for work that needs floats. Integers are computed in `f64`.
macro_rules! with_float {
    ($dtype:expr, $T:ident => $body:expr) => {
        with_type!(@ $dtype, $T => $body; F16: half::f16, Bf16: half::bf16, F32: f32)
    };
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn promotion_is_numpys() {
        // `numpy.promote_types` of each pair, in the order of `ALL` less bf16.
        let table = "
            b1 u1 i1 u2 i2 u4 i4 u8 i8 f2 f4 f8
            u1 u1 i2 u2 i2 u4 i4 u8 i8 f2 f4 f8
            i1 i2 i1 i4 i2 i8 i4 f8 i8 f2 f4 f8
            u2 u2 i4 u2 i4 u4 i4 u8 i8 f4 f4 f8
            i2 i2 i2 i4 i2 i8 i4 f8 i8 f4 f4 f8
            u4 u4 i8 u4 i8 u4 i8 u8 i8 f8 f8 f8
            i4 i4 i4 i4 i4 i8 i4 f8 i8 f8 f8 f8
            u8 u8 f8 u8 f8 u8 f8 u8 f8 f8 f8 f8
            i8 i8 i8 i8 i8 i8 i8 f8 i8 f8 f8 f8
            f2 f2 f2 f4 f4 f8 f8 f8 f8 f2 f4 f8
            f4 f4 f4 f4 f4 f8 f8 f8 f8 f4 f4 f8
            f8 f8 f8 f8 f8 f8 f8 f8 f8 f8 f8 f8";
        let types = Dtype::ALL.into_iter().filter(|&dtype| dtype != Bf16);
        let pairs = types.clone().flat_map(|a| types.clone().map(move |b| a.promote(b)));
        let ours: Vec<_> = pairs.map(|to| format!("{}{}", to.kind(), to.bytes())).collect();
        assert_eq!(ours, table.split_whitespace().collect::<Vec<_>>());
    }

    #[test]
    fn bf16_widens_for_what_it_cannot_hold() {
        for (other, expected) in [(U8, Bf16), (Bf16, Bf16), (F16, F32), (I16, F32), (I32, F64)] {
            assert_eq!(Bf16.promote(other), expected);
        }
    }
}
