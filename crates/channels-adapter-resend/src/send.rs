//! Writing an email.

use channels_adapter_kit::http::{CALL_TIMEOUT, TRANSFER_TIMEOUT};
use channels_core::adapter::{Content, DirectMessages, Failure, PlatformResult, Post};
use channels_core::markdown::{Document, Html, Options, Plain};
use channels_core::settings::TextFormat;
use channels_core::{InstallId, MessageId, ThreadKind, ThreadRef, UserId, async_trait};
use serde::Deserialize;
use serde_json::json;

use crate::mail::address::Address;
use crate::mail::headers::one_line;
use crate::thread::{self, REFERENCES, SUBJECT, UNVERIFIED};
use crate::{Resend, files};

/// The tag that holds an email's key, and comes back with its bounce.
pub(crate) const KEY_TAG: &str = "channels_key";

#[derive(Deserialize)]
struct Sent {
    id: MessageId,
}

/// Outlook ignores `white-space`, so line ends are tags too.
fn html(document: &Document<'_>) -> String {
    let body = document.render(&Html::BASIC, Options::default()).replace('\n', "<br>");
    format!(r#"<div dir="auto" style="white-space:pre-wrap">{body}</div>"#)
}

fn recipient(id: &str) -> PlatformResult<Address> {
    let address = Address::parse(id.strip_prefix(UNVERIFIED).unwrap_or(id));
    address.ok_or_else(|| Failure::Rejected.because("the recipient is not an email address"))
}

impl Resend {
    /// Resend refuses a key that comes again with another body, so nothing here varies between attempts.
    pub(crate) async fn post(&self, thread: &ThreadRef, post: Post<'_>) -> PlatformResult<MessageId> {
        let (cx, own) = (self.cx.get()?, &self.mailbox.address);
        let name = one_line(self.mailbox.name.as_deref().unwrap_or(cx.user_name())).replace(['"', '\\', '<', '>'], "");
        let (document, file) = match post.content {
            Content::Text(text) if text.format == TextFormat::Markdown => (Document::parse(text.body), None),
            Content::Text(text) => (Document::literal(text.body), None),
            Content::File(file) => {
                (Document::literal(if file.name.is_empty() { "file" } else { &file.name }), Some(file))
            }
            Content::Card(_) => return Err(Failure::BadFormatting.because("an email holds no card")),
        };
        // These two ask autoresponders to keep quiet.
        let mut headers = json!({ "Auto-Submitted": "auto-generated", "X-Auto-Response-Suppress": "OOF, AutoReply" });
        match thread.route(REFERENCES).filter(|ids| !ids.is_empty()) {
            Some(ids) => {
                (headers["References"], headers["In-Reply-To"]) = (ids.into(), ids.rsplit(' ').next().into());
                headers["Auto-Submitted"] = "auto-replied".into();
            }
            None => headers["References"] = thread::own_root(thread.id.topic.as_deref().unwrap_or("0"), own).into(),
        }
        let mut email = json!({
            "from": format!("\"{name}\" <{own}>"),
            "to": [recipient(&thread.id.room)?.to_string()],
            "subject": thread.route(SUBJECT).map_or_else(|| name.clone(), one_line),
            "text": document.render(&Plain, Options::default()),
            "html": html(&document),
            "tags": [{ "name": KEY_TAG, "value": post.key }],
        });
        email["headers"] = headers;
        if let Some(file) = file {
            email["attachments"] = vec![files::attached(file)].into();
        }
        let call = self.api.post(&["emails"]).header("idempotency-key", &post.key.0).json(&email);
        Ok(call.timeout(if file.is_some() { TRANSFER_TIMEOUT } else { CALL_TIMEOUT }).read::<Sent>().await?.id)
    }
}

/// The agent has one thread of its own with each person. Give it a subject with the route `subject`.
#[async_trait]
impl DirectMessages for Resend {
    async fn open(&self, _install: &InstallId, user: &UserId) -> PlatformResult<ThreadRef> {
        let address = recipient(user)?.to_string();
        Ok(ThreadRef::new(ThreadKind::Direct, &*address).with_topic(thread::hash(&address)))
    }
}
