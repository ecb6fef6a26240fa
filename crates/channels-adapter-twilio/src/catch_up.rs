//! Texts that came while no server was up. Twilio gives up on a webhook after 15 seconds, but keeps them in its log.

use channels_adapter_kit::json::Fields;
use channels_core::Event;
use channels_core::adapter::PlatformResult;
use serde_json::{Value, json};

use crate::log::created;
use crate::{Twilio, decode};

impl Twilio {
    /// Oldest first.
    pub(crate) async fn received_since(&self, since: i64) -> PlatformResult<Vec<Event>> {
        let from = jiff::Timestamp::from_second(since).unwrap_or_default().to_string();
        let mut query = vec![("PageSize", "200"), ("DateSent>", &from)];
        query.extend(self.number.as_deref().map(|number| ("To", number)));
        let is_ours = |one: &&Value| {
            let is_to_us = self.number.is_some() || one["messaging_service_sid"].as_str() == self.service.as_deref();
            is_to_us && one["direction"] == "inbound" && created(one) >= since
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

    /// A logged message as its webhook would have had it.
    async fn as_form(&self, logged: &Value) -> PlatformResult<Value> {
        let sid = logged.string("sid");
        let mut form = json!({ "MessageSid": sid, "From": logged["from"], "To": logged["to"], "Body": logged["body"] });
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
