//! What Channels adapters share: HTTP, error classes, verification and guarded downloads.

pub mod connect;
pub mod emoji;
pub mod guard;
pub mod http;
pub mod json;
#[cfg(feature = "jwt")]
pub mod jwt;
pub mod seal;
#[cfg(feature = "socket")]
pub mod socket;
pub mod vault;
pub mod verify;
