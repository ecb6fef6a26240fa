//! What a person sees in a message of each kind.

use channels_adapter_kit::content::{add_line, label, unreadable};
use channels_adapter_kit::json::Fields;
use channels_core::Message;
use serde_json::Value;

use crate::adapter::Me;
use crate::files;

/// What a mention is written as, before its number.
const PLACEHOLDER: &str = "@_user_";

/// `raw` holds the id and the mentions, and `content` is the JSON of a message of this kind.
pub(super) fn message(me: &Me, raw: &Value, kind: &str, content: &str) -> Message {
    let content: Value = serde_json::from_str(content).unwrap_or_default();
    let mut message = Message::new(raw.string("message_id"), "");
    let described = |what, field| label(what, &[content.string(field)]);
    message.text = match kind {
        "text" => content.string("text").to_owned(),
        "post" => post(&content, &mut message),
        "image" | "file" | "audio" | "media" => {
            message.attachments.extend(files::attachment(&message.id, kind, &content));
            String::new()
        }
        "interactive" => {
            let mut text = String::new();
            card(&content, &mut text);
            text
        }
        "location" => label("Location", &["name", "latitude", "longitude"].map(|field| content.string(field))),
        "vote" => {
            let options = content.list("options").iter().filter_map(Value::as_str);
            label("Poll", &[content.string("topic")].into_iter().chain(options).collect::<Vec<_>>())
        }
        "todo" => label("Task", &[&post(&content["summary"], &mut message)]),
        "calendar" | "general_calendar" | "share_calendar_event" => described("Calendar event", "summary"),
        "video_chat" => described("Meeting", "topic"),
        "folder" => described("Folder", "file_name"),
        "hongbao" => described("Red packet", "text"),
        "share_chat" => described("Shared group", "chat_id"),
        "share_user" => described("Shared contact", "user_id"),
        "sticker" => label("Sticker", &[]),
        "merge_forward" => label("Forwarded messages", &[]),
        _ => String::new(),
    };
    name_mentions(me, raw.list("mentions"), &mut message);
    if message.text.is_empty() && message.attachments.is_empty() {
        message.text = unreadable(kind);
    }
    message
}

/// One pass, so that `@_user_1` is not found in `@_user_10`, nor in somebody's name.
fn name_mentions(me: &Me, mentions: &[Value], message: &mut Message) {
    // An event gives each kind of id, and the API gives one.
    let is_me = |mention: &Value| {
        mention["id"].given("open_id").or(mention.given("id")).is_some_and(|id| id == me.open_id || id == me.app_id)
    };
    message.is_mention = mentions.iter().any(is_me);
    message.addresses_others =
        !message.is_mention && !mentions.is_empty() && message.text.trim_start().starts_with(PLACEHOLDER);
    let mut pieces = message.text.split(PLACEHOLDER);
    let mut text = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let rest = piece.trim_start_matches(|c: char| c.is_ascii_digit());
        let number = &piece[..piece.len() - rest.len()];
        match mentions.iter().find(|mention| mention.string("key").strip_prefix(PLACEHOLDER) == Some(number)) {
            Some(mention) => text.extend(["@", if is_me(mention) { &me.handle } else { mention.string("name") }, rest]),
            None => text.extend([PLACEHOLDER, piece]),
        }
    }
    message.text = text.replace("@_all", "@all");
}

/// Rich text, as Markdown. One that an app sent is under the name of its language.
fn post(content: &Value, message: &mut Message) -> String {
    let in_a_language = || content.as_object()?.values().find(|body| body["content"].is_array());
    let body = if content["content"].is_array() { content } else { in_a_language().unwrap_or(content) };
    let mut lines = Vec::from_iter(body.given("title").map(|title| format!("**{title}**")));
    for paragraph in body.list("content").iter().filter_map(Value::as_array) {
        lines.push(paragraph.iter().map(|piece| inline(piece, message)).collect());
    }
    lines.join("\n").trim().to_owned()
}

fn inline(piece: &Value, message: &mut Message) -> String {
    let text = piece.string("text");
    match piece.string("tag") {
        "a" if text != piece.string("href") => format!("[{text}]({})", piece.string("href")),
        "at" if piece.string("user_id").starts_with("@_") => piece.string("user_id").to_owned(),
        "at" => format!("@{}", piece.given("user_name").unwrap_or(piece.string("user_id"))),
        "emotion" => format!(":{}:", piece.string("emoji_type")),
        "code_block" => format!("```{}\n{}\n```", piece.string("language").to_lowercase(), text.trim_end()),
        "hr" => "---".to_owned(),
        kind @ ("img" | "media") => {
            let kind = if kind == "img" { "image" } else { kind };
            message.attachments.extend(files::attachment(&message.id, kind, piece));
            String::new()
        }
        _ => piece.list("style").iter().filter_map(Value::as_str).fold(text.to_owned(), |text, style| match style {
            "bold" => format!("**{text}**"),
            "italic" => format!("*{text}*"),
            "lineThrough" => format!("~~{text}~~"),
            "codeInline" => format!("`{text}`"),
            _ => text,
        }),
    }
}

/// A card's words from top to bottom, in the form that it was written in or the one that an event gives.
fn card(node: &Value, text: &mut String) {
    match node {
        Value::String(words) => add_line(text, words),
        Value::Array(nodes) => nodes.iter().for_each(|node| card(node, text)),
        Value::Object(fields) => {
            const SHOWN: [&str; 9] =
                ["header", "title", "content", "text", "body", "elements", "columns", "fields", "actions"];
            SHOWN.iter().filter_map(|name| fields.get(*name)).for_each(|node| card(node, text));
        }
        _ => {}
    }
}
