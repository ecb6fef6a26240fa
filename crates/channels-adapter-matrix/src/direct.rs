//! Direct rooms. Matrix has no such kind: one is a room that holds the bot and at most one other.

use channels_adapter_kit::api::Method;
use channels_adapter_kit::json::Fields;
use channels_adapter_kit::vault::store_error;
use channels_core::adapter::{DirectMessages, Failure, PlatformResult};
use channels_core::{InstallId, ThreadKind, ThreadRef, UserId, async_trait};
use serde_json::{Value, json};

use crate::Matrix;
use crate::api::read;

/// With a user's id, the key of the room that the bot last had with them.
pub(crate) const KEY: &str = "direct:";

impl Matrix {
    /// Who has joined a room or is invited to it. `None` if the bot may not know.
    pub(crate) async fn members(&self, room: &str) -> PlatformResult<Option<Vec<String>>> {
        match read(self.server.get(&["rooms", room, "members"]).query(&[("not_membership", "leave")])).await {
            Ok(members) => {
                let is_in = |member: &&Value| matches!(member["content"].string("membership"), "join" | "invite");
                Ok(Some(members.list("chunk").iter().filter(is_in).map(|it| it.string("state_key").into()).collect()))
            }
            Err(failed) if failed.error.failure == Failure::Rejected => Ok(None),
            Err(failed) => Err(failed.into()),
        }
    }

    pub(crate) async fn note_direct(&self, user: &str, room: &str) -> PlatformResult<()> {
        self.live.get()?.cx.set(&format!("{KEY}{user}"), Some(room.to_owned().into()), None).await.map_err(store_error)
    }
}

#[async_trait]
impl DirectMessages for Matrix {
    async fn open(&self, _install: &InstallId, user: &UserId) -> PlatformResult<ThreadRef> {
        let account = self.live.get()?;
        let user = <&ruma::UserId>::try_from(&**user);
        let user = user.map_err(|_| Failure::Rejected.because("a user's id has the form @name:server"))?.as_str();
        if let Some(room) = account.cx.get(&format!("{KEY}{user}")).await.map_err(store_error)? {
            let room = String::from_utf8_lossy(&room);
            // Either may have left, or others may have come in.
            let mut members = self.members(&room).await?.unwrap_or_default();
            let mut two = [user, account.me.as_str()];
            members.sort();
            two.sort();
            if members == two {
                return Ok(ThreadRef::new(ThreadKind::Direct, &*room));
            }
        }
        let body = json!({ "is_direct": true, "preset": "trusted_private_chat", "invite": [user] });
        let made: Value = self.server.v3(Method::POST, &["createRoom"]).json(&body).read().await?;
        let room = made.given("room_id").ok_or_else(|| Failure::Unknown.because("the homeserver gave no room id"))?;
        self.note_direct(user, room).await?;
        Ok(ThreadRef::new(ThreadKind::Direct, room))
    }
}
