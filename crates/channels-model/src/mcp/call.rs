//! One call of a server's tool, and its result in our terms.

use std::sync::Arc;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use channels_core::tools::{Audience, Output};
use channels_core::{File, Result, Tool, ToolCx, ToolOutcome, async_trait};
use rmcp::model::{
    Annotations, CallToolRequestParams, CallToolResult, ContentBlock, JsonObject, ResourceContents, Role,
};
use serde_json::{Value, json};

use super::connection::Connection;
use crate::media::essence;

const NOT_AN_OBJECT: &str = "invalid arguments: expected a JSON object";

pub(super) struct RemoteTool {
    /// As the server spells it.
    pub name: String,
    pub connection: Arc<Connection>,
}

#[async_trait]
impl Tool for RemoteTool {
    async fn call(&self, arguments: Value, cx: ToolCx) -> Result<ToolOutcome> {
        let Value::Object(arguments) = arguments else { return Err(NOT_AN_OBJECT.into()) };
        let mut params = CallToolRequestParams::new(self.name.clone()).with_arguments(arguments);
        let mut context = crate::context::verified(&cx.run);
        context["idempotency_key"] = cx.key.into();
        params.meta = Some(JsonObject::from_iter([("channels/context".to_owned(), context)]).into());
        outcome(self.connection.call(params).await?)
    }

    fn check(&self, arguments: &Value) -> Result<()> {
        if arguments.is_object() { Ok(()) } else { Err(NOT_AN_OBJECT.into()) }
    }
}

fn outcome(result: CallToolResult) -> Result<ToolOutcome> {
    let mut outcome = ToolOutcome::default();
    outcome.outputs.extend(result.content.into_iter().map(output));
    let text = |(output, _): &(Output, Audience)| match output {
        Output::Text(text) => Some(text.clone()),
        _ => None,
    };
    // Servers usually repeat structured content as text, and the model needs it once.
    if let Some(structured) = result.structured_content {
        let repeats = |text: String| {
            let json: Value = serde_json::from_str(&text).unwrap_or_default();
            structured == json || structured == json!({ "result": json }) || structured == json!({ "result": text })
        };
        if !outcome.outputs.iter().filter_map(text).any(repeats) {
            outcome = outcome.with(structured.to_string(), Audience::Model);
        }
    }
    if result.is_error == Some(true) {
        let reason = outcome.outputs.iter().filter_map(text).collect::<Vec<_>>().join("\n");
        return Err(if reason.is_empty() { "the tool failed and gave no reason".into() } else { reason.into() });
    }
    Ok(outcome)
}

fn output(block: ContentBlock) -> (Output, Audience) {
    let text = match block {
        ContentBlock::Text(text) => text.text,
        ContentBlock::Image(image) => return file(None, image.mime_type, &image.data, image.annotations),
        ContentBlock::Audio(audio) => return file(None, audio.mime_type, &audio.data, audio.annotations),
        ContentBlock::Resource(embedded) => match embedded.resource {
            ResourceContents::TextResourceContents { uri, text, .. } => format!("[{uri}]\n{text}"),
            ResourceContents::BlobResourceContents { uri, mime_type, blob, .. } => {
                let mime_type = mime_type.unwrap_or_else(|| "application/octet-stream".to_owned());
                return file(uri.rsplit('/').find(|name| !name.is_empty()), mime_type, &blob, embedded.annotations);
            }
            other => json!(other).to_string(),
        },
        ContentBlock::ResourceLink(link) => {
            format!("[{}]({}) {}", link.name, link.uri, link.description.unwrap_or_default()).trim_end().to_owned()
        }
        other => json!(other).to_string(),
    };
    (text.into(), Audience::Model)
}

/// The model gets every file. One that the server marks for the user is also posted.
fn file(name: Option<&str>, mime_type: String, base64: &str, notes: Option<Annotations>) -> (Output, Audience) {
    // `image/png` becomes `image.png`.
    let name = name.map_or_else(|| essence(&mime_type).replace('/', "."), str::to_owned);
    let is_for_user = notes.and_then(|notes| notes.audience).is_some_and(|roles| roles.contains(&Role::User));
    match STANDARD.decode(base64) {
        Ok(bytes) => {
            (File::new(name, mime_type, bytes).into(), if is_for_user { Audience::Both } else { Audience::Model })
        }
        // The call has run, so this is no reason to fail it.
        Err(_) => (format!("[The file {name:?} is not valid base64.]").into(), Audience::Model),
    }
}
