//! Calls that wait for a decision, and how earlier ones ended.

use std::sync::Arc;

use axum::http::Method;
use channels_core::admin::{ConversationId, Page};
use channels_core::{Author, Decision, PendingApproval};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Cx;
use super::paging::Paging;
use crate::table::{Accepted, Answer, Body, Code, Id, Json, Query, Route};

pub fn routes() -> Vec<Route> {
    vec![
        Route::new(Method::GET, "/approvals", list_approvals, "Calls that wait for a decision, by code"),
        Route::new(Method::POST, "/approvals/{code}/decision", decide, "Approve or deny. The first decision counts"),
        Route::new(Method::GET, "/approvals/{code}/decision", get_decision, "How an approval ended"),
        Route::new(Method::GET, "/decisions", list_decisions, "How approvals ended, the newest first"),
    ]
}

/// A call that waits for a decision.
#[derive(Serialize, JsonSchema)]
struct ListedApproval {
    /// Where it was asked for.
    conversation: ConversationId,
    #[serde(flatten)]
    approval: PendingApproval,
}

/// How an approval ended.
#[derive(Serialize, JsonSchema)]
struct ListedDecision {
    /// Where it was asked for.
    conversation: ConversationId,
    #[serde(flatten)]
    decision: Decision,
}

impl From<Decision> for ListedDecision {
    fn from(decision: Decision) -> Self {
        Self { conversation: (&decision.approval.address).into(), decision }
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Verdict {
    /// Whether the call may run.
    approved: bool,
    /// Who decided, for the thread and the record. They need not be an approver. `operator` by default.
    by: Option<Author>,
}

/// A decision that is stored.
#[derive(Serialize, JsonSchema)]
struct Deciding {
    /// The approval's code, to ask for its decision by.
    code: String,
}

async fn list_approvals(cx: Arc<Cx>, Query(paging): Query<Paging>) -> Answer<Page<ListedApproval>> {
    let found = cx.admin.approvals(paging.cursor.as_deref(), paging.limit() + 1).await?;
    let show = |approval: PendingApproval| ListedApproval { conversation: (&approval.address).into(), approval };
    Ok(paging.page(found, |approval| &approval.code, show))
}

async fn decide(cx: Arc<Cx>, (Id(code), Body(verdict)): (Id, Body<Verdict>)) -> Answer<Accepted<Deciding>> {
    let by = verdict.by.unwrap_or_else(|| Author::new("operator", "Operator"));
    cx.admin.decide(&code, verdict.approved, by).await?;
    Ok(Accepted(Deciding { code }))
}

async fn get_decision(cx: Arc<Cx>, Id(code): Id) -> Answer<Json<ListedDecision>> {
    let undecided = || Code::NotFound.because("no approval with this code has ended");
    Ok(Json(cx.admin.decision(&code).await?.ok_or_else(undecided)?.into()))
}

async fn list_decisions(cx: Arc<Cx>, Query(paging): Query<Paging>) -> Answer<Page<ListedDecision>> {
    let Page { items, next } = cx.admin.decisions(paging.cursor.as_deref(), paging.limit()).await?;
    Ok(Page { items: items.into_iter().map(Into::into).collect(), next })
}
