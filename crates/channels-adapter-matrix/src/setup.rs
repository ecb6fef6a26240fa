//! What `channels connect` asks and `channels doctor` checks.

use channels_adapter_kit::api::Method;
use channels_adapter_kit::json::Fields;
use channels_core::adapter::PlatformResult;
use channels_core::setup::{Finding, Question, Session, Setup, Step};
use channels_core::{Result, async_trait};
use serde_json::{Value, json};

use crate::api::{Homeserver, read};
use crate::config::{ACCESS_TOKEN, BASE_URL};
use crate::{Matrix, MatrixConfig};

/// Each takes two calls.
const MOST_ROOMS_CHECKED: usize = 50;

pub(crate) const CONNECT: &[Step] = &[
    Step::Tell("Register an account for the bot on a homeserver. Do not sign in to it with a client that encrypts."),
    Step::Ask(BASE_URL, "The homeserver's address, such as https://matrix.example.org"),
    Step::Run(|session| Box::pin(sign_in(session))),
    Step::ByHand("Start the server, and invite the bot to a room without encryption."),
];

/// Trades a password for a token, so that the password is never stored.
async fn sign_in(session: &mut Session) -> Result<()> {
    let user = Question::new("MATRIX_USERNAME", "The bot's user name (leave it empty to give an access token)");
    let user = session.person().ask(&user.optional()).await?;
    if user.is_empty() {
        return session.ask_variable(Question::new(ACCESS_TOKEN, "The bot's access token").secret()).await;
    }
    let password = session.person().ask(&Question::new("MATRIX_PASSWORD", "Its password").secret()).await?;
    let server = Homeserver(Homeserver::anonymous(session.config::<MatrixConfig>()?.homeserver(&session.env())?)?);
    let login = json!({
        "type": "m.login.password",
        "identifier": { "type": "m.id.user", "user": user },
        "password": password,
        "initial_device_display_name": "Channels",
    });
    let device: Value = server.v3(Method::POST, &["login"]).json(&login).read().await?;
    session.set(ACCESS_TOKEN, device.given("access_token").ok_or("the homeserver gave no access token")?);
    Ok(())
}

impl Matrix {
    async fn state(&self, room: &str, kind: &str) -> PlatformResult<Option<Value>> {
        match read(self.server.get(&["rooms", room, "state", kind])).await {
            Err(failed) if failed.status == 404 => Ok(None),
            state => Ok(Some(state?)),
        }
    }
}

#[async_trait]
impl Setup for Matrix {
    async fn check(&self) -> PlatformResult<Vec<Finding>> {
        let (account, joined) = (self.live.get()?, read(self.server.get(&["joined_rooms"])).await?);
        let rooms = joined.list("joined_rooms");
        let mut findings = vec![Finding::fine(format!("rooms joined: {}", rooms.len()))];
        for room in rooms.iter().filter_map(Value::as_str).take(MOST_ROOMS_CHECKED) {
            if self.state(room, "m.room.encryption").await?.is_some() {
                let what = format!("the room {room} is encrypted, so the bot cannot read it");
                findings.push(Finding::warning(what, "Use a room that was created without encryption."));
            }
            let levels = self.state(room, "m.room.power_levels").await?.unwrap_or_default();
            let level = |own: &Value, default: &str| own.as_i64().or(levels[default].as_i64()).unwrap_or(0);
            let needed = level(&levels["events"]["m.room.message"], "events_default");
            if level(&levels["users"][account.me.as_str()], "users_default") < needed {
                let fix = format!("Give it the power level {needed} there.");
                findings.push(Finding::warning(format!("the bot may not post in the room {room}"), fix));
            }
        }
        if self.server.get_v1(&["media", "config"]).send().await.is_err_and(|failed| failed.status == 404) {
            let what = "the homeserver has no authenticated media, so files cannot be read";
            findings.push(Finding::warning(what, "Upgrade it to one that supports Matrix 1.11."));
        }
        Ok(findings)
    }
}
