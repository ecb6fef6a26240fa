//! Posting, editing, reacting, typing and opening a DM.

use channels_adapter_kit::api::Failed;
use channels_adapter_kit::emoji::Emoji;
use channels_adapter_kit::http::without_effect;
use channels_core::adapter::{
    Content, DirectMessages, Editor, Failure, PlatformResult, Post, Reactions, SendKey, Status,
};
use channels_core::http::Method;
use channels_core::{InstallId, MessageId, ThreadKind, ThreadRef, UserId, async_trait};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serenity::all::{self as discord, CreateMessage, EditMessage, MessageReference, Nonce, Route};

use crate::failure::{REPLY_NEEDS_HISTORY, UNKNOWN_MESSAGE};
use crate::snowflake::{number, typed};
use crate::{Discord, card, files};

/// All that is read of a new message or channel.
#[derive(Deserialize)]
struct Made {
    id: String,
}

impl Discord {
    pub(crate) async fn post(&self, thread: &ThreadRef, post: Post<'_>) -> PlatformResult<Option<MessageId>> {
        let written = card::write(post.content)?;
        let place = self.place(thread).await?;
        let message = CreateMessage::new().content(written.text).embeds(written.embeds).components(written.rows);
        let message =
            message.allowed_mentions(written.mentions).nonce(Nonce::String(post.key.0.clone())).enforce_nonce(true);
        let create = |message| self.create(place.channel, message, post.content);
        let made = match place.reply_to {
            None => create(message).await,
            Some(asked) => {
                let asked = MessageReference::from((place.channel, typed(asked)?)).fail_if_not_exists(false);
                match create(message.clone().reference_message(asked)).await {
                    Err(failed) if failed.code == REPLY_NEEDS_HISTORY => create(message).await,
                    made => made,
                }
            }
        };
        match made {
            Ok(Made { id }) => {
                self.nonces.insert(number(&id), post.key.0.clone());
                self.note_answer(thread, &place, &id).await.map_err(|error| Failure::Unknown.because(error.detail))?;
                Ok(Some(id.into()))
            }
            // The nonce's first message was posted, and someone has deleted it since.
            Err(failed) if failed.code == UNKNOWN_MESSAGE => Ok(None),
            Err(failed) => Err(failed.error),
        }
    }

    async fn create(
        &self,
        channel_id: discord::ChannelId,
        message: CreateMessage,
        content: Content<'_>,
    ) -> Result<Made, Failed> {
        let route = Route::ChannelMessages { channel_id };
        let Content::File(file) = content else {
            return self.api.call(Method::POST, route, |call| call.json(&message)).await;
        };
        let form = files::form(&message, file);
        self.api.call(Method::POST, route, |call| call.multipart(form)).await
    }

    async fn message_route(&self, thread: &ThreadRef, message: &MessageId) -> PlatformResult<Route<'static>> {
        Ok(Route::ChannelMessage { channel_id: self.home(thread, message).await?, message_id: typed(message)? })
    }
}

#[async_trait]
impl Editor for Discord {
    async fn edit(
        &self,
        thread: &ThreadRef,
        id: &MessageId,
        content: Content<'_>,
        _: Option<&SendKey>,
    ) -> PlatformResult<()> {
        if matches!(content, Content::File(_)) {
            return Err(Failure::Rejected.because("a message cannot be changed into a file"));
        }
        let written = card::write(content)?;
        let edit = EditMessage::new().content(written.text).embeds(written.embeds).components(written.rows);
        let (edit, route) = (edit.allowed_mentions(written.mentions), self.message_route(thread, id).await?);
        let IgnoredAny = self.api.call(Method::PATCH, route, |call| call.json(&edit)).await?;
        Ok(())
    }

    async fn delete(&self, thread: &ThreadRef, message: &MessageId) -> PlatformResult<()> {
        match self.api.bare(Method::DELETE, self.message_route(thread, message).await?).await {
            Err(failed) if failed.code != UNKNOWN_MESSAGE => Err(failed.error),
            _ => Ok(()),
        }
    }
}

#[async_trait]
impl Reactions for Discord {
    async fn react(&self, thread: &ThreadRef, message: &MessageId, emoji: &str, add: bool) -> PlatformResult<()> {
        // A server's own emoji is `name:id`, which people paste as `<:name:id>` or `<a:name:id>`.
        let name = emoji.trim().trim_start_matches("<a:").trim_matches(['<', '>', ':']);
        let known = Emoji::find(name);
        let reaction = &utf8_percent_encode(known.map_or(name, |emoji| emoji.text), NON_ALPHANUMERIC).to_string();
        if known.is_none() && name.rsplit_once(':').is_none_or(|(_, id)| number(id) == 0) {
            return Err(Failure::Rejected.because("give an emoji, its short name, or name:id for a server's own"));
        }
        let (channel_id, message_id) = (self.home(thread, message).await?, typed(message)?);
        let route = Route::ChannelMessageReactionMe { channel_id, message_id, reaction };
        Ok(self.api.bare(if add { Method::PUT } else { Method::DELETE }, route).await?)
    }
}

#[async_trait]
impl Status for Discord {
    async fn set(&self, thread: &ThreadRef, text: Option<&str>) -> PlatformResult<()> {
        if text.is_some() {
            // The agent may yet stay silent, and must leave no empty thread then.
            let channel_id = self.place_so_far(thread)?.channel;
            self.api.bare(Method::POST, Route::ChannelTyping { channel_id }).await?;
        }
        Ok(())
    }
}

#[async_trait]
impl DirectMessages for Discord {
    async fn open(&self, _install: &InstallId, user: &UserId) -> PlatformResult<ThreadRef> {
        let body = serde_json::json!({ "recipient_id": typed::<discord::UserId>(user)? });
        let made = self.api.call(Method::POST, Route::UserMeDmChannels, |call| call.json(&body)).await;
        let Made { id } = made.map_err(|failed| without_effect(failed.error))?;
        Ok(ThreadRef::new(ThreadKind::Direct, id))
    }
}
