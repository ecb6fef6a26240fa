//! Reading conversations, and taking one over. An id is in the query, since a thread's may hold `/` or be `..`.

use std::sync::Arc;

use axum::http::Method;
use channels_core::admin::{
    ConversationDetail, ConversationId, ConversationQuery, ConversationSummary, Fate, FateQuery, Live, Page, Transcript,
};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Cx, Receipt, accepted, paging};
use crate::table::{Accepted, Answer, Events, Json, Query, Route};

pub fn routes() -> Vec<Route> {
    vec![
        Route::new(Method::GET, "/conversations", list_conversations, "Conversations, the most recently active first"),
        Route::new(Method::GET, "/conversation", get_conversation, "How a conversation stands"),
        Route::new(Method::GET, "/conversation/transcript", get_transcript, "Its messages and tool calls"),
        Route::new(Method::GET, "/conversation/events", follow, "Its new lines and changes, as they happen"),
        Route::new(Method::POST, "/conversation/pause", pause, "Take it over: the agent stops, and keeps quiet"),
        Route::new(Method::POST, "/conversation/resume", resume, "Hand it back to the agent"),
        Route::new(Method::GET, "/messages", list_messages, "Each message's path, or why it was not answered"),
    ]
}

type Which = Query<ConversationId>;

#[derive(Deserialize, JsonSchema)]
struct Before {
    /// The `earlier` of the page before. The newest lines by default.
    before: Option<u64>,
    /// How many at most: 50 by default, and up to 200.
    limit: Option<usize>,
}

#[derive(Deserialize, JsonSchema)]
struct After {
    /// The number of the last line that the caller has.
    #[serde(default)]
    after: u64,
}

async fn list_conversations(cx: Arc<Cx>, Query(query): Query<ConversationQuery>) -> Answer<Page<ConversationSummary>> {
    Ok(cx.admin.conversations(query).await?)
}

async fn get_conversation(cx: Arc<Cx>, Query(id): Which) -> Answer<Json<ConversationDetail>> {
    Ok(Json(cx.admin.conversation(&id).await?))
}

async fn get_transcript(cx: Arc<Cx>, (Query(id), Query(span)): (Which, Query<Before>)) -> Answer<Json<Transcript>> {
    Ok(Json(cx.admin.transcript(&id, span.before, paging::limit(span.limit)).await?))
}

async fn follow(cx: Arc<Cx>, (Query(id), Query(After { after })): (Which, Query<After>)) -> Answer<Events<Live>> {
    Ok(Events(cx.admin.follow(&id, after)?))
}

async fn pause(cx: Arc<Cx>, Query(id): Which) -> Answer<Accepted<Receipt>> {
    let at = cx.admin.address(&id).await?;
    cx.admin.pause(&at).await?;
    Ok(accepted(&at))
}

async fn resume(cx: Arc<Cx>, Query(id): Which) -> Answer<Accepted<Receipt>> {
    let at = cx.admin.address(&id).await?;
    cx.admin.resume(&at).await?;
    Ok(accepted(&at))
}

async fn list_messages(cx: Arc<Cx>, Query(query): Query<FateQuery>) -> Answer<Page<Fate>> {
    Ok(cx.admin.fates(query).await?)
}
