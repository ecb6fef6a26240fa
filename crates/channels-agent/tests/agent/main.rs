//! The whole runtime, through the builder, on an in-memory platform and a paused clock.

#![allow(clippy::unwrap_used, missing_docs)]

mod admin;
mod basics;
mod behaviour;
mod delivery;
mod hosting;
mod simulation;
mod world;
