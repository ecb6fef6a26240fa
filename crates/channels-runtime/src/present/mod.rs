//! What a turn shows: its text, its tool calls and its status. Written once for all platforms.

mod preview;
mod reply;
mod silence;
mod status;
mod tools;

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use channels_core::adapter::transcript::Item;
use channels_core::adapter::{Role, SendKey};
use channels_core::agent::FinishReason;
use channels_core::markdown::{CommonMark, Document, Options};
use channels_core::{Author, MessageId, Postable, ThreadRef};
use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

pub use reply::{Mode, Reply};
pub use status::StatusLine;

use crate::Phrase;
use crate::conversation::{Conversation, Ledger};
use crate::stored::{self, Body, Inbound, Op, Outgoing, Story, Write, space};

/// One event being handled, and where its output goes.
#[derive(Clone)]
pub struct Scene {
    pub conversation: Arc<Conversation>,
    /// The event's number in the inbox, or 0 if the runtime acts by itself.
    pub number: u64,
    pub key: String,
    pub thread: ThreadRef,
    pub author: Author,
    pub message: Option<MessageId>,
    pub stage: Arc<Stage>,
}

/// What a turn shares with the messages that join it.
pub struct Stage {
    pub reply: Reply,
    pub status: StatusLine,
    pub cancel: CancellationToken,
    pub outcome: Mutex<FinishReason>,
    /// Whether the agent follows the thread under each of its answers.
    pub opens_thread: AtomicBool,
}

impl Stage {
    pub fn new(mode: Mode, cancel: CancellationToken) -> Arc<Self> {
        let outcome = Mutex::new(FinishReason::Stop);
        Arc::new(Self {
            reply: Reply::new(mode),
            status: StatusLine::default(),
            cancel,
            outcome,
            opens_thread: false.into(),
        })
    }
}

impl Scene {
    pub fn new(conversation: &Arc<Conversation>, event: &Inbound, stage: Arc<Stage>) -> Arc<Self> {
        Arc::new(Self {
            conversation: conversation.clone(),
            number: event.number,
            key: event.key.clone(),
            thread: event.thread.clone(),
            author: event.author.clone(),
            message: event.message().map(|message| message.id.clone()),
            stage,
        })
    }

    /// Adds to the event's story.
    pub fn tell(&self, change: impl FnOnce(&mut Story)) {
        self.conversation.tell(self.number, change);
    }

    pub fn say(&self, phrase: Phrase, values: &[(&str, &str)]) -> String {
        self.conversation.agent().say(&self.author, phrase, values)
    }

    /// Makes one update that shows something. It waits for the preview's call, if one is under way.
    pub async fn present<T>(&self, show: impl FnOnce(&mut Presenter<'_>) -> T) -> T {
        let mut shown = self.stage.reply.hold().await;
        self.conversation.update(|ledger| show(&mut Presenter { scene: self, ledger, shown: &mut shown }))
    }

    /// Keeps the preview and the status up to date. It never returns.
    pub async fn keep_live(&self) {
        tokio::join!(preview::keep_up(self), self.stage.status.keep_up(self));
    }
}

/// One atomic change to what a thread shows and to the conversation's state.
pub struct Presenter<'a> {
    pub scene: &'a Scene,
    pub ledger: &'a mut Ledger,
    shown: &'a mut preview::Shown,
}

impl Presenter<'_> {
    fn is_tailed(&self) -> bool {
        self.scene.conversation.channel.is_tailed()
    }

    /// Adds a line, if the channel keeps a transcript.
    pub fn line(&mut self, item: Item) {
        if self.is_tailed() {
            self.ledger.line(&self.scene.key, item);
        }
    }

    /// Stores a file's bytes apart from the message.
    pub fn body(&mut self, content: Postable) -> Body {
        let (body, file) = body_of(content);
        if let Some((id, bytes)) = file {
            let whose = self.ledger.subject();
            self.ledger.put(stored::record_of(&self.ledger.key, space::FILE, &id), bytes, None, whose.as_ref());
        }
        body
    }

    pub fn notice(&mut self, phrase: Phrase, values: &[(&str, &str)]) {
        self.post(Body::Markdown(self.scene.say(phrase, values)), Role::Notice);
    }

    pub fn post(&mut self, body: Body, role: Role) {
        self.write(Write::new(body, role), None);
    }

    /// Queues a message behind the reply's text so far, and returns its key. Progress passes text that waits for all
    /// steps.
    pub fn write(&mut self, write: Write, key: Option<SendKey>) -> SendKey {
        let passes = write.role == Role::Progress && self.scene.conversation.channel.adapter.profile().joins_steps;
        if write.replace.is_none() && !passes && self.scene.stage.reply.is_settled() {
            self.seal();
        }
        self.note_role(write.role);
        if write.is_answer() {
            self.ledger.note_answer(self.scene.number, self.is_tailed());
        }
        let key = key.unwrap_or_else(|| SendKey(stored::unique()));
        if self.is_tailed() {
            self.line(transcript_item(write));
        } else {
            let outgoing = self.outgoing(Op::Write(write));
            self.ledger.queue(Outgoing { key: key.clone(), ..outgoing });
        }
        key
    }

    pub fn queue(&mut self, op: Op) {
        self.ledger.queue(self.outgoing(op));
    }

    fn outgoing(&self, op: Op) -> Outgoing {
        Outgoing::new(self.scene.conversation.now(), self.scene.number, &self.scene.thread, op)
    }
}

/// The stored form of something to post, and the id and bytes of its file.
pub fn body_of(content: Postable) -> (Body, Option<(String, channels_core::Bytes)>) {
    match content {
        Postable::Markdown(text) => (Body::Markdown(text), None),
        Postable::Plain(text) => (Body::Plain(text), None),
        Postable::Card(card) => (Body::Card { card, fallback: None }, None),
        Postable::File(file) => {
            let id = stored::unique();
            (Body::File { id: id.clone(), name: file.name, mime_type: file.mime_type }, Some((id, file.bytes)))
        }
    }
}

fn transcript_item(write: Write) -> Item {
    match write.body {
        Body::Markdown(text) | Body::Plain(text) if write.role == Role::Error => Item::Error(text),
        Body::Markdown(text) => Item::Text(text),
        Body::Plain(text) | Body::Rendered(text) => {
            Item::Text(Document::literal(&text).render(&CommonMark::FULL, Options::default()))
        }
        Body::Card { card, .. } => Item::Card(card),
        Body::File { id, name, mime_type } => Item::File { id, name, mime_type },
    }
}
