//! The whole product, used as a person uses it. One binary, since each takes long to link.

mod command_line;
mod cuda;
mod home;
mod notebooks;
mod scripts;
mod selftest;
mod tiers;
mod window;
mod worker;
