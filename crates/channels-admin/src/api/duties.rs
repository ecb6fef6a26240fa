//! Schedules, and conversations that are with staff.

use std::sync::Arc;

use axum::http::Method;
use channels_core::admin::{ConversationId, HandOverInfo, Page, ScheduleInfo};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::paging::Paging;
use super::{Cx, Receipt, accepted};
use crate::table::{Accepted, Answer, Body, Query, Route};

pub fn routes() -> Vec<Route> {
    vec![
        Route::new(Method::GET, "/schedules", list_schedules, "Schedules, with their last and next turn"),
        Route::new(Method::POST, "/schedules/run", run_schedule, "Start a schedule's turn now, besides its set times"),
        Route::new(Method::GET, "/hand-overs", list_hand_overs, "Conversations that are with staff, oldest first"),
    ]
}

/// A schedule to run.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ScheduleRun {
    /// Its agent's id.
    agent: String,
    /// Its name.
    name: String,
    /// Makes the call safe to repeat: the same key starts no second turn.
    key: String,
}

/// A conversation that is with staff.
#[derive(Serialize, JsonSchema)]
struct ListedHandOver {
    /// The conversation. Resuming it ends the hand-over.
    conversation: ConversationId,
    #[serde(flatten)]
    hand_over: HandOverInfo,
}

async fn list_schedules(cx: Arc<Cx>, (): ()) -> Answer<Page<ScheduleInfo>> {
    Ok(Page { items: cx.admin.schedules().await?, next: None })
}

async fn run_schedule(cx: Arc<Cx>, Body(run): Body<ScheduleRun>) -> Answer<Accepted<Receipt>> {
    Ok(accepted(&cx.admin.run_schedule(&run.agent, &run.name, &run.key).await?))
}

async fn list_hand_overs(cx: Arc<Cx>, Query(paging): Query<Paging>) -> Answer<Page<ListedHandOver>> {
    let Page { items, next } = cx.admin.hand_overs(paging.cursor.as_deref(), paging.limit()).await?;
    let show = |hand_over: HandOverInfo| ListedHandOver { conversation: (&hand_over.address).into(), hand_over };
    Ok(Page { items: items.into_iter().map(show).collect(), next })
}
