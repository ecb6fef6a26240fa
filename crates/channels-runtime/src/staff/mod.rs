//! People in the loop elsewhere: approval cards in another room, and conversations that are handed to staff.
//!
//! Each side is an ordinary conversation, and they talk in [`Note`]s. The one where it began keeps all the state and
//! has the last word. The staff room's own conversation sends all that staff see, in order. The thread of a hand-over,
//! its desk, passes back what they write.

pub mod cards;
pub mod desk;
pub mod errands;
pub mod hand_over;
mod relay;

use std::sync::Arc;
use std::time::Duration;

use channels_core::adapter::SendKey;
use channels_core::{Address, Author, ConfigError, Destination, UserId};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::conversation::{Conversation, Ledger};
use crate::present::{Presenter, Scene};
use crate::route::Standing;
use crate::stored::{self, Input, Note, Write};
use crate::{AgentDefinition, Phrase, rooms, turn};

/// The name of the tool that hands over.
pub const TOOL: &str = "hand_over";
const HALF_AN_HOUR: Duration = Duration::from_secs(1800);

/// Lets the agent hand a conversation to people in a staff room.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct HandOver {
    /// The staff room. Each hand-over is a thread there.
    pub to: Destination,
    /// How long staff may be silent before the agent takes the conversation back. 30 minutes by default.
    #[serde(default = "half_an_hour", with = "humantime_serde")]
    #[schemars(with = "String")]
    pub timeout: Duration,
}

fn half_an_hour() -> Duration {
    HALF_AN_HOUR
}

impl HandOver {
    /// Sets [`HandOver::timeout`](#structfield.timeout).
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }
}

impl From<Destination> for HandOver {
    fn from(to: Destination) -> Self {
        Self { to, timeout: HALF_AN_HOUR }
    }
}

pub fn check(agent: &AgentDefinition) -> Result<(), ConfigError> {
    if let Some(to) = &agent.settings.approvals_to {
        rooms::check_destination(agent, "approvals_to", to, false)?;
    }
    let Some(HandOver { to, timeout }) = &agent.settings.hand_over else { return Ok(()) };
    if timeout.is_zero() {
        return Err(ConfigError::at("hand_over.timeout", "must be more than zero"));
    }
    if agent.tools.iter().any(|tool| tool.spec.name == TOOL) {
        return Err(ConfigError::at("hand_over", format!("this adds the tool {TOOL}, and the agent has one already")));
    }
    rooms::check_destination(agent, "hand_over.to", to, true)
}

impl Conversation {
    /// Has the next commit put a note in another conversation's inbox.
    pub fn send_note(&self, ledger: &mut Ledger, to: &Address, note: Note) {
        let key = format!("note:{}", stored::unique());
        ledger.forward(self.shared.own_event(to, Author::default(), Input::Staff(Box::new(note)), key));
    }

    /// Has the conversation at `to` post something, which is the data of `about` if it has to be parked.
    fn post_at(&self, ledger: &mut Ledger, to: &Address, key: Option<SendKey>, write: Write, about: Option<&UserId>) {
        let about = about.filter(|user| !user.is_empty()).map(|user| ledger.person(user));
        let key = key.unwrap_or_else(|| SendKey(stored::unique()));
        self.send_note(ledger, to, Note::Post { key, write: Write { about, ..write } });
    }

    /// Where a person writes from. An install is named, since its customer can give a sender any name and id.
    fn place(&self) -> String {
        let platform = self.channel.adapter.profile().name;
        if self.channel.is_install() { format!("{platform}/{}", self.channel.name) } else { platform.to_owned() }
    }

    /// A phrase for staff, whose language is the agent's own.
    fn say_to_staff(&self, phrase: Phrase, values: &[(&str, &str)]) -> String {
        self.agent().say(&Author::default(), phrase, values)
    }
}

/// Handles a note from another conversation.
pub async fn take(scene: &Arc<Scene>, note: Note) {
    match note {
        Note::Decide { by, action, at, is_let_in } => turn::decide_from_afar(scene, by, action, at, is_let_in).await,
        Note::Verdict { to, action, refusal } => turn::answer_press(scene, to, action, refusal).await,
        note => {
            let apply = |presenter: &mut Presenter<'_>| {
                if turn::once(presenter.ledger, presenter.scene.number) {
                    apply(presenter, note);
                }
            };
            at_latest(scene).present(apply).await;
        }
    }
}

/// The scene with the newest way to reach its thread, since a note's may be hours old.
pub fn at_latest(scene: &Scene) -> Scene {
    let latest = scene.conversation.read(|ledger| Some(ledger.saved.latest.as_ref()?.thread.clone()));
    let is_handed_over = scene.conversation.read(|ledger| ledger.saved.handed_over.is_some());
    Scene { thread: latest.filter(|_| is_handed_over).unwrap_or_else(|| scene.thread.clone()), ..scene.clone() }
}

fn apply(presenter: &mut Presenter<'_>, note: Note) {
    match note {
        Note::Post { key, write } => drop(presenter.write(write, Some(key))),
        Note::Opened { desk } => {
            (presenter.ledger.saved.standing, presenter.ledger.saved.desk) = (Standing::Subscribed, desk)
        }
        Note::Reply { id, body } => hand_over::pass_reply(presenter, &id, body),
        Note::Release { id } => hand_over::end_one(presenter, &id, hand_over::End::Released),
        Note::Unstaffed { id } => hand_over::end_one(presenter, &id, hand_over::End::Unstaffed),
        Note::Unseen { code } => cards::give_up(presenter, &code),
        Note::Decide { .. } | Note::Verdict { .. } => {}
    }
}
