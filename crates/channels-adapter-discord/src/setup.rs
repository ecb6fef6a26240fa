//! Start-up: who the bot is.

use channels_adapter_kit::json::Fields;
use channels_core::adapter::{AdapterCx, Failure, PlatformResult, Started};
use serenity::all::{ApplicationId, Permissions, Route};

use crate::snowflake::typed;
use crate::{Discord, config};

const PERMISSIONS: Permissions = Permissions::VIEW_CHANNEL
    .union(Permissions::SEND_MESSAGES)
    .union(Permissions::SEND_MESSAGES_IN_THREADS)
    .union(Permissions::CREATE_PUBLIC_THREADS)
    .union(Permissions::READ_MESSAGE_HISTORY)
    .union(Permissions::ADD_REACTIONS)
    .union(Permissions::ATTACH_FILES)
    .union(Permissions::EMBED_LINKS);

/// What is known once the adapter has started.
pub(crate) struct Running {
    pub cx: AdapterCx,
    /// The bot's user id.
    pub id: String,
    /// Its name as one word.
    pub handle: String,
    pub application_id: ApplicationId,
    pub public_key: Option<[u8; 32]>,
}

impl Discord {
    pub(crate) async fn set_up(&self, cx: AdapterCx) -> PlatformResult<Started> {
        let user = self.api.get(Route::UserMe, &[]).await?;
        let app = self.api.get(Route::Oauth2ApplicationCurrent, &[]).await?;
        let (app_id, their_key) = (app.string("id"), config::public_key(app.string("verify_key")));
        let mismatch = |variable| {
            Failure::Credentials.because(format!("{variable} is not that of the app that DISCORD_BOT_TOKEN belongs to"))
        };
        if self.settings.application_id.as_ref().is_some_and(|id| id != app_id) {
            return Err(mismatch("DISCORD_APPLICATION_ID"));
        }
        if self.settings.public_key.zip(their_key).is_some_and(|(ours, theirs)| ours != theirs) {
            return Err(mismatch("DISCORD_PUBLIC_KEY"));
        }
        let application_id = typed(app_id)?;
        let handle = user.string("username").replace(char::is_whitespace, "_");
        let arrival = match (cx.gateway(), app.given("interactions_endpoint_url")) {
            (true, None) => "by gateway",
            (true, Some(_)) => "by gateway, with buttons and commands at the app's Interactions Endpoint URL",
            (false, _) => "with the gateway off, so no messages arrive here",
        };
        let summary = format!("@{handle} {arrival}; add it to a server at {}", invite_link(app_id));
        let (id, public_key) = (user.string("id").to_owned(), self.settings.public_key.or(their_key));
        self.live.set(Running { cx, id, handle: handle.clone(), application_id, public_key });
        Ok(Started { summary, handle: Some(handle), links: Vec::new() })
    }
}

pub(crate) fn invite_link(app_id: &str) -> String {
    let permissions = PERMISSIONS.bits();
    format!(
        "https://discord.com/oauth2/authorize?client_id={app_id}&scope=bot+applications.commands&permissions={permissions}"
    )
}
