//! T2's adapter for TFHE-rs, shared by the runner and by the projects that `t2 compile` writes.

pub mod client;
pub mod cpu;
pub mod evaluator;
pub mod files;
pub mod standalone;
pub mod tables;
