//! How the fake's API answers. It knows operations by name: the schema is checked by a test of its own.

use channels_adapter_kit::json::Fields;
use channels_core::File;
use channels_fake::{Answer, Call, Reply};
use serde_json::{Value, json};

use super::world::{issue, user};
use super::{API_KEY, BOT, WORKSPACE, World};

const PAGE: usize = 100;
const MOST_CHARACTERS: usize = 20_000;
type Data = Result<Value, Reply>;

/// An error in Linear's form.
pub fn refusal(status: u16, kind: &str, code: &str, message: &str) -> Reply {
    let error = json!({ "message": message, "extensions": { "type": kind, "code": code } });
    Reply::new(status, json!({ "errors": [error], "data": null }))
}

pub(super) fn unknown_token() -> Reply {
    refusal(401, "authentication error", "AUTHENTICATION_ERROR", "Authentication required, not authenticated")
}

fn invalid(message: &str) -> Reply {
    refusal(200, "invalid input", "INPUT_ERROR", message)
}

fn missing(entity: &str) -> Reply {
    invalid(&format!("Entity not found: {entity}"))
}

fn done(field: &str) -> Data {
    Ok(json!({ field: { "success": true } }))
}

fn check_body(of: &Value) -> Result<(), Reply> {
    match of.string("body").encode_utf16().count() {
        0 => Err(invalid("body should not be empty")),
        1..=MOST_CHARACTERS => Ok(()),
        _ => Err(invalid("body must be shorter than or equal to 20000 characters")),
    }
}

fn described(id: &str) -> Value {
    let mut issue = issue(id);
    (issue["description"], issue["creator"]) =
        ("The button does nothing.".into(), json!({ "id": "bo", "name": "BO", "app": false }));
    issue
}

impl channels_fake::World for World {
    fn name(call: &Call) -> String {
        let operation = call.body.string("query").split([' ', '(']).nth(1);
        operation.map_or_else(|| format!("{} {}", call.method, call.path), str::to_owned)
    }

    fn answer(&mut self, call: &Call) -> Answer {
        let is_app = self.tokens.contains(call.bearer());
        match (call.method.as_str(), &call.segments()[..]) {
            ("POST", ["oauth", "token"]) => self.grant(call),
            ("PUT", ["storage", id]) => {
                let is_signed = call.header("authorization").is_empty() && call.header("x-goog-meta") == "signed";
                let file =
                    self.files.get_mut(*id).filter(|file| is_signed && file.mime_type == call.header("content-type"));
                file.ok_or(Reply::empty(403))?.bytes = call.bytes.clone();
                Ok(Reply::empty(200))
            }
            // A key goes bare.
            _ if !is_app && call.header("authorization") != API_KEY => Err(unknown_token()),
            ("GET", ["assets", id]) => self
                .files
                .get(*id)
                .map(|file| Reply::bytes(&file.mime_type, file.bytes.clone()))
                .ok_or(Reply::empty(404)),
            ("POST", ["graphql"]) => {
                Ok(json!({ "data": self.operate(&call.name, &call.body["variables"], is_app)? }).into())
            }
            _ => Err(Reply::empty(404)),
        }
    }
}

impl World {
    fn operate(&mut self, name: &str, variables: &Value, is_app: bool) -> Data {
        let (id, input, is_admin) = (variables.string("id"), &variables["input"], !is_app && !self.is_plain_member);
        let comment = self.comments.get(id).cloned().ok_or_else(|| missing("Comment"));
        match name {
            "Viewer" => Ok(json!({
                "viewer": { "id": BOT, "displayName": BOT, "url": user(BOT)["url"], "app": is_app, "admin": is_admin },
                "organization": { "id": WORKSPACE, "urlKey": "example" },
            })),
            "Issue" if id.starts_with("issue-") => Ok(json!({ "issue": described(id) })),
            "Issue" => Err(missing("Issue")),
            "Parent" => Ok(json!({ "comment": comment? })),
            "Thread" => Ok(json!({ "comment": self.thread(comment?, variables.string("after")) })),
            "CommentCreate" => self.create_comment(input),
            "CommentUpdate" | "CommentDelete" if comment.as_ref().is_ok_and(|comment| comment["userId"] != BOT) => {
                Err(refusal(200, "forbidden", "FORBIDDEN", "Only the author can change a comment"))
            }
            "CommentUpdate" => {
                check_body(variables)?;
                self.comments.get_mut(id).ok_or_else(|| missing("Comment"))?["body"] = variables["body"].clone();
                done("commentUpdate")
            }
            "CommentDelete" => self.comments.remove(id).ok_or_else(|| missing("Comment")).and(done("commentDelete")),
            "ActivityCreate" if is_app => self.create_activity(input),
            "Reactions" => {
                comment.map(|_| json!({ "comment": { "reactions": Vec::from_iter(self.reactions.in_place(id)) } }))
            }
            "ReactionCreate" => {
                self.react(BOT, input.string("commentId"), input.string("emoji"));
                done("reactionCreate")
            }
            "ReactionDelete" => {
                self.reactions.remove(id).ok_or_else(|| missing("Reaction")).and(done("reactionDelete"))
            }
            "FileUpload" => {
                let url = self.keep(File::new(variables.string("name"), variables.string("type"), ""));
                let headers = json!([{ "key": "x-goog-meta", "value": "signed" }]);
                let place =
                    json!({ "uploadUrl": url.replace("assets", "storage"), "assetUrl": url, "headers": headers });
                Ok(json!({ "fileUpload": { "success": true, "uploadFile": place } }))
            }
            "Webhooks" if is_admin => Ok(json!({ "webhooks": { "nodes": self.webhooks } })),
            "WebhookCreate" if is_admin => {
                let mut hook = input.clone();
                hook["id"] = self.next_id("hook-").into();
                self.webhooks.push(hook);
                done("webhookCreate")
            }
            "WebhookUpdate" if is_admin => {
                let hook = self.webhooks.iter_mut().find(|hook| hook["id"] == id).ok_or_else(|| missing("Webhook"))?;
                input.as_object().into_iter().flatten().for_each(|(field, value)| hook[field] = value.clone());
                done("webhookUpdate")
            }
            _ => Err(refusal(200, "forbidden", "FORBIDDEN", "Invalid role")),
        }
    }

    /// Replies come newest first.
    fn thread(&self, root: Value, after: &str) -> Value {
        let said = |comment: &Value| {
            let mut comment = comment.clone();
            comment["user"] = json!({ "id": comment["userId"], "name": comment["userId"], "app": false });
            comment
        };
        let replies =
            self.comments.in_place(root.string("issueId")).rev().filter(|reply| reply["parentId"] == root["id"]);
        let start = after.parse().unwrap_or(0);
        let mut replies = replies.skip(start).map(said);
        let (nodes, mut root): (Vec<_>, _) = (replies.by_ref().take(PAGE).collect(), said(&root));
        let more = json!({ "hasNextPage": replies.next().is_some(), "endCursor": (start + PAGE).to_string() });
        (root["children"], root["issue"]) =
            (json!({ "nodes": nodes, "pageInfo": more }), described(root.string("issueId")));
        root
    }

    /// The id that a client chose must be a UUID v4, and stays taken.
    fn take_id(&mut self, input: &Value, entity: &str) -> Result<String, Reply> {
        let Some(id) = input.given("id") else { return Ok(self.next_id("made-")) };
        if !uuid::Uuid::try_parse(id).is_ok_and(|id| id.get_version_num() == 4) {
            return Err(invalid("id must be a UUID"));
        }
        if self.comments.keyed(id).is_some() {
            return Err(invalid(&format!("conflict on insert of {entity}")));
        }
        self.comments.note_key(id, id);
        Ok(id.to_owned())
    }

    fn create_comment(&mut self, input: &Value) -> Data {
        check_body(input)?;
        let issue = input.given("issueId").filter(|id| id.starts_with("issue-"));
        let place = issue.or(input.given("projectUpdateId")).ok_or_else(|| missing("Issue"))?;
        match input.given("parentId").map(|parent| self.comments.get(parent)) {
            Some(None) => return Err(missing("Comment")),
            Some(Some(parent)) if !parent["parentId"].is_null() => {
                return Err(invalid("Parent must be a top level comment"));
            }
            _ => {}
        }
        let mut comment = input.clone();
        (comment["id"], comment["userId"]) = (self.take_id(input, "Comment")?.into(), BOT.into());
        self.add_comment(place, comment);
        done("commentCreate")
    }

    fn create_activity(&mut self, input: &Value) -> Data {
        let session = self.sessions.get(input.string("agentSessionId")).ok_or_else(|| missing("AgentSession"))?;
        let (issue, content) = (session.string("issueId").to_owned(), &input["content"]);
        let kind = content.string("type");
        match kind {
            "action" if content.given("action").is_some() && content["parameter"].is_string() => {}
            "thought" | "elicitation" | "response" | "error" => check_body(content)?,
            _ => return Err(invalid("Invalid activity content")),
        }
        if input["ephemeral"] == true && !matches!(kind, "thought" | "action") {
            return Err(invalid("Only thoughts and actions can be ephemeral"));
        }
        if input["signal"] == "select" && (kind != "elicitation" || input["signalMetadata"].list("options").is_empty())
        {
            return Err(invalid("The select signal needs an elicitation with options"));
        }
        let (id, mut activity) = (self.take_id(input, "AgentActivity")?, input.clone());
        activity["userId"] = BOT.into();
        self.activities.add(&issue, &id, activity);
        done("agentActivityCreate")
    }
}
