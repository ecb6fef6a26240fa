use std::collections::HashMap;

use async_trait::async_trait;

use crate::Result;

/// Whoever is setting a platform up: someone at a terminal, a script or a test.
#[async_trait]
pub trait Person: Send + Sync {
    /// Says something.
    fn tell(&self, text: &str);

    /// Shows `data` as a QR code.
    fn show_qr(&self, data: &str);

    /// The answer. It is empty if there is none, which only a question that [`Question::may_skip`] allows.
    async fn ask(&self, question: &Question) -> Result<String>;

    /// The URL on this machine that a browser is to be sent back to.
    async fn redirect_url(&self) -> Result<String>;

    /// Sends the person's browser to a page, with a random `state` added to its query. Returns the query with which
    /// the browser came back to [`Person::redirect_url`] bearing that `state`. One that holds `error` is an error.
    async fn browse(&self, visit: &Visit) -> Result<HashMap<String, String>>;
}

/// Something to ask a person.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Question {
    /// The name under which a script answers, with `--set NAME=VALUE`.
    pub name: String,
    /// What is asked for, in a few words.
    pub label: String,
    /// Whether the answer is hidden as it is typed.
    pub secret: bool,
    /// Whether an empty answer will do.
    pub may_skip: bool,
    /// The only answers, each with its description. The first is the default.
    pub choices: Vec<(String, String)>,
}

impl Question {
    /// A question that needs an answer.
    pub fn new(name: impl Into<String>, label: impl Into<String>) -> Self {
        Self { name: name.into(), label: label.into(), ..Self::default() }
    }

    /// Hides the answer.
    #[must_use]
    pub fn secret(self) -> Self {
        Self { secret: true, ..self }
    }

    /// Allows an empty answer.
    #[must_use]
    pub fn optional(self) -> Self {
        Self { may_skip: true, ..self }
    }

    /// Adds one of [`Question::choices`].
    #[must_use]
    pub fn choice(mut self, answer: impl Into<String>, description: impl Into<String>) -> Self {
        self.choices.push((answer.into(), description.into()));
        self
    }
}

/// A page for the person's browser.
#[derive(Clone, Debug, Default)]
pub struct Visit {
    /// What to do there, as a sentence.
    pub task: String,
    /// Its URL.
    pub url: String,
    /// Fields to post to it as a form. With none it is a plain link.
    pub form: Vec<(String, String)>,
}
