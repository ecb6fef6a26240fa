//! Posts, edits, reactions, the typing status and files. Each is one attempt.

use channels_adapter_kit::api::file_part;
use channels_adapter_kit::api::multipart::Form;
use channels_adapter_kit::emoji::Emoji;
use channels_adapter_kit::json::Fields;
use channels_core::adapter::{Content, Downloads, Editor, Failure, PlatformResult, Post, Reactions, SendKey, Status};
use channels_core::markdown::{Document, Options};
use channels_core::settings::TextFormat;
use channels_core::{Attachment, Bytes, File, MessageId, ThreadRef, async_trait};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::Mattermost;
use crate::adapter::Site;
use crate::buttons::is_interactive;
use crate::dialect::{MattermostMarkdown, TEXT_LIMIT};
use crate::failure::FORBIDDEN;
use crate::thread::root;

/// The prop that holds a post's [`SendKey`].
pub(crate) const KEY: &str = "channels_key";
const TONES: [&str; 5] = ["light", "medium_light", "medium", "medium_dark", "dark"];

#[derive(Deserialize)]
struct Created {
    id: MessageId,
}

impl Mattermost {
    /// A post's message and props. An edit replaces all of the props, so those that the server adds are here too.
    fn body(
        &self,
        thread: &ThreadRef,
        content: Content<'_>,
        key: Option<&SendKey>,
        site: &Site,
    ) -> PlatformResult<Value> {
        let mut props = json!({ KEY: key });
        if site.is_bot {
            props["from_bot"] = "true".into();
        }
        let message = match content {
            Content::Text(text) if text.format == TextFormat::Markdown => text.body.to_owned(),
            Content::Text(text) => {
                Document::literal(text.body).render(&MattermostMarkdown, Options { mass_mentions: text.mass_mentions })
            }
            Content::Card(card) => {
                let webhook = site
                    .webhook
                    .as_deref()
                    .ok_or_else(|| Failure::BadFormatting.because("there is no callback URL"))?;
                let actions = self.actions(card, thread, webhook);
                if !actions.is_empty() {
                    props["attachments"] = json!([{ "actions": actions }]);
                }
                Document::parse(&card.markdown_of(|item| !is_interactive(item)))
                    .render(&MattermostMarkdown, Options::default())
            }
            Content::File(_) => String::new(),
        };
        if TEXT_LIMIT.unit.count(&message) > TEXT_LIMIT.max {
            return Err(Failure::TooLong.because("it does not fit in one post"));
        }
        Ok(json!({ "message": message, "props": props }))
    }

    async fn upload(&self, channel: &str, file: &File) -> PlatformResult<String> {
        // The server must know the channel before it reads the file.
        let form = Form::new().text("channel_id", channel.to_owned()).part("files", file_part(file));
        let stored: Value = self.api.post(&["files"]).multipart(form).without_effect().read().await?;
        let id =
            stored["file_infos"][0].given("id").ok_or_else(|| Failure::Transient.because("the upload got no id"))?;
        Ok(id.to_owned())
    }

    pub(crate) async fn post(&self, thread: &ThreadRef, post: Post<'_>) -> PlatformResult<Option<MessageId>> {
        let site = self.live.get()?;
        let mut body = self.body(thread, post.content, Some(post.key), &site)?;
        (body["channel_id"], body["root_id"]) = (json!(thread.id.room), root(thread).into());
        // It covers a post that the server is still working on, which a read-back would miss. It lasts 30 seconds.
        body["pending_post_id"] = format!("{}:{}", site.id, post.key.0).into();
        if let Content::File(file) = post.content {
            body["file_ids"] = json!([self.upload(&thread.id.room, file).await?]);
        }
        Ok(Some(self.api.post(&["posts"]).json(&body).read::<Created>().await?.id))
    }
}

#[async_trait]
impl Editor for Mattermost {
    async fn edit(
        &self,
        thread: &ThreadRef,
        message: &MessageId,
        content: Content<'_>,
        key: Option<&SendKey>,
    ) -> PlatformResult<()> {
        let body = self.body(thread, content, key, &*self.live.get()?)?;
        match self.api.put(&["posts", message, "patch"]).json(&body).send().await {
            Ok(_) => Ok(()),
            // A post that cannot be found is refused as one that may not be edited.
            Err(failed) if failed.status == 404 || failed.code == FORBIDDEN => {
                Err(Failure::MessageGone.because(failed.error.detail))
            }
            Err(failed) => Err(failed.into()),
        }
    }

    async fn delete(&self, _thread: &ThreadRef, message: &MessageId) -> PlatformResult<()> {
        let Err(failed) = self.api.delete(&["posts", message]).send().await else { return Ok(()) };
        let status = match failed.code == FORBIDDEN {
            true => self.api.get(&["posts", message]).send().await.err().map(|failed| failed.status),
            false => Some(failed.status),
        };
        if status == Some(404) { Ok(()) } else { Err(failed.into()) }
    }
}

#[async_trait]
impl Status for Mattermost {
    async fn set(&self, thread: &ThreadRef, text: Option<&str>) -> PlatformResult<()> {
        if text.is_some() {
            let (site, body) = (self.live.get()?, json!({ "channel_id": thread.id.room, "parent_id": root(thread) }));
            self.api.post(&["users", &site.id, "typing"]).json(&body).without_effect().send().await?;
        }
        Ok(())
    }
}

/// Mattermost's name for an emoji. What is not one of Unicode's may be one of the site's own.
fn emoji_name(given: &str) -> String {
    let Some(emoji) = Emoji::find(given) else { return given.trim_matches(':').to_owned() };
    let bare =
        Emoji::find(&emoji.text.replace(|c: char| ('\u{1f3fb}'..='\u{1f3ff}').contains(&c), "")).unwrap_or(emoji);
    let name = bare.codes().next().unwrap_or(given);
    match emoji.tone.and_then(|tone| TONES.get(usize::from(tone) - 1)) {
        Some(tone) => format!("{name}_{tone}_skin_tone"),
        None => name.to_owned(),
    }
}

#[async_trait]
impl Reactions for Mattermost {
    async fn react(&self, _thread: &ThreadRef, message: &MessageId, emoji: &str, add: bool) -> PlatformResult<()> {
        let (site, name) = (self.live.get()?, emoji_name(emoji));
        let call = match add {
            true => self
                .api
                .post(&["reactions"])
                .json(&json!({ "user_id": site.id, "post_id": message, "emoji_name": name })),
            false => self.api.delete(&["users", &site.id, "posts", message, "reactions", &name]),
        };
        call.send().await?;
        Ok(())
    }
}

#[async_trait]
impl Downloads for Mattermost {
    async fn download(&self, _thread: &ThreadRef, attachment: &Attachment, max_bytes: u64) -> PlatformResult<Bytes> {
        Ok(self.api.get(&["files", attachment.source.locator()]).download(max_bytes).await?.body)
    }
}
