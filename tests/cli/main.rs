//! The command line, run as a program on files that the tests write.

mod formats;
mod matmul;
mod operations;
mod output;
mod refusals;
mod support;
