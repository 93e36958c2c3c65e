//! Kiln's engine: the compiler, the devices and the worker. It has no window and prints nothing.

pub mod array;
pub mod device;
pub mod diagnostic;
pub mod emit;
pub mod ir;
pub mod lanes;
pub mod lang;
pub mod launch;
pub mod plan;
pub mod run;
pub mod selftest;
pub mod vector_c;
pub mod worker;
