//! Benchmark cases, timed beside cuBLAS and CUB.
