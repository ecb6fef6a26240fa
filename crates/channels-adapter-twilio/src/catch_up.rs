//! Texts whose webhooks failed. Twilio gives up on one after 15 seconds, but keeps the text in its log.

use std::time::Duration;

use channels_adapter_kit::json::Fields;
use channels_core::adapter::{AdapterCx, Failure, PlatformResult, Refusal};
use channels_core::setup::Backlog;
use channels_core::{Event, Timestamp, async_trait};
use serde_json::{Value, json};

use crate::log::created;
use crate::{Twilio, decode};

/// Longer than the log is read back.
const NOTED_FOR: Duration = Duration::from_secs(48 * 3600);

fn note_of(sid: &str) -> String {
    format!("keyword/{sid}")
}

/// Only a webhook says that a text is one of a service's own keywords. From the log it would reach the model.
pub(crate) async fn note_keyword(cx: &AdapterCx, form: &Value) -> Result<(), Refusal> {
    let Some(kind) = form.given("OptOutType") else { return Ok(()) };
    Ok(cx.set(&note_of(form.string("MessageSid")), Some(kind.to_owned().into()), Some(NOTED_FOR)).await?)
}

#[async_trait]
impl Backlog for Twilio {
    async fn since(&self, since: Timestamp) -> PlatformResult<Vec<Event>> {
        let (since, number) = ((since.0 / 1000).cast_signed(), self.only_number().await?);
        let from = jiff::Timestamp::from_second(since).unwrap_or_default().to_string();
        let mut query = vec![("PageSize", "200"), ("DateSent>", &from)];
        query.extend(number.map(|number| ("To", number)));
        let is_ours = |one: &&Value| {
            let is_to_us = number.is_some() || one["messaging_service_sid"].as_str() == self.service.as_deref();
            // One that is still being received may lack its files. The next reading has it.
            is_to_us && one["direction"] == "inbound" && one["status"] != "receiving" && created(one) >= since
        };
        let (mut page, mut events) =
            (self.api.get(&["Messages.json"]).query(&query).read::<Value>().await?, Vec::new());
        loop {
            for logged in page.list("messages").iter().filter(is_ours) {
                events.extend(decode::message(&self.as_form(logged).await?));
            }
            let Some(Ok(next)) = page.given("next_page_uri").map(|next| self.api.base().join(next)) else {
                events.reverse();
                return Ok(events);
            };
            page = self.api.fetch(next.as_str(), &[]).read().await?;
        }
    }
}

impl Twilio {
    /// A logged message as its webhook would have had it.
    async fn as_form(&self, logged: &Value) -> PlatformResult<Value> {
        let sid = logged.string("sid");
        let mut form = json!({ "MessageSid": sid, "From": logged["from"], "To": logged["to"], "Body": logged["body"] });
        if logged.given("messaging_service_sid").is_some() {
            let noted = self.live.get()?.cx.get(&note_of(sid)).await;
            let noted = noted.map_err(|_| Failure::Transient.because("the store is unavailable"))?;
            form["OptOutType"] = String::from_utf8_lossy(&noted.unwrap_or_default()).into();
        }
        if logged.given("num_media").is_some_and(|count| count != "0") {
            let media: Value = self.api.get(&["Messages", sid, "Media.json"]).read().await?;
            for (at, file) in media.list("media_list").iter().enumerate() {
                let url = format!("{}/Messages/{sid}/Media/{}", self.api.base(), file.string("sid"));
                form[format!("MediaUrl{at}")] = url.into();
                form[format!("MediaContentType{at}")] = file["content_type"].clone();
            }
        }
        Ok(form)
    }
}
