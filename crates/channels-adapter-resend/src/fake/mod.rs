//! A stand-in for Resend on loopback, for the suite, tests of the binary and the benchmark.

mod api;
mod people;
mod platform;

pub use api::World;
pub use people::{results, signed};
pub use platform::{FakeResend, platform};

/// A key with full access.
pub const API_KEY: &str = "re_fake_full_access";
/// A key that can only send.
pub const SENDING_KEY: &str = "re_fake_sending_only";
/// What every webhook is signed with.
pub const SECRET: &str = "whsec_ZmFrZS13ZWJob29rLXNlY3JldA==";
/// The agent's address. Its domain is the team's only one.
pub const AGENT: &str = "help@acme.example";
/// A person's address.
pub const ANN: &str = "ann@home.example";
const TIME: &str = "2026-01-01T00:00:00.000Z";
