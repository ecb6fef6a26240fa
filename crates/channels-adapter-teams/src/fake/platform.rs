//! The fake, as the adapter suite and the benchmark drive it.

use base64::prelude::{BASE64_STANDARD, Engine};
use channels_adapter_kit::json::Fields;
use channels_adapter_kit::jwt::fake::{TestKey, now, sign_with_secret};
use channels_core::adapter::Request;
use channels_core::{AdapterFactory, Bytes, File, async_trait};
use channels_fake::{FakePlatform, Payload, Shown, Trouble, Wire};
use serde_json::{Value, json};

use super::{APP, FakeTeams, PASSWORD, Place, Posted, TENANT, request};

fn shown(Posted { activity, .. }: &Posted) -> Shown {
    let (mut text, mut files) = (activity.string("text").to_owned(), Vec::new());
    for attachment in activity.list("attachments") {
        match attachment.string("contentUrl").split_once(";base64,") {
            Some((_, data)) => files.extend(BASE64_STANDARD.decode(data).map(Bytes::from)),
            None => text += &attachment["content"].to_string(),
        }
    }
    let mentions = activity.list("entities").iter().any(|entity| entity["type"] == "mention");
    Shown::from(text).with_files(files).notifying_room(mentions)
}

#[async_trait]
impl FakePlatform for FakeTeams {
    fn factory(&self) -> AdapterFactory {
        crate::FACTORY
    }

    fn settings(&self) -> Value {
        let origin = self.server.url();
        json!({
            "app_id": APP,
            "app_password": PASSWORD,
            "tenant_id": TENANT,
            "api_url": format!("{origin}/teams/"),
            "login_url": origin,
            "openid_url": format!("{origin}/openidconfiguration"),
            "graph_url": origin,
        })
    }

    fn keeps_keys(&self) -> bool {
        false
    }

    fn say(&self, conversation: usize, text: &str) -> Payload {
        self.write(conversation, json!({ "text": text })).into()
    }

    /// Only a personal chat passes files on. Elsewhere it is a pasted picture.
    fn share(&self, conversation: usize, file: &File) -> Option<Payload> {
        let id = format!("f{}", self.server.world().files.len());
        let attachment = if self.place == Place::Personal {
            let content = json!({ "downloadUrl": format!("{}/drive/{id}", self.server.url()) });
            json!({ "contentType": "application/vnd.microsoft.teams.file.download.info", "name": file.name, "content": content })
        } else {
            let url = format!("{}v3/attachments/{id}/views/original", self.service_url());
            json!({ "contentType": "image/*", "contentUrl": url })
        };
        self.server.world().files.insert(id, file.bytes.clone());
        Some(self.write(conversation, json!({ "attachments": [attachment] })).into())
    }

    async fn press(&self, _: &Wire, conversation: usize, label: &str) -> Option<Payload> {
        self.click(conversation, label).map(Into::into)
    }

    fn unknown(&self) -> Option<Payload> {
        Some(self.activity(usize::MAX, json!({ "type": "somethingNew" })).into())
    }

    fn echo(&self, conversation: usize) -> Option<Payload> {
        Some(self.activity(conversation, self.replies(conversation).pop()?.activity).into())
    }

    fn deliver(&self, _: &Wire, payload: &Payload) -> Option<Request> {
        Some(self.request(&payload.body))
    }

    fn forge(&self, _: &Wire, Payload { body, .. }: &Payload) -> Vec<Request> {
        let with = |claim: &str, value: Value| {
            let mut claims = self.claims();
            claims[claim] = value;
            request(&TestKey::shared().sign(&claims), body)
        };
        vec![
            with("iss", json!("https://sts.example")),
            with("aud", json!("another-app")),
            with("exp", json!(now() - 600)),
            with("serviceurl", Value::Null),
            request(&sign_with_secret(&TestKey::shared().public_pem, &self.claims()), body),
            self.request(body.replace("/amer/", "/emea/")),
            self.request(body.replace("msteams", "webchat")),
            self.request(body.replace(TENANT, APP)),
        ]
    }

    async fn seen(&self, _: &Wire, conversation: usize) -> Vec<Shown> {
        self.replies(conversation).iter().map(shown).collect()
    }

    fn inject(&self, trouble: Trouble) {
        for _ in 0..if trouble == Trouble::Revoked { 2 } else { 1 } {
            self.server.inject("POST /*/activities", trouble);
        }
    }

    fn secrets(&self) -> Vec<String> {
        self.server.world().tokens.keys().cloned().chain([PASSWORD.to_owned(), self.token.clone()]).collect()
    }

    fn calls(&self) -> usize {
        self.server.count()
    }
}
