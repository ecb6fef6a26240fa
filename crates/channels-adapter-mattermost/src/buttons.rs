//! Buttons and selects, and proving that a press is real.
//!
//! The request that tells of a press is not signed, but two of its fields are. We sign the `context`, which the server
//! keeps from clients: it proves what was pressed, and where. The server signs the `trigger_id`: it proves who pressed,
//! and when.

use aws_lc_rs::signature::{ECDSA_P256_SHA256_ASN1, UnparsedPublicKey};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use channels_adapter_kit::json::Fields;
use channels_adapter_kit::webhook;
use channels_core::adapter::Refusal;
use channels_core::{Action, Author, ButtonStyle, Card, CardItem, Event, EventKind, ThreadRef, Timestamp};
use serde_json::{Value, json};

use crate::Mattermost;
use crate::adapter::Site;
use crate::thread::{root, thread};

/// Keeps these signatures apart from any other use of the token.
const PURPOSE: &[u8] = b"channels button\0";
/// An uncompressed point on P-256, with which the key's DER ends.
const POINT_BYTES: usize = 65;

pub(crate) fn public_key(base64: &str) -> Option<Vec<u8>> {
    Some(STANDARD.decode(base64).ok()?.last_chunk::<POINT_BYTES>()?.to_vec())
}

pub(crate) fn is_interactive(item: &CardItem) -> bool {
    matches!(item, CardItem::Button(_) | CardItem::Select(_))
}

impl Mattermost {
    /// A card's buttons and selects, as the actions of an attachment.
    pub(crate) fn actions(&self, card: &Card, thread: &ThreadRef, webhook: &str) -> Vec<Value> {
        let action = |(number, item): (usize, &CardItem)| {
            let (mut action, mut meaning) = match item {
                CardItem::Button(button) => {
                    let style = match button.style {
                        ButtonStyle::Default => "default",
                        ButtonStyle::Primary => "primary",
                        ButtonStyle::Danger => "danger",
                    };
                    let action = json!({ "type": "button", "name": button.label, "style": style });
                    (action, json!({ "id": button.id, "value": button.value }))
                }
                CardItem::Select(select) => {
                    let options: Value =
                        select.options.iter().map(|it| json!({ "text": it.label, "value": it.value })).collect();
                    let values: Value = select.options.iter().map(|option| &*option.value).collect();
                    let action = json!({ "type": "select", "name": select.label, "options": options });
                    (action, json!({ "id": select.id, "options": values }))
                }
                _ => return None,
            };
            meaning["channel"] = json!(thread.id.room);
            (meaning["direct"], meaning["root"]) = (thread.is_direct().into(), root(thread).into());
            let meaning = meaning.to_string();
            let context =
                json!({ "signature": self.signer.sign_hex(&[PURPOSE, meaning.as_bytes()]), "action": meaning });
            // The server's route for a press takes only letters and digits.
            action["id"] = format!("action{number}").into();
            action["integration"] = json!({ "url": webhook, "context": context });
            Some(action)
        };
        card.items.iter().enumerate().filter_map(action).collect()
    }

    pub(crate) fn press(&self, request: &Value, site: &Site) -> Result<Event, Refusal> {
        let context = &request["context"];
        let signed = context.string("action").as_bytes();
        webhook::signed(self.signer.verify_hex(&[PURPOSE, signed], context.string("signature")))?;
        let meaning = webhook::json(signed)?;
        let trigger = Trigger::read(request.string("trigger_id"), &site.public_key);
        let is_here = meaning["channel"] == request["channel_id"];
        let trigger = trigger.filter(|trigger| is_here && request["user_id"] == *trigger.user);
        let trigger = trigger.ok_or_else(|| Refusal::unverified("the server did not sign this press"))?;
        webhook::fresh(Some(trigger.at), webhook::TOLERANCE)?;

        // The server passes on whatever a client says was chosen.
        let value = match &context["selected_option"] {
            _ if meaning["options"].is_null() => &meaning["value"],
            chosen if meaning.list("options").contains(chosen) => chosen,
            _ => return Err(Refusal::malformed("the choice is not one of the options")),
        };
        let action = Action {
            id: meaning.string("id").to_owned(),
            value: value.as_str().map(str::to_owned),
            message: request.given("post_id").map(Into::into),
            ..Action::default()
        };
        let thread = thread(meaning.string("channel"), meaning["direct"] == true, meaning.string("root"));
        Ok(Event::new(
            format!("press:{}", trigger.id),
            thread,
            Author::new(trigger.user, ""),
            EventKind::Action(action),
        ))
    }
}

struct Trigger {
    id: String,
    user: String,
    at: Timestamp,
}

impl Trigger {
    /// It is `id:user:milliseconds:signature` in Base64.
    fn read(text: &str, public_key: &[u8]) -> Option<Self> {
        let text = String::from_utf8(STANDARD.decode(text).ok()?).ok()?;
        let (signed, signature) = text.split_at(text.rfind(':')? + 1);
        let key = UnparsedPublicKey::new(&ECDSA_P256_SHA256_ASN1, public_key);
        key.verify(signed.as_bytes(), &STANDARD.decode(signature).ok()?).ok()?;
        let mut fields = signed.split(':');
        Some(Self {
            id: fields.next()?.into(),
            user: fields.next()?.into(),
            at: Timestamp(fields.next()?.parse().ok()?),
        })
    }
}
