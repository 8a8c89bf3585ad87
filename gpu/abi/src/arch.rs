//! The PTX targets that kernels can be built for.

use core::{fmt, str::FromStr};

/// A PTX target. Each runs on GPUs of its compute capability and later, except [`Arch::Sm90a`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(u32)]
pub enum Arch {
    /// Turing: T4, RTX 20.
    Sm75,
    /// Ampere: A100.
    Sm80,
    /// Ampere: A10, RTX 30.
    Sm86,
    /// Ada: L4, RTX 40.
    Sm89,
    /// Hopper: H100, H200.
    Sm90,
    /// Hopper with wgmma. Runs on compute capability 9.0 only.
    Sm90a,
    /// Blackwell: B200.
    Sm100,
    /// Blackwell: RTX 50.
    Sm120,
}

struct Facts {
    name: &'static str,
    capability: u32,
    ptx_version: u32,
    driver_version: u32,
    shared_kib: u32,
}

impl Arch {
    /// Every target, oldest first. A target's index is its discriminant.
    pub const ALL: [Self; 8] = [
        Self::Sm75,
        Self::Sm80,
        Self::Sm86,
        Self::Sm89,
        Self::Sm90,
        Self::Sm90a,
        Self::Sm100,
        Self::Sm120,
    ];

    /// The targets built unless a build script names others.
    pub const DEFAULT: [Self; 3] = [Self::Sm75, Self::Sm80, Self::Sm90a];

    #[inline(always)]
    const fn facts(self) -> Facts {
        let (name, capability, ptx_version, driver_version, shared_kib) = match self {
            Self::Sm75 => ("sm_75", 75, 72, 11020, 64),
            Self::Sm80 => ("sm_80", 80, 72, 11020, 163),
            Self::Sm86 => ("sm_86", 86, 72, 11020, 99),
            Self::Sm89 => ("sm_89", 89, 78, 11080, 99),
            Self::Sm90 => ("sm_90", 90, 80, 12000, 227),
            Self::Sm90a => ("sm_90a", 90, 80, 12000, 227),
            Self::Sm100 => ("sm_100", 100, 86, 12070, 227),
            Self::Sm120 => ("sm_120", 120, 87, 12080, 99),
        };
        Facts { name, capability, ptx_version, driver_version, shared_kib }
    }

    /// The name that PTX and NVIDIA's tools use, such as `sm_90a`.
    pub const fn name(self) -> &'static str {
        self.facts().name
    }

    /// The compute capability as `10 * major + minor`.
    pub const fn capability(self) -> u32 {
        self.facts().capability
    }

    /// The PTX ISA version written for this target, as `10 * major + minor`.
    pub const fn ptx_version(self) -> u32 {
        self.facts().ptx_version
    }

    /// The oldest CUDA driver that reads that PTX version, as `1000 * major + 10 * minor`.
    pub const fn driver_version(self) -> u32 {
        self.facts().driver_version
    }

    /// The most shared memory that one block can have on a GPU of exactly this capability.
    pub const fn shared_bytes(self) -> usize {
        self.facts().shared_kib as usize * 1024
    }

    /// Whether a GPU of this compute capability runs the target.
    pub const fn runs_on(self, capability: u32) -> bool {
        match self {
            Self::Sm90a => capability == 90,
            _ => capability >= self.capability(),
        }
    }

    /// Whether code built for `self` may use the instructions of `other`.
    #[inline(always)]
    pub const fn includes(self, other: Self) -> bool {
        match other {
            Self::Sm90a => matches!(self, Self::Sm90a),
            _ => self as u32 >= other as u32,
        }
    }
}

impl fmt::Display for Arch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// The error of parsing a name that is no [`Arch`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct UnknownArch;

impl fmt::Display for UnknownArch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("expected one of")?;
        Arch::ALL.iter().try_for_each(|arch| write!(f, " {arch}"))
    }
}

impl core::error::Error for UnknownArch {}

impl FromStr for Arch {
    type Err = UnknownArch;

    fn from_str(name: &str) -> Result<Self, UnknownArch> {
        Self::ALL.into_iter().find(|arch| arch.name() == name).ok_or(UnknownArch)
    }
}
