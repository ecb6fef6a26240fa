//! What a person sees in a message, as text and attachments.

use channels_adapter_kit::content::{add_line, attachment, label, unreadable};
use channels_adapter_kit::json::Fields;
use channels_core::Message;
use serde_json::Value;

pub(super) fn read(id: &str, said: &Value) -> Message {
    let (kind, mut message) = (said.string("type"), Message::new(id, ""));
    let content = &said[kind];
    let mut text = match kind {
        "text" => content.string("body").to_owned(),
        "image" | "video" | "audio" | "document" | "sticker" => {
            let name = content.given("filename").unwrap_or(if content["voice"] == true { "voice note" } else { kind });
            let file = |id| attachment(Some(name), content.given("mime_type"), None, id);
            message.attachments.extend(content.given("id").map(file));
            if kind == "sticker" { label("Sticker", &[]) } else { content.string("caption").to_owned() }
        }
        "location" => {
            let [latitude, longitude] = ["latitude", "longitude"].map(|name| plain(&content[name]));
            label("Location", &[content.string("name"), content.string("address"), &latitude, &longitude])
        }
        "contacts" => lines(said.list("contacts"), contact),
        "order" => [lines(content.list("product_items"), ordered), content.string("text").to_owned()].join("\n"),
        // Buttons that are not ours, such as a template's, read as if their words were typed.
        "button" => content.string("text").to_owned(),
        "interactive" => match &content[content.string("type")] {
            form if form["response_json"].is_string() => label("Form", &[form.string("response_json")]),
            reply => reply.string("title").to_owned(),
        },
        _ => String::new(),
    };
    if text.trim().is_empty() && message.attachments.is_empty() {
        text = unreadable(content.given("type").unwrap_or(kind));
    }
    let (context, advert) = (&said["context"], &said["referral"]);
    if context["forwarded"] == true || context["frequently_forwarded"] == true {
        add_line(&mut message.text, &label("Forwarded", &[]));
    }
    add_line(&mut message.text, text.trim_matches('\n'));
    if advert.is_object() {
        message.quote = Some(label("Advert", &[advert.string("headline"), advert.string("body")]));
    } else if let Some(product) = context["referred_product"].given("product_retailer_id") {
        message.quote = Some(label("Product", &[product]));
    }
    message
}

/// Meta writes some numbers as strings.
fn plain(value: &Value) -> String {
    match value {
        Value::Number(number) => number.to_string(),
        other => other.as_str().unwrap_or_default().to_owned(),
    }
}

fn lines(items: &[Value], line: fn(&Value) -> String) -> String {
    items.iter().map(line).collect::<Vec<_>>().join("\n")
}

fn contact(card: &Value) -> String {
    let phones = card.list("phones").iter().map(|phone| phone.string("phone"));
    let emails = card.list("emails").iter().map(|email| email.string("email"));
    label("Contact", &Vec::from_iter([card["name"].string("formatted_name")].into_iter().chain(phones).chain(emails)))
}

fn ordered(item: &Value) -> String {
    let amount = format!("{} × {} {}", plain(&item["quantity"]), plain(&item["item_price"]), item.string("currency"));
    label("Order", &[item.string("product_retailer_id"), &amount])
}
