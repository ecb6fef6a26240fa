//! The bot's reactions: one per message, from a fixed set.

use std::time::Duration;

use channels_adapter_kit::vault::store_error;
use channels_core::adapter::{Failure, PlatformResult, Reactions};
use channels_core::{MessageId, ThreadRef, async_trait};
use teloxide_core::payloads::SetMessageReaction;
use teloxide_core::types::ReactionType;

use crate::target::message_id;
use crate::{Target, Telegram};

/// Each emoji that Telegram takes, then its short names.
const EMOJI: &str = "❤ heart,👍 +1 thumbsup thumbs_up,👎 -1 thumbsdown thumbs_down,🔥 fire,🥰 smiling_face_with_3_hearts,\
    👏 clap,😁 grin,🤔 thinking thinking_face,🤯 exploding_head,😱 scream,🤬 cursing_face,😢 cry,🎉 tada party,\
    🤩 star_struck,🤮 vomiting_face,💩 poop hankey,🙏 pray,👌 ok_hand,🕊 dove,🤡 clown_face,🥱 yawning_face,\
    🥴 woozy_face,😍 heart_eyes,🐳 whale,❤\u{200d}🔥 heart_on_fire,🌚 new_moon_with_face,🌭 hotdog,💯 100,🤣 rofl,⚡ zap,\
    🍌 banana,🏆 trophy,💔 broken_heart,🤨 raised_eyebrow,😐 neutral_face,🍓 strawberry,🍾 champagne,💋 kiss,\
    🖕 middle_finger,😈 smiling_imp,😴 sleeping,😭 sob,🤓 nerd_face,👻 ghost,👨\u{200d}💻 man_technologist,👀 eyes,\
    🎃 jack_o_lantern,🙈 see_no_evil,😇 innocent,😨 fearful,🤝 handshake,✍ writing_hand,🤗 hugs,🫡 saluting_face,\
    🎅 santa,🎄 christmas_tree,☃ snowman,💅 nail_care,🤪 zany_face,🗿 moyai,🆒 cool,💘 cupid,🙉 hear_no_evil,\
    🦄 unicorn,😘 kissing_heart,💊 pill,🙊 speak_no_evil,😎 sunglasses,👾 space_invader,\
    🤷\u{200d}♂ man_shrugging,🤷 shrug,🤷\u{200d}♀ woman_shrugging,😡 rage";

/// How long the bot's reaction to a message is remembered.
const REMEMBERED: Duration = Duration::from_secs(7 * 24 * 3600);

fn find(wanted: &str) -> Option<&'static str> {
    // Telegram's spellings have no variation selector and no skin tone.
    let wanted = wanted.trim().trim_matches(':').replace(|c| matches!(c, '\u{fe0f}' | '\u{1f3fb}'..='\u{1f3ff}'), "");
    EMOJI.split(',').find(|entry| entry.split(' ').any(|name| name.eq_ignore_ascii_case(&wanted)))?.split(' ').next()
}

#[async_trait]
impl Reactions for Telegram {
    async fn react(&self, thread: &ThreadRef, message: &MessageId, emoji: &str, add: bool) -> PlatformResult<()> {
        let emoji = match find(emoji) {
            Some(emoji) => emoji,
            None if add => return Err(Failure::Rejected.because("Telegram has no such reaction: try 👍, 👀, ❤ or 🎉")),
            None => return Ok(()),
        };
        // Telegram can only clear whichever reaction is there, so removing one that was replaced must do nothing.
        let (cx, key) = (&self.session.get()?.cx, format!("reaction:{}:{message}", thread.id.room));
        if !add && cx.get(&key).await.map_err(store_error)?.is_some_and(|current| current != emoji) {
            return Ok(());
        }
        let payload = SetMessageReaction {
            reaction: Some(add.then(|| ReactionType::Emoji { emoji: emoji.to_owned() }).into_iter().collect()),
            ..SetMessageReaction::new(Target::of(thread)?.chat, message_id(message)?)
        };
        self.change(thread, &payload).await?;
        cx.set(&key, add.then(|| emoji.into()), Some(REMEMBERED)).await.map_err(store_error)
    }
}
