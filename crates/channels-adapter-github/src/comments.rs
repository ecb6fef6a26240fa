//! Paging through a thread's comments.
//!
//! Pages are read from the last to the first. A deletion moves comments to earlier pages, so none is missed.

use channels_adapter_kit::http::without_effect;
use channels_core::ThreadRef;
use channels_core::adapter::{Failure, PlatformResult};
use channels_core::http::Method;
use serde::Deserialize;
use serde_json::json;

use crate::GitHub;
use crate::api::Api;
use crate::decode::Item;
use crate::limits::PAGE;
use crate::target::{NODE, UNDER, UNDER_NODE};

/// A list of comments, and how far it has been read.
pub(crate) struct Pages<'a> {
    api: &'a Api,
    thread: &'a ThreadRef,
    next: Next,
    /// The id of the oldest comment that has been given out.
    oldest: u64,
    /// How many comments are not given out yet.
    pub unread: usize,
}

enum Next {
    Rest { path: String, page: Option<usize> },
    Graph { node: String, before: Option<String>, seen: usize },
    End,
}

#[derive(Deserialize)]
struct Node {
    comments: Connection,
}

#[derive(Deserialize)]
struct Connection {
    total: usize,
    page: PageInfo,
    nodes: Vec<Option<Item>>,
}

#[derive(Deserialize)]
struct PageInfo {
    has_earlier: bool,
    start: Option<String>,
}

impl<'a> Pages<'a> {
    /// The comments of an issue or, with `pulls`, all that are on a pull request's diff.
    pub fn rest(api: &'a Api, thread: &'a ThreadRef, (of, number): (&str, u64), since: Option<&str>) -> Self {
        let mut path = format!("/{of}/{number}/comments?per_page={PAGE}");
        path.extend((of == "pulls").then_some("&sort=created&direction=asc"));
        path.extend(since.into_iter().flat_map(|since| ["&since=", since]));
        Self { api, thread, next: Next::Rest { path, page: None }, oldest: u64::MAX, unread: 0 }
    }

    /// The top-level comments of a discussion, or the replies to one of them.
    pub fn graph(api: &'a Api, thread: &'a ThreadRef, node: &str) -> Self {
        let next = Next::Graph { node: node.to_owned(), before: None, seen: 0 };
        Self { api, thread, next, oldest: u64::MAX, unread: 0 }
    }

    /// The page before the last one that was read, newest first.
    pub async fn earlier(&mut self) -> PlatformResult<Option<Vec<Item>>> {
        let mut items = match std::mem::replace(&mut self.next, Next::End) {
            Next::Rest { path, page } => self.read_rest(path, page).await,
            Next::Graph { node, before, seen } => self.read_graph(node, before, seen).await,
            Next::End => return Ok(None),
        }
        .map_err(without_effect)?;
        items.retain(|item| item.id.is_some_and(|id| id < self.oldest));
        self.oldest = items.first().and_then(|item| item.id).unwrap_or(self.oldest);
        items.reverse();
        Ok(Some(items))
    }

    async fn read_rest(&mut self, path: String, known: Option<usize>) -> PlatformResult<Vec<Item>> {
        let (api, thread) = (self.api, self.thread);
        let get = async |page| api.repo(thread, Method::GET, &format!("{path}&page={page}"), None).await;
        let mut page = known.unwrap_or(1);
        let mut answer = get(page).await?;
        if let Some(last) = answer.last_page().filter(|last| known.is_none() && *last > 1) {
            (page, answer) = (last, get(last).await?);
        }
        self.unread = (page - 1).saturating_mul(PAGE);
        if page > 1 {
            self.next = Next::Rest { path, page: Some(page - 1) };
        }
        answer.json()
    }

    async fn read_graph(&mut self, node: String, before: Option<String>, seen: usize) -> PlatformResult<Vec<Item>> {
        let read = self.api.graph::<Node>(self.thread, "Comments", json!({ "id": node, "before": before })).await?;
        let Connection { total, page, nodes } = read.comments;
        let seen = seen + nodes.len();
        self.unread = total.saturating_sub(seen);
        if page.has_earlier && page.start.is_some() && page.start != before {
            self.next = Next::Graph { node, before: page.start, seen };
        }
        Ok(nodes.into_iter().flatten().collect())
    }
}

/// A discussion's node id.
pub(crate) fn discussion(thread: &ThreadRef) -> PlatformResult<&str> {
    thread.route(NODE).ok_or_else(|| Failure::Rejected.because("the thread does not say which discussion it is"))
}

impl GitHub {
    /// The node id of the top-level comment that replies go under, if there is one and it still exists.
    /// The webhook of a reply names it only by its number.
    pub(crate) async fn under(&self, thread: &ThreadRef) -> PlatformResult<Option<String>> {
        let Some(id) = thread.route(UNDER).and_then(|id| id.parse().ok()) else { return Ok(None) };
        if let Some(node) = thread.route(UNDER_NODE).map(str::to_owned).or_else(|| self.nodes.get(&id)) {
            return Ok(Some(node));
        }
        let live = self.live.get()?;
        let mut pages = Pages::graph(&live.api, thread, discussion(thread)?);
        while let Some(comments) = pages.earlier().await? {
            if let Some(comment) = comments.iter().find(|comment| comment.id == Some(id)) {
                self.nodes.insert(id, comment.node().to_owned());
                return Ok(Some(comment.node().to_owned()));
            }
        }
        Ok(None)
    }
}
