//! A compile-time hash, used to prove that host and GPU lay out a kernel's parameters alike.

/// A 64-bit FNV-1a hash that can be built in constants.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fingerprint(pub u64);

impl Fingerprint {
    /// Starts from a name.
    pub const fn named(name: &str) -> Self {
        Self(0xcbf2_9ce4_8422_2325).with_bytes(name.as_bytes())
    }

    /// Starts from a name and the size and alignment of `T`.
    pub const fn of<T>(name: &str) -> Self {
        Self::named(name).with_number(size_of::<T>()).with_number(align_of::<T>())
    }

    /// Mixes in a size, offset or count.
    pub const fn with_number(self, number: usize) -> Self {
        self.with(Self(number as u64))
    }

    /// Mixes in another fingerprint.
    pub const fn with(self, other: Self) -> Self {
        self.with_bytes(&other.0.to_le_bytes())
    }

    const fn with_bytes(mut self, mut bytes: &[u8]) -> Self {
        while let [first, rest @ ..] = bytes {
            self.0 = (self.0 ^ *first as u64).wrapping_mul(0x0100_0000_01b3);
            bytes = rest;
        }
        self
    }
}
