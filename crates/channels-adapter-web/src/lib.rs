//! The web for Channels: the `useChat` stream protocol, a chat page and an embeddable chat.
//!
//! ```
//! use channels_adapter_web::{Anonymous, Jwt, Web};
//! use channels_core::Author;
//! use channels_core::adapter::Request;
//!
//! #[derive(Clone)]
//! struct SignedIn(String); // put there by the application's own middleware
//!
//! let in_my_app = Web::new(async |request: Request| {
//!     let SignedIn(id) = request.extensions.get()?;
//!     Some(Author::new(id.as_str(), id))
//! });
//! let just_for_me = Web::with_sign_in_link();
//! let on_my_site = Web::with_jwt(Jwt::openid("https://login.example.com").audience("shop"))?
//!     .anonymous(Anonymous::default())?
//!     .embed(["https://shop.example.com"])?;
//! # Ok::<(), channels_core::ConfigError>(())
//! ```

mod adapter;
mod allowance;
mod chat;
mod chunks;
mod config;
mod conversations;
mod decode;
#[cfg(feature = "fake")]
pub mod fake;
mod history;
mod identity;
mod jwt;
mod messages;
mod page;
mod reply;
mod response;
mod routes;
mod setup;
mod upload;
mod version;
mod visitors;
mod watch;

pub use adapter::Web;
pub use config::FACTORY;
pub use jwt::Jwt;
pub use visitors::Anonymous;
