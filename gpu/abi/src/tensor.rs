//! What the host tells the tensor memory accelerator (TMA) about an array.

/// A stack of row-major matrices in global memory, and the box that one TMA copy moves.
///
/// Boxes always use the 128-byte swizzle, so a box row is at most 128 bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TensorLayout {
    /// The first element, at a multiple of 16 bytes.
    pub address: u64,
    /// Bytes in an element: 2, 4 or 8.
    pub element_bytes: u32,
    /// Columns, rows and matrices.
    pub extent: [u64; 3],
    /// Bytes from row to row and from matrix to matrix, each a multiple of 16.
    pub pitch: [u64; 2],
    /// Columns and rows of a box, each at most 256.
    pub box_extent: [u32; 2],
}
