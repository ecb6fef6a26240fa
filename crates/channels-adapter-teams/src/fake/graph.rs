//! Graph's view of the same messages.

use channels_adapter_kit::json::Fields;
use channels_core::markdown::{Document, Html, Options};
use channels_fake::{Answer, Call};
use serde_json::{Value, json};

use super::connector::GROUP;
use super::world::refuse;
use super::{APP, Posted, World};

fn chat_message(posted: &Posted) -> Value {
    let (activity, from) = (&posted.activity, &posted.activity["from"]);
    let text = activity.string("text");
    let is_picture = activity["attachments"][0].string("contentType").starts_with("image/");
    let body = match activity.string("textFormat") {
        _ if is_picture => json!({ "contentType": "html", "content": "<img src=\"hostedContents/1/$value\">" }),
        "plain" => json!({ "contentType": "text", "content": text }),
        _ => {
            let html = Document::parse(text).render(&Html::BASIC, Options::default()).replace('\n', "<br>");
            json!({ "contentType": "html", "content": format!("<div>{html}</div>") })
        }
    };
    let from = match posted.is_bots() {
        true => json!({ "user": null, "application": { "id": APP, "displayName": from["name"] } }),
        false => json!({ "application": null, "user": { "id": from["aadObjectId"], "displayName": from["name"] } }),
    };
    let attachment = |it: &Value| json!({ "contentType": it["contentType"], "content": it["content"].to_string() });
    let created = activity.string("id").parse().ok().and_then(|id| jiff::Timestamp::from_millisecond(id).ok());
    json!({
        "id": activity["id"],
        "messageType": "message",
        "createdDateTime": created.map(|at| at.to_string()),
        "deletedDateTime": null,
        "from": from,
        "body": body,
        "attachments": Vec::from_iter(activity.list("attachments").iter().map(attachment)),
    })
}

impl World {
    pub(super) fn graph(&self, path: &[&str], call: &Call) -> Answer {
        let missing = || refuse(404, "NotFound", "Not found");
        let (conversation, root) = match path {
            _ if !self.may_read => return Err(refuse(403, "Forbidden", "Missing role permissions on the request.")),
            ["teams", GROUP, "channels", _, "messages", root] => {
                return Ok(chat_message(self.messages.get(root).ok_or_else(missing)?).into());
            }
            ["teams", GROUP, "channels", channel, "messages", root, "replies"] => {
                (format!("{channel};messageid={root}"), *root)
            }
            ["chats", chat, "messages"] if chat.starts_with("19:") => {
                let user = chat[3..].strip_suffix(&format!("_{APP}@unq.gbl.spaces"));
                (user.map_or(chat.to_string(), |user| format!("a:{user}")), "")
            }
            _ => return Err(missing()),
        };
        let [top, skip] = ["$top", "$skiptoken"].map(|name| call.query.string(name).parse().unwrap_or(0));
        if !(1..=50).contains(&top) {
            return Err(refuse(400, "BadRequest", "The limit of '50' for Top query has been exceeded."));
        }
        let mut rest = self.messages.in_place(&conversation).rev().filter(|it| it.activity["id"] != root).skip(skip);
        let mut page = json!({ "value": Vec::from_iter(rest.by_ref().take(top).map(chat_message)) });
        if rest.next().is_some() {
            page["@odata.nextLink"] =
                format!("{}{}?$top={top}&$skiptoken={}", self.origin(), call.path, skip + top).into();
        }
        Ok(page.into())
    }
}
