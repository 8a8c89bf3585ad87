//! The built-in operations, as methods of [`Stream`]. They know nothing of which device runs them.

mod matmul;
mod vector;

pub use matmul::*;
pub use vector::*;

use crate::{Call, Grid, Instance, Result, Stream};

crate::embed_kernels!(pub BuiltIn);

impl Stream {
    fn launch_built_in<K: Instance>(&self, grid: Grid, call: Call<'_, K>) -> Result<()> {
        self.submit(&self.0.built_in, grid, call)
    }
}

mod bound {
    /// As a supertrait, `Has<K, Is: Instance>` tells generic code that kernel `K` is built. A
    /// `where` clause would have to be repeated by every caller.
    pub trait Has<K>: Same<K, Is = K> {}
    impl<T, K> Has<K> for T {}

    pub trait Same<K> {
        type Is;
    }
    impl<T, K> Same<K> for T {
        type Is = K;
    }
}
