//! Stand-ins for Linq and for a BlueBubbles server on loopback, for the suite, tests of the binary and the benchmark.

mod mac;

use channels_adapter_kit::json::Fields;
use channels_adapter_linq::fake::FakeLinq;
use channels_core::adapter::Request;
use channels_core::{AdapterFactory, File, async_trait};
use channels_fake::{FakePlatform, Payload, Server, Shown, Trouble, Wire};
pub use mac::{Mac, refusal};
use serde_json::{Value, json};

/// The server's password.
pub const PASSWORD: &str = "fake-mac-password";
/// The address of the Mac's account.
pub const ACCOUNT: &str = "bot@example.com";

/// Starts a fake of Linq.
pub async fn platform() -> std::io::Result<FakeLinq> {
    FakeLinq::start(crate::FACTORY).await
}

/// A running fake of BlueBubbles, on which each conversation is a direct chat. It stops when it is dropped.
pub struct FakeBlueBubbles {
    /// Its Mac, its calls and its faults.
    pub server: Server<Mac>,
}

/// The GUID of a conversation's chat.
pub fn chat(conversation: usize) -> String {
    format!("iMessage;-;+1555{}", 2_000_000 + conversation)
}

impl FakeBlueBubbles {
    /// Starts one with the Private API on.
    pub async fn start() -> std::io::Result<Self> {
        Ok(Self { server: Server::start(|_| Mac::default()).await? })
    }

    /// The account's own messages there, oldest first.
    pub fn replies(&self, conversation: usize) -> Vec<Value> {
        let (mac, chat) = (self.server.world(), chat(conversation));
        mac.rows.iter().filter(|row| row["isFromMe"] == true && row["chats"][0]["guid"] == chat).cloned().collect()
    }
}

#[async_trait]
impl FakePlatform for FakeBlueBubbles {
    fn factory(&self) -> AdapterFactory {
        crate::FACTORY
    }

    fn settings(&self) -> Value {
        json!({ "server_url": self.server.url(), "password": PASSWORD, "poll_interval": "20ms" })
    }

    fn say(&self, conversation: usize, text: &str) -> Payload {
        self.server.world().row(&chat(conversation), text).into()
    }

    fn share(&self, conversation: usize, file: &File) -> Option<Payload> {
        let mut mac = self.server.world();
        let mut row = mac.row(&chat(conversation), "\u{fffc}");
        row["attachments"] = json!([mac.keep(file.clone())]);
        Some(row.into())
    }

    fn unknown(&self) -> Option<Payload> {
        let mut row = self.server.world().row(&chat(0), "");
        row["itemType"] = 9.into();
        Some(row.into())
    }

    /// The reply, reflected under a new id from an address that the server does not know as its own.
    fn echo(&self, conversation: usize) -> Option<Payload> {
        let mut row = self.replies(conversation).pop()?;
        (row["guid"], row["isFromMe"]) = (format!("{}-ECHO", row.string("guid")).into(), false.into());
        Some(row.into())
    }

    fn deliver(&self, _: &Wire, payload: &Payload) -> Option<Request> {
        self.server.world().insert(payload.value());
        None
    }

    fn forge(&self, _: &Wire, _: &Payload) -> Vec<Request> {
        Vec::new()
    }

    async fn seen(&self, _: &Wire, conversation: usize) -> Vec<Shown> {
        let (replies, mac) = (self.replies(conversation), self.server.world());
        let shown = |row: &Value| {
            let file = mac.files.get(row["attachments"][0].string("guid"));
            Shown::from(row.string("text")).with_files(file.map(|file| file.bytes.clone()))
        };
        replies.iter().map(shown).collect()
    }

    fn inject(&self, trouble: Trouble) {
        self.server.inject("POST /api/v1/message/text", trouble);
    }

    fn secrets(&self) -> Vec<String> {
        vec![PASSWORD.to_owned()]
    }

    fn calls(&self) -> usize {
        self.server.count()
    }
}
