use serde_json::Value;

use crate::{Card, File};

/// What a tool returns. A string or a JSON value converts into a result for the model.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct ToolOutcome {
    /// Its pieces, and who gets each.
    pub outputs: Vec<(Output, Audience)>,
    /// A question for the requester, if the tool cannot go on without the answer.
    pub question: Option<String>,
    /// Whether the call did not run for want of a credential.
    pub needs_sign_in: bool,
}

/// A piece of a tool's result.
#[derive(Clone, Debug, PartialEq)]
pub enum Output {
    /// Text, or Markdown.
    Text(String),
    /// A file.
    File(File),
    /// A card. The model gets it as Markdown.
    Card(Card),
}

/// Who gets a piece of a tool's result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Audience {
    /// It goes into the prompt.
    Model,
    /// It is posted in the thread.
    User,
    /// Both.
    Both,
}

impl ToolOutcome {
    /// Adds a piece.
    pub fn with(mut self, output: impl Into<Output>, audience: Audience) -> Self {
        self.outputs.push((output.into(), audience));
        self
    }

    /// Asks the requester a question. With `auto_resume_suspended_tools`, their next message calls the tool again
    /// with [`crate::ToolCx::resumed_with`]; without it, the model reads the answer and decides.
    pub fn suspend(question: impl Into<String>) -> Self {
        Self { question: Some(question.into()), ..Self::default() }
    }

    /// Has the requester sign in through the source's [`super::Authorizer`]. The tool is then called again.
    pub fn sign_in() -> Self {
        Self { needs_sign_in: true, ..Self::default() }
    }
}

impl From<String> for Output {
    fn from(text: String) -> Self {
        Self::Text(text)
    }
}

impl From<&str> for Output {
    fn from(text: &str) -> Self {
        Self::Text(text.to_owned())
    }
}

impl From<File> for Output {
    fn from(file: File) -> Self {
        Self::File(file)
    }
}

impl From<Card> for Output {
    fn from(card: Card) -> Self {
        Self::Card(card)
    }
}

impl From<String> for ToolOutcome {
    fn from(text: String) -> Self {
        Self::default().with(text, Audience::Model)
    }
}

impl From<&str> for ToolOutcome {
    fn from(text: &str) -> Self {
        text.to_owned().into()
    }
}

impl From<Value> for ToolOutcome {
    fn from(value: Value) -> Self {
        value.to_string().into()
    }
}

impl From<()> for ToolOutcome {
    fn from((): ()) -> Self {
        Self::default()
    }
}
