//! Sharing memory and streams with other CUDA libraries.
