//! Reactions. Each is an event, and is removed by redacting that.

use channels_adapter_kit::emoji::Emoji;
use channels_adapter_kit::json::Fields;
use channels_adapter_kit::seal::random_token;
use channels_core::adapter::{PlatformResult, Reactions};
use channels_core::{MessageId, ThreadRef, async_trait};
use serde_json::json;

use crate::Matrix;
use crate::decode::RELATION;

#[async_trait]
impl Reactions for Matrix {
    async fn react(&self, thread: &ThreadRef, message: &MessageId, emoji: &str, add: bool) -> PlatformResult<()> {
        let (room, key) = (&*thread.id.room, Emoji::find(emoji).map_or(emoji, |emoji| emoji.text));
        if add {
            let content = json!({ RELATION: { "rel_type": "m.annotation", "event_id": message, "key": key } });
            return match self.emit(room, "m.reaction", &random_token()?, &content).await {
                Err(failed) if failed.code != "M_DUPLICATE_ANNOTATION" => Err(failed.into()),
                _ => Ok(()),
            };
        }
        let account = self.live.get()?;
        let mut pages = self.relations(room, message, "m.annotation");
        while let Some(reactions) = pages.next().await? {
            let mut ours = reactions.iter().filter(|event| event["sender"] == account.me.as_str());
            if let Some(reaction) = ours.find(|event| event["content"][RELATION]["key"] == key) {
                return self.redact(room, reaction.string("event_id")).await;
            }
        }
        Ok(())
    }
}
