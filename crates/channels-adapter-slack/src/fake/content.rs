//! What Slack refuses in a message.

use std::collections::HashSet;

use serde_json::{Value, json};

use super::methods::{Outcome, require};
use crate::decode::Fields;

pub(super) const MARKDOWN: usize = 12_000;

pub(super) fn length(text: &str) -> usize {
    text.chars().count()
}

/// The `text` and `blocks` of a post or an update.
pub(super) fn read(args: &Value, max_text: usize) -> Outcome {
    let blocks = args.list("blocks");
    if let Some(markdown) = args.given("markdown_text") {
        require(args.get("text").is_none() && args.get("blocks").is_none(), "markdown_text_conflict")?;
        require(length(markdown) <= MARKDOWN, "msg_too_long")?;
        return Ok(json!({ "text": markdown, "blocks": [] }));
    }
    require(args.given("text").is_some() || !blocks.is_empty(), "no_text")?;
    require(args.string("text").len() <= max_text, "msg_too_long")?;
    require(blocks.len() <= 50 && blocks.iter().all(is_valid), "invalid_blocks")?;
    require(blocks.iter().map(|block| length(block.string("text"))).sum::<usize>() <= MARKDOWN, "msg_blocks_too_long")?;
    let mut content = json!({ "text": args.string("text") });
    if let Some(blocks) = args.get("blocks") {
        content["blocks"] = blocks.clone();
    }
    Ok(content)
}

fn is_valid(node: &Value) -> bool {
    let sized = |text: &str, max| (1..=max).contains(&length(text));
    let label = |node: &Value, max| node["type"] == "plain_text" && sized(node.string("text"), max);
    let elements = node.list("elements");
    match node.string("type") {
        "header" => label(&node["text"], 150),
        "markdown" | "text" => node.given("text").is_some(),
        "image" => sized(node.string("image_url"), 3000) && sized(node.string("alt_text"), 2000),
        "rich_text" | "rich_text_section" | "rich_text_preformatted" => {
            !elements.is_empty() && elements.iter().all(is_valid)
        }
        "actions" => {
            let ids: HashSet<_> = elements.iter().map(|element| element.string("action_id")).collect();
            (1..=25).contains(&elements.len()) && ids.len() == elements.len() && elements.iter().all(is_valid)
        }
        "button" => {
            label(&node["text"], 75)
                && sized(node.string("action_id"), 255)
                && node.get("value").is_none_or(|_| sized(node.string("value"), 2000))
        }
        "static_select" => {
            let options = node.list("options");
            label(&node["placeholder"], 150)
                && (1..=100).contains(&options.len())
                && options.iter().all(|option| label(&option["text"], 75) && sized(option.string("value"), 150))
        }
        _ => false,
    }
}

/// A stream with this call's text and tasks added.
pub(super) fn extended(mut stream: Value, args: &Value) -> Outcome {
    let both = args.get("markdown_text").is_some() && args.get("chunks").is_some();
    require(!both, "cannot_provide_both_markdown_text_and_chunks")?;
    let mut text = [stream.string("text"), args.string("markdown_text")].concat();
    for chunk in args.list("chunks") {
        match (chunk.string("type"), chunk.given("id")) {
            ("markdown_text", _) => text += chunk.given("text").ok_or("invalid_chunks")?,
            ("plan_update", _) => require((1..=256).contains(&length(chunk.string("title"))), "invalid_chunks")?,
            ("task_update", Some(id)) => {
                let is_status = matches!(chunk.string("status"), "pending" | "in_progress" | "complete" | "error");
                let fits = ["title", "output"].iter().all(|field| length(chunk.string(field)) <= 256);
                require(is_status && fits && chunk.given("title").is_some(), "invalid_chunks")?;
                stream["tasks"][id] = chunk.clone();
            }
            _ => return Err("invalid_chunks"),
        }
    }
    require(length(&text) <= MARKDOWN, "msg_too_long")?;
    stream["text"] = text.into();
    Ok(stream)
}
