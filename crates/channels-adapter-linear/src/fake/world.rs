//! What the fake keeps, and the webhooks that tell of it.

use std::collections::{HashMap, HashSet};

use channels_adapter_kit::json::Fields;
use channels_core::File;
use channels_fake::Messages;
use serde_json::{Value, json};

use super::{BOT, CLIENT_ID, WORKSPACE};

const CREATED: &str = "2026-01-01T00:00:00.000Z";

/// All that the fake keeps. An issue exists if its id starts with `issue-`, and has at most one session.
#[derive(Default)]
pub struct World {
    /// Comments, by what they are on.
    pub comments: Messages<Value>,
    /// The bot's activities, by issue.
    pub activities: Messages<Value>,
    /// Reactions, by comment.
    pub reactions: Messages<Value>,
    /// Files, by the end of their URL.
    pub files: HashMap<String, File>,
    /// The workspace's webhooks.
    pub webhooks: Vec<Value>,
    /// The access tokens that work.
    pub tokens: HashSet<String>,
    /// The refresh tokens that have not been used.
    pub refresh_tokens: HashSet<String>,
    /// Whether the member with the API key is no admin.
    pub is_plain_member: bool,
    pub(super) sessions: HashMap<String, Value>,
    pub(super) origin: String,
    counter: usize,
}

/// A member, as webhooks give one.
pub fn user(id: &str) -> Value {
    let url = format!("https://linear.app/example/profiles/{id}");
    json!({ "id": id, "name": id.to_uppercase(), "email": format!("{id}@example.com"), "url": url })
}

pub(super) fn issue(id: &str) -> Value {
    let team = json!({ "id": "team-1", "key": "ENG", "name": "Engineering" });
    let url = "https://linear.app/example/issue/ENG-1";
    json!({ "id": id, "identifier": "ENG-1", "title": "Checkout fails", "team": team, "teamId": "team-1", "url": url })
}

pub(super) fn envelope(kind: &str, action: &str, mut payload: Value) -> Value {
    let fields = [
        ("type", kind),
        ("action", action),
        ("createdAt", CREATED),
        ("organizationId", WORKSPACE),
        ("webhookId", "hook"),
    ];
    fields.into_iter().for_each(|(name, value)| payload[name] = value.into());
    payload
}

fn child(comment: &Value) -> Value {
    json!({ "id": comment["id"], "body": comment["body"], "issueId": comment["issueId"], "userId": comment["userId"] })
}

impl World {
    pub(super) fn new(origin: &str) -> Self {
        Self { origin: origin.to_owned(), ..Self::default() }
    }

    pub(super) fn next_id(&mut self, kind: &str) -> String {
        self.counter += 1;
        format!("{kind}{}", self.counter)
    }

    /// Stores a file, and gives its URL.
    pub fn keep(&mut self, file: File) -> String {
        let id = self.next_id("file-");
        self.files.insert(id.clone(), file);
        format!("{}/assets/{id}", self.origin)
    }

    pub(super) fn add_comment(&mut self, place: &str, mut comment: Value) {
        // Later comments sort after earlier ones.
        let time = format!("2026-01-01T00:00:00.{:09}Z", self.comments.next_number());
        (comment["createdAt"], comment["updatedAt"], comment["reactionData"]) = (json!(time), json!(time), json!([]));
        self.comments.add(place, comment.clone().string("id"), comment);
    }

    /// Someone comments on an issue. Gives the webhook.
    pub fn comment(&mut self, by: &str, issue: &str, parent: Option<&str>, body: &str) -> Value {
        let id = self.next_id("comment-");
        self.add_comment(issue, json!({ "id": id, "issueId": issue, "parentId": parent, "userId": by, "body": body }));
        self.comment_event("create", &id)
    }

    /// The webhook with this action for a comment that exists.
    pub fn comment_event(&self, action: &str, id: &str) -> Value {
        let mut data = self.comments.get(id).cloned().unwrap_or_default();
        (data["user"], data["issue"]) = (user(data.string("userId")), issue(data.string("issueId")));
        data["parent"] = self.comments.get(data.string("parentId")).map(child).into();
        envelope("Comment", action, json!({ "data": data }))
    }

    /// Someone reacts to a comment. Gives the webhook.
    pub fn react(&mut self, by: &str, comment: &str, emoji: &str) -> Value {
        let data = json!({
            "id": self.next_id("reaction-"), "emoji": emoji, "userId": by, "user": user(by), "commentId": comment,
            "comment": self.comments.get(comment).map(child), "createdAt": CREATED, "updatedAt": CREATED,
        });
        self.reactions.add(comment, data.string("id"), data.clone());
        envelope("Reaction", "create", json!({ "data": data }))
    }

    /// Whether the issue has a session.
    pub fn has_session(&self, issue: &str) -> bool {
        self.sessions.contains_key(&format!("session-{issue}"))
    }

    /// A member or an automation mentions the bot, or with no text delegates the issue to it. Gives the webhook.
    pub fn open_session(&mut self, by: Option<&str>, on: &str, mention: Option<&str>) -> Value {
        let body = mention.unwrap_or("This thread is for an agent session with acme.");
        let comment = child(&self.comment(by.unwrap_or_default(), on, None, body)["data"]);
        let session = json!({
            "id": format!("session-{on}"), "appUserId": BOT, "organizationId": WORKSPACE, "status": "pending",
            "type": "commentThread", "issueId": on, "issue": issue(on), "commentId": comment["id"], "comment": comment,
            "creatorId": by, "creator": by.map(user), "createdAt": CREATED, "updatedAt": CREATED,
        });
        self.sessions.insert(session.string("id").into(), session);
        let context = "<issue identifier=\"ENG-1\"><title>Checkout fails</title></issue>";
        self.session_event("created", on, json!({ "promptContext": context }))
    }

    /// Someone writes in the issue's session. Gives the webhook.
    pub fn prompt(&mut self, by: &str, issue: &str, body: &str) -> Value {
        let comment = self.comment(by, issue, None, body)["data"]["id"].clone();
        let activity = json!({
            "id": self.next_id("prompt-"), "agentSessionId": format!("session-{issue}"), "userId": by, "user": user(by),
            "content": { "type": "prompt", "body": body }, "sourceCommentId": comment,
            "createdAt": CREATED, "updatedAt": CREATED,
        });
        self.session_event("prompted", issue, json!({ "agentActivity": activity }))
    }

    /// Someone sends the stop signal. Gives the webhook.
    pub fn stop(&mut self, by: &str, issue: &str) -> Value {
        let mut event = self.prompt(by, issue, "");
        event["agentActivity"]["signal"] = "stop".into();
        event
    }

    /// An admin removes the application. Gives the webhook.
    pub fn revoke(&mut self) -> Value {
        self.tokens.clear();
        self.refresh_tokens.clear();
        envelope("OAuthApp", "revoked", json!({ "oauthClientId": CLIENT_ID }))
    }

    fn session_event(&self, action: &str, issue: &str, mut payload: Value) -> Value {
        payload["agentSession"] = self.sessions.get(&format!("session-{issue}")).cloned().into();
        (payload["appUserId"], payload["oauthClientId"]) = (BOT.into(), CLIENT_ID.into());
        envelope("AgentSessionEvent", action, payload)
    }
}
