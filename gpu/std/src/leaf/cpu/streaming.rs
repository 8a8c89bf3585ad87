//! Instructions for single passes over global memory.
