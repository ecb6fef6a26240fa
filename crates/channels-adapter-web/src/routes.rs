//! Which path does what. Everything but the page's own files and starting an anonymous session needs a user.

use std::borrow::Cow;

use channels_core::adapter::{Received, Refusal, Request, Response};
use channels_core::{Author, Event, EventKind};
use percent_encoding::percent_decode_str;
use serde::Deserialize;
use serde_json::json;

use crate::chat::{Chat, checked};
use crate::decode::{self, Asked};
use crate::identity::Caller;
use crate::reply::{self, Opening};
use crate::version::{self, Version};
use crate::visitors::{self, Visitors};
use crate::{Web, conversations, history, response, upload, watch};

pub(crate) async fn answer(web: &Web, request: Request) -> Result<Received, Refusal> {
    let method = request.method.as_str();
    if let Some(file) = web.pages.file(&request.path).filter(|_| method == "GET") {
        return Ok(only(file));
    }
    if let ("POST", "visitors", Some(visitors)) = (method, request.path.as_str(), &web.visitors) {
        return Ok(only(response::json(&json!({ "token": visitors.admit()? }))));
    }
    let segments = request.path.split('/').map(|segment| percent_decode_str(segment).decode_utf8());
    let segments: Vec<Cow<str>> =
        segments.collect::<Result<_, _>>().map_err(|_| Refusal::malformed("the path is not UTF-8"))?;
    let segments: Vec<&str> = segments.iter().map(AsRef::as_ref).collect();
    if !matches!(segments[..], ["webhook", ..] | ["session" | "conversations"]) {
        return Err(Refusal::not_found());
    }

    let Caller { author, until } = web.identity.caller(web.visitors.as_ref(), &request).await?;
    if method == "POST" {
        decode::require_json(&request)?;
    }
    let visitors = web.visitors.as_ref().filter(|_| author.id.starts_with(visitors::PREFIX));
    let received = match (method, &segments[..]) {
        ("POST", ["webhook"]) => {
            let (id, asked) = decode::posted(&request.body)?;
            ask(Chat::new(web.cx()?, author.clone(), &id)?, asked).await
        }
        ("GET", ["webhook", id, "events"]) => {
            watch::stream(Chat::new(web.cx()?, author.clone(), id)?, until).await.map(only)
        }
        (_, ["webhook", id, rest @ ..]) => in_chat(Chat::new(web.cx()?, author.clone(), id)?, &request, rest).await,
        ("GET", ["session"]) => session(web, visitors, &author).await.map(only),
        ("POST", ["conversations"]) => list(web, visitors, &author, &request).await.map(only),
        _ => Err(Refusal::not_found()),
    }?;
    if let Some(visitors) = visitors {
        visitors.allowance.spend_on(web.cx()?, &request, &received.events).await?;
    }
    Ok(received)
}

fn only(response: Response) -> Received {
    Received { events: Vec::new(), response }
}

/// These events, answered with the stream of their reply.
fn answered(chat: Chat, events: Vec<Event>, opening: Opening) -> Received {
    let turns = events.iter().map(|event| event.key.clone()).collect();
    Received { events, response: reply::stream(chat, turns, opening) }
}

async fn ask(chat: Chat, asked: Asked) -> Result<Received, Refusal> {
    let (version, message) = match asked {
        Asked::Message { message, is_edit } => (version::of_sent(&chat, &message, is_edit).await?, message),
        Asked::Regenerate(message) => (version::of_regenerated(&chat, &message).await?, message),
        Asked::Decisions { message, calls, decisions } => {
            let events = decisions.iter().map(|(code, approved)| chat.decision(code, *approved)).collect();
            return Ok(answered(chat, events, Opening::Continues { message, calls }));
        }
    };
    Ok(match version {
        Version::Repeat(turn) => only(reply::stream(chat, vec![turn], Opening::New)),
        Version::New(key) => {
            let event = chat.event(key, EventKind::Message(message));
            answered(chat, vec![event], Opening::New)
        }
    })
}

async fn in_chat(chat: Chat, request: &Request, path: &[&str]) -> Result<Received, Refusal> {
    match (request.method.as_str(), path) {
        ("GET", ["stream"]) => reply::resume(chat).await.map(only),
        ("GET", ["messages"]) => {
            let before = request.query.split('&').find_map(|pair| pair.strip_prefix("before="));
            let before = before.map(str::parse).transpose();
            let before = before.map_err(|_| Refusal::malformed("`before` must be the number that a page gave"))?;
            Ok(only(response::json(&history::page(&chat, before).await?.to_json())))
        }
        ("GET", ["files", file]) => {
            let bytes = chat.transcripts()?.file(&chat.thread.id, checked("a file's id", file)?).await?;
            Ok(only(response::download(bytes.ok_or_else(Refusal::not_found)?)))
        }
        ("POST", ["cancel"]) => {
            Ok(Received { events: vec![chat.fresh_event(EventKind::Stop)], response: response::no_content() })
        }
        ("POST", ["actions"]) => {
            let click = chat.fresh_event(EventKind::Action(decode::action(&request.body)?));
            Ok(answered(chat, vec![click], Opening::New))
        }
        _ => Err(Refusal::not_found()),
    }
}

async fn session(web: &Web, visitors: Option<&Visitors>, author: &Author) -> Result<Response, Refusal> {
    let cx = web.cx()?;
    Ok(response::json(&json!({
        "agent": cx.user_name(),
        "user": { "id": author.id, "name": author.name },
        "token": visitors.map(|visitors| visitors.token(&author.id)).transpose()?,
        "notice": web.notice,
        "conversations": conversations::list(cx, &author.id).await?,
        "limits": { "files": upload::MAX_FILES, "fileBytes": upload::MAX_FILE_BYTES, "textBytes": decode::MAX_TEXT_BYTES },
    })))
}

async fn list(web: &Web, visitors: Option<&Visitors>, author: &Author, request: &Request) -> Result<Response, Refusal> {
    #[derive(Deserialize)]
    struct Listed {
        id: String,
        title: String,
    }

    let Listed { id, title } = decode::json(&request.body, "{id, title}")?;
    let (cx, id) = (web.cx()?, checked("the conversation's id", &id)?);
    if let Some(visitors) = visitors
        && conversations::list(cx, &author.id).await?.iter().all(|listed| listed.id != id)
    {
        visitors.allowance.spend(cx, request, &author.id, 1, 0).await?;
    }
    let listed = conversations::touch(cx, &author.id, id, &title).await?;
    Ok(response::json(&json!({ "conversations": listed })))
}
