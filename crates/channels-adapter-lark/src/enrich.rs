//! What takes a look-up once an event is stored: the sender's name, a quoted message, forwarded messages.

use channels_adapter_kit::api::Method;
use channels_adapter_kit::content::add_line;
use channels_adapter_kit::json::Fields;
use channels_adapter_kit::lookups::briefly;
use channels_core::adapter::{HistoryMessage, PlatformResult};
use channels_core::{Author, Event, EventKind};
use serde_json::{Value, json};

use crate::api::data;
use crate::thread::{BUNDLE, QUOTED};
use crate::{Lark, decode};

impl Lark {
    pub(crate) async fn look_up(&self, event: &mut Event) -> PlatformResult<()> {
        self.name(&mut event.author).await;
        let (quoted, bundle) = (event.thread.route.remove(QUOTED), event.thread.route.remove(BUNDLE));
        let EventKind::Message(message) = &mut event.kind else { return Ok(()) };
        if let Some(id) = bundle {
            let inside = self.read_briefly(&id).await?.into_iter().skip(1);
            inside.for_each(|one| add_line(&mut message.text, &line(&one)));
        }
        // A file cannot hold a mention, so in a group people reply to it and ask there.
        if let Some(id) = quoted {
            let found = self.read_briefly(&id).await?;
            message.quote = Some(found.iter().map(line).collect::<Vec<_>>().join("\n")).filter(|text| !text.is_empty());
            message.attachments.extend(found.into_iter().take(1).flat_map(|one| one.message.attachments));
        }
        Ok(())
    }

    async fn read_briefly(&self, message: &str) -> PlatformResult<Vec<HistoryMessage>> {
        let me = self.me.get()?;
        Ok(briefly(self.fetch(message)).await?.iter().filter_map(|item| decode::stored(&me, item)).collect())
    }

    /// This call is not limited to the app's range of contacts, as the fuller ones are.
    async fn name(&self, author: &mut Author) {
        let ask = || async {
            let call = self.api.call(Method::POST, "contact/v3", &["users", "basic_batch"]).without_effect();
            let call = call.query(&[("user_id_type", "open_id")]).json(&json!({ "user_ids": [author.id] }));
            Ok(data::<Value>(call).await?["users"][0].given("name").unwrap_or(&author.id).to_owned())
        };
        if !author.is_bot
            && let Some(name) = self.names.briefly(&author.id.0, ask).await
        {
            author.name = name;
        }
    }
}

fn line(HistoryMessage { author, message }: &HistoryMessage) -> String {
    let files: String = message.attachments.iter().map(|file| format!("[{}]", file.name)).collect();
    format!("{}: {}{files}", author.name, message.text)
}
