//! What a person sees in a message, field by field.

use channels_adapter_kit::content::{add_line, attachment, label, unreadable};
use channels_core::Attachment;
use serde_json::Value;

use super::entities::{self, Addresses};
use super::{first, list, name, rich, text};

/// The fields that make a message Telegram's own notice rather than something that a person said.
const SERVICE: &str = "new_chat_members left_chat_member chat_owner_left chat_owner_changed new_chat_title \
    new_chat_photo delete_chat_photo group_chat_created supergroup_chat_created channel_chat_created \
    message_auto_delete_timer_changed migrate_to_chat_id migrate_from_chat_id pinned_message successful_payment \
    refunded_payment users_shared chat_shared gift unique_gift gift_upgrade_sent connected_website \
    write_access_allowed passport_data proximity_alert_triggered boost_added chat_background_set checklist_tasks_done \
    checklist_tasks_added direct_message_price_changed forum_topic_created forum_topic_edited forum_topic_closed \
    forum_topic_reopened general_forum_topic_hidden general_forum_topic_unhidden giveaway_created giveaway_completed \
    managed_bot_created paid_message_price_changed poll_option_added poll_option_deleted suggested_post_approved \
    suggested_post_approval_failed suggested_post_declined suggested_post_paid suggested_post_refunded \
    video_chat_scheduled video_chat_started video_chat_ended video_chat_participants_invited web_app_data";

/// Fields that hold a file, each with the name and type of one that comes without them. A message has one file:
/// an animation is repeated as a `document`, for old clients.
const FILES: [(&str, &str, &str); 6] = [
    ("animation", "animation.mp4", "video/mp4"),
    ("audio", "audio.mp3", "audio/mpeg"),
    ("document", "document", "application/octet-stream"),
    ("video", "video.mp4", "video/mp4"),
    ("video_note", "video-message.mp4", "video/mp4"),
    ("voice", "voice-message.ogg", "audio/ogg"),
];

/// Text, files and the people that the text names.
#[derive(Default)]
pub(super) struct Seen<'a> {
    pub text: String,
    pub attachments: Vec<Attachment>,
    pub addresses: Addresses<'a>,
}

/// What a message shows, or `None` for a service message.
pub(super) fn seen(message: &Value) -> Option<Seen<'_>> {
    let mut seen = Seen::default();
    seen.media(message);
    for (field, entities) in [("text", "entities"), ("caption", "caption_entities")] {
        let markdown = entities::markdown(text(&message[field]), &message[entities], &mut seen.addresses);
        seen.line(markdown);
    }
    let blocks = rich::blocks(&message["rich_message"]["blocks"], &mut seen);
    seen.line(blocks);
    if seen.text.is_empty() && seen.attachments.is_empty() {
        if SERVICE.split(' ').any(|field| message.get(field).is_some()) {
            return None;
        }
        seen.line(unreadable(""));
    }

    let previewed = text(&message["link_preview_options"]["url"]);
    if !seen.text.contains(previewed) {
        seen.line(format!("[Link preview: {previewed}]"));
    }
    for button in list(&message["reply_markup"]["inline_keyboard"]).iter().flat_map(list) {
        let url = button["url"].as_str().map(|url| format!("({url})")).unwrap_or_default();
        seen.line(format!("[Button: {}]{url}", text(&button["text"])));
    }
    if let Some(bot) = message["via_bot"]["username"].as_str() {
        seen.line(format!("[Sent via @{bot}]"));
    }
    if let Some(from) = message.get("forward_origin") {
        seen.text = format!("[Forwarded from {}]\n{}", origin(from), seen.text).trim_end().to_owned();
    }
    Some(seen)
}

/// Who first sent a forwarded or quoted message.
pub(super) fn origin(origin: &Value) -> String {
    let who = ["sender_user", "sender_chat", "chat"].iter().find_map(|field| origin.get(field));
    who.map_or_else(|| origin["sender_user_name"].as_str().unwrap_or("someone").to_owned(), name)
}

impl Seen<'_> {
    fn line(&mut self, line: String) {
        add_line(&mut self.text, &line);
    }

    pub fn file(&mut self, file: &Value, name: &str, mime_type: &str) {
        let (name, mime_type) =
            (file["file_name"].as_str().or(Some(name)), file["mime_type"].as_str().or(Some(mime_type)));
        let size = file["file_size"].as_u64();
        self.attachments.extend(file["file_id"].as_str().map(|id| attachment(name, mime_type, size, id)));
    }

    /// The file of anything that names it as a message does.
    pub fn files(&mut self, holder: &Value) {
        let sizes = list(holder.get("photo").unwrap_or(&holder["live_photo"]["photo"]));
        if let Some(largest) = sizes.iter().max_by_key(|size| size["width"].as_u64()) {
            self.file(largest, "photo.jpg", "image/jpeg");
        } else if let Some(video) = holder.get("live_photo") {
            self.file(video, "live-photo.mp4", "video/mp4");
        } else if let Some((field, name, mime_type)) = FILES.iter().find(|(field, ..)| holder.get(field).is_some()) {
            self.file(&holder[field], name, mime_type);
        }
    }

    /// Everything but the words.
    fn media(&mut self, holder: &Value) {
        self.files(holder);
        for (field, value) in holder.as_object().into_iter().flatten() {
            let of = |field: &str| text(&value[field]);
            let line = match field.as_str() {
                "audio" if !first(value, &["title", "performer"]).is_empty() => {
                    label("Audio", &[of("performer"), of("title")])
                }
                "sticker" => {
                    // A model can look at the still of a moving sticker.
                    let moves = value["is_animated"] == true || value["is_video"] == true;
                    self.file(if moves { &value["thumbnail"] } else { value }, "sticker.webp", "image/webp");
                    label("Sticker", &[of("emoji")])
                }
                "paid_media" => {
                    list(&value["paid_media"]).iter().for_each(|item| self.files(item));
                    format!("[Paid media: {} stars]", value["star_count"])
                }
                "story" => label("Story", &[&name(&value["chat"])]),
                "contact" => label("Contact", &[&name(value), of("phone_number")]),
                "dice" => format!("[Dice: {} shows {}]", of("emoji"), value["value"]),
                "game" => label("Game", &[of("title"), of("description"), &formatted(value, "text")]),
                "venue" => label("Venue", &[of("title"), of("address"), &coordinates(&value["location"])]),
                // A venue repeats its location.
                "location" if holder.get("venue").is_none() => location(value),
                "link" => label("Link", &[of("url")]),
                "invoice" => {
                    let price = format!("{} in the smallest unit of {}", value["total_amount"], of("currency"));
                    label("Invoice", &[of("title"), of("description"), &price])
                }
                "giveaway" | "giveaway_winners" => {
                    let winners: Vec<_> = list(&value["winners"]).iter().map(name).collect();
                    let count = format!("{} winners", value["winner_count"]);
                    label("Giveaway", &[of("prize_description"), &count, &winners.join(", ")])
                }
                "poll" => {
                    self.poll(value);
                    continue;
                }
                "checklist" => checklist(value),
                _ => continue,
            };
            self.line(line);
        }
    }

    fn poll(&mut self, poll: &Value) {
        let kind = if poll["type"] == "quiz" { "Quiz" } else { "Poll" };
        self.line(label(kind, &[&formatted(poll, "question"), if poll["is_closed"] == true { "closed" } else { "" }]));
        self.line(formatted(poll, "description"));
        self.media(&poll["media"]);
        for (at, option) in list(&poll["options"]).iter().enumerate() {
            let correct = if list(&poll["correct_option_ids"]).iter().any(|id| *id == at) { ", correct" } else { "" };
            let votes = option["voter_count"].as_u64().unwrap_or(0);
            self.line(format!("- {} (votes: {votes}{correct})", formatted(option, "text")));
            self.media(&option["media"]);
        }
        self.line(formatted(poll, "explanation"));
        self.media(&poll["explanation_media"]);
    }
}

fn checklist(checklist: &Value) -> String {
    let tasks = list(&checklist["tasks"]).iter().map(|task| {
        let done = task["completion_date"].as_i64().is_some_and(|date| date > 0);
        format!("\n- [{}] {}", if done { 'x' } else { ' ' }, formatted(task, "text"))
    });
    std::iter::once(label("Checklist", &[&formatted(checklist, "title")])).chain(tasks).collect()
}

pub(super) fn location(location: &Value) -> String {
    label(if location.get("live_period").is_some() { "Live location" } else { "Location" }, &[&coordinates(location)])
}

fn coordinates(location: &Value) -> String {
    format!("{}, {}", location["latitude"], location["longitude"])
}

/// A field whose entities are in `<field>_entities`.
fn formatted(object: &Value, field: &str) -> String {
    entities::markdown(text(&object[field]), &object[format!("{field}_entities")], &mut Vec::new())
}
