//! Reactions. Lark has its own set of emoji, each with a name.

use channels_adapter_kit::api::Method;
use channels_adapter_kit::emoji::Emoji;
use channels_adapter_kit::json::Fields;
use channels_core::adapter::{PlatformResult, Reactions};
use channels_core::{MessageId, ThreadRef, async_trait};
use serde_json::{Value, json};

use crate::Lark;
use crate::api::data;
use crate::stream::message_of;

/// Lark's nearest to each common emoji.
const NAMES: &str = "👍 THUMBSUP 👎 ThumbsDown 👌 OK 🙏 THANKS 💪 MUSCLE 👏 APPLAUSE 👋 WAVE 🤝 SHAKE 👀 GLANCE 🙂 SMILE \
    😊 BLUSH 😄 LAUGH 😂 LOL 😉 WINK 😍 LOVE 🤔 THINKING 🤦 FACEPALM 🤷 Shrug 😢 CRY 😭 SOB 😠 ANGRY 😮 WOW ❤️ HEART \
    💔 HEARTBROKEN 🎉 PARTY 🔥 Fire 💯 Hundred ✅ DONE ✔️ CheckMark ❌ CrossMark ⚠️ ERROR ⏳ OneSecond ⏰ Alarm \
    ✍️ Typing 🚀 GoGoGo 🏆 Trophy 📌 Pin 🎁 GIFT 🌹 ROSE ☕ Coffee";
const MAX_PAGES: usize = 10;

fn pairs() -> impl Iterator<Item = (&'static str, &'static str)> {
    let mut words = NAMES.split(' ');
    std::iter::from_fn(move || words.next().zip(words.next()))
}

/// The emoji of this name, or else the name.
pub(crate) fn emoji(name: &str) -> &str {
    pairs().find(|(_, own)| *own == name).map_or(name, |(emoji, _)| emoji)
}

/// What is not in the table is taken to be one of Lark's own names.
fn name(given: &str) -> &str {
    let named = |emoji| pairs().find(|(own, _)| *own == emoji).map(|(_, name)| name);
    named(given).or_else(|| named(Emoji::find(given)?.text)).unwrap_or(given)
}

impl Lark {
    async fn own_reaction(&self, message: &str, name: &str) -> PlatformResult<Option<String>> {
        let mut token = None::<String>;
        for _ in 0..MAX_PAGES {
            let query = [("reaction_type", Some(name)), ("page_size", Some("50")), ("page_token", token.as_deref())];
            let page: Value = data(self.api.im(Method::GET, &["messages", message, "reactions"]).query(&query)).await?;
            let own = page.list("items").iter().find(|item| item["operator"]["operator_id"] == *self.api.app.id);
            if own.is_some() || page["has_more"] != true {
                return Ok(own.map(|item| item.string("reaction_id").to_owned()));
            }
            token = page.given("page_token").map(str::to_owned);
        }
        Ok(None)
    }
}

#[async_trait]
impl Reactions for Lark {
    async fn react(&self, _thread: &ThreadRef, message: &MessageId, emoji: &str, add: bool) -> PlatformResult<()> {
        let (message, name) = (message_of(message), name(emoji));
        if add {
            let call = self.api.im(Method::POST, &["messages", message, "reactions"]);
            call.json(&json!({ "reaction_type": { "emoji_type": name } })).send().await?;
        } else if let Some(id) = self.own_reaction(message, name).await? {
            self.api.im(Method::DELETE, &["messages", message, "reactions", &id]).send().await?;
        }
        Ok(())
    }
}
