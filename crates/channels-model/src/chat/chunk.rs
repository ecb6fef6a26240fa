//! One event of a stream, borrowed from its text. Servers differ in what they leave out or set to null.
//!
//! What most events lack is boxed, since parsing moves the whole value at each level.

use std::borrow::Cow;

use serde::Deserialize;
use serde_json::Value;

use crate::wire::event::{First, Text};

#[derive(Deserialize)]
pub(super) struct Chunk<'a> {
    #[serde(borrow)]
    pub choices: Option<First<Choice<'a>>>,
    pub usage: Option<Box<Tokens>>,
    pub x_groq: Option<Box<Groq>>,
    pub error: Option<Box<Value>>,
}

#[derive(Deserialize)]
pub(super) struct Choice<'a> {
    #[serde(borrow)]
    pub delta: Option<Delta<'a>>,
    #[serde(borrow)]
    pub finish_reason: Option<Box<Text<'a>>>,
    pub error: Option<Box<Value>>,
}

#[derive(Deserialize)]
pub(super) struct Delta<'a> {
    #[serde(borrow)]
    pub content: Option<Text<'a>>,
    #[serde(borrow)]
    pub refusal: Option<Box<Text<'a>>>,
    #[serde(borrow)]
    pub reasoning: Option<Box<Text<'a>>>,
    #[serde(borrow)]
    pub reasoning_content: Option<Box<Text<'a>>>,
    #[serde(borrow)]
    pub reasoning_details: Option<Box<[Detail<'a>]>>,
    #[serde(borrow)]
    pub tool_calls: Option<Box<[CallDelta<'a>]>>,
}

/// A piece of OpenRouter's signed reasoning.
#[derive(Deserialize, serde::Serialize)]
pub(super) struct Detail<'a> {
    #[serde(borrow, rename = "type", default)]
    pub kind: Cow<'a, str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub index: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub format: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub summary: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub signature: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub data: Option<String>,
}

#[derive(Deserialize)]
pub(super) struct CallDelta<'a> {
    pub index: Option<u64>,
    #[serde(borrow)]
    pub id: Option<Text<'a>>,
    #[serde(borrow)]
    pub function: Option<FunctionDelta<'a>>,
    /// Where Gemini's compatible endpoint puts its signature.
    pub extra_content: Option<Value>,
}

#[derive(Default, Deserialize)]
pub(super) struct FunctionDelta<'a> {
    #[serde(borrow)]
    pub name: Option<Text<'a>>,
    #[serde(borrow)]
    pub arguments: Option<Text<'a>>,
}

#[derive(Deserialize)]
pub(super) struct Tokens {
    pub prompt_tokens: Option<u64>,
    pub completion_tokens: Option<u64>,
}

#[derive(Deserialize)]
pub(super) struct Groq {
    pub usage: Option<Box<Tokens>>,
    pub error: Option<Box<Value>>,
}
