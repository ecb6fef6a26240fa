//! What the Cloud API refuses.

use std::collections::HashSet;

use channels_adapter_kit::json::Fields;
use channels_core::File;
use channels_fake::{Call, Reply};
use channels_meta::fake::{refuse, require, require_text};
use serde_json::Value;

use super::{TEMPLATE, World};

pub(super) fn message(request: &Value, world: &World) -> Result<(), Reply> {
    let kind = request.given("type").unwrap_or("text");
    let (content, is_group) = (&request[kind], request["recipient_type"] == "group");
    let is_phone = |to: &str| to.trim_start_matches('+').parse::<u64>().is_ok();
    require(request["messaging_product"] == "whatsapp", "messaging_product")?;
    let has_recipient = request.given("to").map(|to| is_phone(to) || is_group);
    require(has_recipient.unwrap_or(request.string("recipient").contains('.')), "to")?;
    require(request.string("biz_opaque_callback_data").len() <= 512, "biz_opaque_callback_data")?;
    match kind {
        "text" => require_text(content, "body", 4096),
        "interactive" if !is_group => interactive(content),
        "reaction" => {
            require(world.received.get(content.string("message_id")).is_some(), "message_id")?;
            require(content["emoji"].as_str().is_some_and(|emoji| emoji.is_empty() || !emoji.is_ascii()), "emoji")
        }
        "template" if content["name"] == TEMPLATE && content["language"]["code"] == "en_US" => Ok(()),
        "template" => Err(refuse(132001, None, "(#132001) Template name does not exist in the translation")),
        "image" | "video" | "audio" | "document" => {
            let is_kind = |file: &File| kind == "document" || file.mime_type.starts_with(kind);
            require(world.media.get(content.string("id")).is_some_and(is_kind), "id")?;
            require(kind == "document" || content["filename"].is_null(), "filename")
        }
        _ => require(false, "type"),
    }
}

fn interactive(content: &Value) -> Result<(), Reply> {
    require_text(&content["body"], "text", 1024)?;
    let (action, is_list) = (&content["action"], content["type"] == "list");
    if is_list {
        require_text(action, "button", 20)?;
    }
    let (choices, (most, id, title)) = (choices(content), if is_list { (10, 200, 24) } else { (3, 256, 20) });
    let differ = |field| choices.iter().map(|one| one.string(field)).collect::<HashSet<_>>().len() == choices.len();
    require((1..=most).contains(&choices.len()) && differ("id") && (is_list || differ("title")), "action")?;
    choices.iter().try_for_each(|choice| {
        require_text(choice, "id", id)?;
        require(choice.string("id").trim() == choice.string("id"), "id")?;
        require(choice.string("description").encode_utf16().count() <= 72, "description")?;
        require_text(choice, "title", title)
    })
}

/// The buttons or rows of an interactive message.
pub(super) fn choices(content: &Value) -> Vec<&Value> {
    let rows = content["action"].list("sections").iter().flat_map(|section| section.list("rows"));
    content["action"].list("buttons").iter().map(|button| &button["reply"]).chain(rows).collect()
}

pub(super) fn upload(call: &Call) -> Result<File, Reply> {
    require(call.body["messaging_product"] == "whatsapp", "messaging_product")?;
    let file = call.files.iter().find(|(field, _)| field == "file").map(|(_, file)| file.clone());
    let file = file.ok_or_else(|| refuse(100, None, "(#100) The parameter file is required"))?;
    let most = match file.mime_type.as_str() {
        "image/jpeg" | "image/png" => 5 << 20,
        "video/mp4" | "video/3gpp" | "audio/aac" | "audio/amr" | "audio/mpeg" | "audio/mp4" | "audio/ogg" => 16 << 20,
        "text/plain" | "application/pdf" | "application/msword" => 100 << 20,
        office if office.starts_with("application/vnd.") => 100 << 20,
        _ => 0,
    };
    require((1..=most).contains(&file.bytes.len()), "file")?;
    Ok(file)
}
