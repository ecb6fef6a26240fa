//! The rules for cards, and card entities.

use channels_adapter_kit::json::Fields;
use channels_fake::{Answer, Call, Reply};
use serde_json::{Value, json};

use super::{World, inner, refuse, success};

const MAX_BODY: usize = 30_000;
const TAGS: [&str; 7] = ["markdown", "div", "plain_text", "button", "select_static", "column_set", "column"];

pub(super) struct Entity {
    pub card: Value,
    pub is_sent: bool,
    sequence: u64,
}

/// Everything in a card that has a tag, from top to bottom.
pub(super) fn elements(node: &Value) -> Vec<&Value> {
    let inside: Vec<_> = match node {
        Value::Array(nodes) => nodes.iter().collect(),
        _ => ["header", "title", "body", "elements", "columns", "text"]
            .iter()
            .filter_map(|name| node.get(name))
            .collect(),
    };
    node.given("tag").map(|_| node).into_iter().chain(inside.into_iter().flat_map(elements)).collect()
}

fn check(card: &Value) -> Result<(), Reply> {
    let (all, fault) = (elements(card), |what| refuse(230_099, &format!("Failed to create card content, ext={what}")));
    let markdown =
        || all.iter().filter(|element| element["tag"] == "markdown").map(|element| element.string("content"));
    let is_rule = |line: &&str| line.starts_with('|') && line.contains('-') && line.chars().all(|c| "|-: ".contains(c));
    match all.iter().find(|element| !TAGS.contains(&element.string("tag"))) {
        _ if card["schema"] != "2.0" || card["config"]["update_multi"] == false => Err(fault("not a shared 2.0 card")),
        _ if all.len() > 200 => Err(fault("ErrCode: 11310; ErrMsg: element exceeds the limit")),
        _ if markdown().flat_map(str::lines).filter(is_rule).count() > 5 => {
            Err(fault("ErrCode: 11310; ErrMsg: card table number over limit"))
        }
        _ if markdown().any(|text| text.contains("![")) => Err(fault("ErrCode: 200570; ErrMsg: invalid image keys")),
        Some(_) => Err(fault("ErrCode: 200621; ErrMsg: not support tag")),
        None => Ok(()),
    }
}

pub(super) fn checked(card: &Value, call: &Call) -> Result<Value, Reply> {
    if call.bytes.len() > MAX_BODY {
        return Err(refuse(230_025, "The length of the message content reaches its limit."));
    }
    let card = inner(card);
    check(&card).map(|()| card)
}

impl World {
    pub(super) fn cardkit(&mut self, method: &str, path: &[&str], call: &Call) -> Answer {
        let body = &call.body;
        if call.bytes.len() > MAX_BODY {
            return Err(refuse(200_860, "Card content exceeds limit."));
        }
        let Some((id, path)) = path.split_first() else {
            let (card, id) = (checked(&body["data"], call)?, self.next("7355"));
            self.entities.insert(id.clone(), Entity { card, is_sent: false, sequence: 0 });
            return success(json!({ "card_id": id }));
        };
        let entity = self.entities.get_mut(*id).ok_or_else(|| refuse(200_740, "The card entity does not exist"))?;
        let sequence = body["sequence"].as_u64().filter(|number| (entity.sequence + 1..1 << 31).contains(number));
        let sequence = sequence.ok_or_else(|| refuse(300_317, "The sequence number did not increment"))?;
        let mut card = entity.card.clone();
        match (method, path) {
            ("PUT", []) => card = inner(&body["card"]["data"]),
            ("PATCH", ["settings"]) => {
                for (name, value) in inner(&body["settings"])["config"].as_object().into_iter().flatten() {
                    card["config"][name] = value.clone();
                }
            }
            _ if card["config"]["streaming_mode"] != true => return Err(refuse(300_309, "streaming mode is closed")),
            ("PUT", ["elements", element, "content"]) if body.given("content").is_some() => {
                let mut all = card["body"]["elements"].as_array_mut().into_iter().flatten();
                let found = all.find(|one| one["element_id"] == *element);
                found.ok_or_else(|| refuse(300_313, "not find elementID"))?["content"] = body["content"].clone();
            }
            _ => return Err(refuse(10_002, "Your request contains an invalid request parameter.")),
        }
        check(&card)?;
        (entity.card, entity.sequence) = (card, sequence);
        success(json!({}))
    }
}
