//! What a fake answers, and how that can go wrong.

use std::time::Duration;

use channels_core::Bytes;
use serde_json::Value;

use crate::Trouble;

/// What a call gets. Either side is sent as it is; a refusal is an `Err` so that `?` works.
pub type Answer = Result<Reply, Reply>;

/// A response. JSON converts into a 200.
#[derive(Clone, Debug)]
pub struct Reply {
    pub(crate) status: u16,
    pub(crate) headers: Vec<(&'static str, String)>,
    pub(crate) body: Bytes,
    pub(crate) patience: Option<Duration>,
}

impl Reply {
    /// This status, with JSON.
    pub fn new(status: u16, body: Value) -> Self {
        Self::bytes("application/json", body.to_string()).status(status)
    }

    /// This status, with no body.
    pub fn empty(status: u16) -> Self {
        Self { status, headers: Vec::new(), body: Bytes::new(), patience: None }
    }

    /// A 200 with any body.
    pub fn bytes(mime_type: &str, body: impl Into<Bytes>) -> Self {
        Self { body: body.into(), ..Self::empty(200) }.header("content-type", mime_type)
    }

    /// This status, with a page such as a proxy shows.
    pub fn page(status: u16) -> Self {
        Self::bytes("text/html; charset=utf-8", "<html><body>Something went wrong</body></html>").status(status)
    }

    /// A 302 to this URL.
    pub fn redirect(to: &str) -> Self {
        Self::empty(302).header("location", to)
    }

    /// Opens [`Call::socket`](crate::Call::socket).
    pub fn upgrade() -> Self {
        Self::empty(101)
    }

    /// Sets the status.
    #[must_use]
    pub fn status(self, status: u16) -> Self {
        Self { status, ..self }
    }

    /// Adds a header.
    #[must_use]
    pub fn header(mut self, name: &'static str, value: impl ToString) -> Self {
        self.headers.push((name, value.to_string()));
        self
    }

    /// Holds this reply back, for a long poll with nothing to tell. The call is answered anew whenever the world
    /// changes, and gets this reply only if it is still held back after `patience`.
    #[must_use]
    pub fn after(self, patience: Duration) -> Self {
        Self { patience: Some(patience), ..self }
    }
}

impl From<Value> for Reply {
    fn from(body: Value) -> Self {
        Self::new(200, body)
    }
}

/// What goes wrong with one call. A [`Reply`] or a [`Trouble`] converts into one.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Fault {
    /// Nothing, so that a later fault meets a later call.
    Pass,
    /// It has no effect, and gets this.
    Reply(Reply),
    /// It has its effect, and its reply has these headers too.
    Headers(Vec<(&'static str, String)>),
    /// It has its effect, and the connection breaks before the answer.
    LostResponse,
    /// It has its effect, and is never answered.
    NoResponse,
    /// It has no effect, and is never answered.
    Ignored,
}

impl From<Reply> for Fault {
    fn from(reply: Reply) -> Self {
        Self::Reply(reply)
    }
}

impl From<Trouble> for Fault {
    fn from(trouble: Trouble) -> Self {
        match trouble {
            Trouble::RateLimit => Reply::empty(429).header("retry-after", 1).into(),
            Trouble::Outage => Reply::page(503).into(),
            Trouble::LostResponse => Self::LostResponse,
            Trouble::NoResponse => Self::NoResponse,
            Trouble::Revoked => Reply::empty(401).into(),
        }
    }
}
