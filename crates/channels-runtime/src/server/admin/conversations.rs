//! Conversations as an operator sees them. Nothing here needs a lease, or costs their holders anything.

use std::cmp::Reverse;
use std::sync::Arc;
use std::time::Duration;

use channels_core::admin::{
    Activity, AdminError, AdminResult, ConversationDetail, ConversationQuery, ConversationSummary, FileInfo,
    LARGEST_PAGE, Line, Live, Outcome, Page, Queued, Speech, Transcript,
};
use channels_core::state::{ConversationKey, Entry, Log, Span, Traces};
use channels_core::{BoxStream, ThreadRef};
use futures_util::{StreamExt, TryStreamExt, stream};

use super::{AT_ONCE, page, page_size, position};
use crate::observe::time_of;
use crate::run::unprefixed;
use crate::server::Shared;
use crate::stored::{Inbound, Input, Remembered, Said, Saved, conversation_id, cut, decode, space};

const EXCERPT: usize = 200;
/// How many waiting events are shown.
const QUEUED: usize = 50;
const POLL: Duration = Duration::from_millis(500);

pub fn unknown() -> AdminError {
    AdminError::NotFound("there is no such conversation".to_owned())
}

/// The committed state, with the stories of a holder on this instance, which is ahead of its commits.
pub async fn saved(shared: &Shared, key: &ConversationKey) -> AdminResult<Saved> {
    let state = shared.state.state(key).await?;
    // One that this version cannot read must not spoil a list.
    let mut saved: Saved = state.and_then(|state| decode(&state).ok()).unwrap_or_default();
    if let Some(conversation) = shared.workers.get(key) {
        saved.stories.append(&mut conversation.read(|ledger| ledger.saved.stories.clone()));
    }
    Ok(saved)
}

pub fn event(entry: &Entry) -> Option<Inbound> {
    Some(Inbound { number: entry.number, ..decode(&entry.payload).ok()? })
}

async fn inbox(shared: &Shared, key: &ConversationKey, span: Span) -> AdminResult<Vec<Inbound>> {
    let entries = shared.state.read(key, Log::Inbox, span).await?;
    Ok(entries.iter().filter_map(event).filter(|event| !matches!(event.input, Input::Erase(_))).collect())
}

pub fn queued(event: &Inbound) -> Queued {
    let author = event.user().map(|_| event.author.clone());
    Queued { number: event.number, at: event.at, kind: event.kind(), author, text: event.texts().join("\n\n") }
}

pub fn line(entry: &Entry) -> Line {
    let unreadable = |error| Remembered::remark(format!("[This cannot be shown: {error}.]"));
    let Remembered { said, mut text, files, at, is_post, .. } = decode(&entry.payload).unwrap_or_else(unreadable);
    let from = match said {
        Said::User { author: Some(author), id, .. } => {
            text = unprefixed(&author, text);
            Speech::Person { author, message: id }
        }
        Said::User { .. } | Said::Erased => Speech::Remark,
        Said::Assistant { .. } if is_post => Speech::Post,
        Said::Assistant { calls, .. } => Speech::Agent { calls },
        Said::Tool { call, name, is_error } => Speech::Tool { call, name, is_error },
    };
    let files = files.into_iter().map(|file| FileInfo { name: file.name, mime_type: file.mime_type }).collect();
    Line { number: entry.number, at, from, text, files }
}

fn activity(saved: &Saved, has_events: bool) -> Activity {
    let has = |outcome| saved.stories.values().any(|story| story.outcome() == outcome);
    match () {
        () if has(Outcome::Running) => Activity::Running,
        () if has(Outcome::Sending) => Activity::Sending,
        () if has_events => Activity::Queued,
        () if !(saved.waiting.is_empty() && saved.suspended.is_empty()) => Activity::Waiting,
        () => Activity::Idle,
    }
}

/// `None` if the store holds nothing of it.
async fn summarise(
    shared: &Shared,
    key: &ConversationKey,
    saved: &Saved,
    newest: Option<&Inbound>,
) -> AdminResult<Option<ConversationSummary>> {
    let latest = saved.latest.as_ref();
    let active = match newest.map(|event| event.at).max(latest.map(|latest| latest.at)) {
        Some(at) => at,
        None => match shared.state.traces(Traces::Conversation(key.clone()), u64::MAX, 1).await?.pop() {
            Some((_, trace)) => time_of(trace.rank),
            None => return Ok(None),
        },
    };
    let mut text = newest.and_then(|event| event.texts().pop());
    if text.is_none() && saved.last_memory > 0 {
        let last = shared.state.read(key, Log::Memory, Span::Before { number: u64::MAX, limit: 3 }).await?;
        let is_said = |line: &Line| !line.text.is_empty() && !matches!(line.from, Speech::Tool { .. } | Speech::Remark);
        text = last.iter().rev().map(line).find(is_said).map(|line| line.text);
    }
    Ok(Some(ConversationSummary {
        id: conversation_id(key),
        kind: latest.map(|latest| latest.thread.kind).or(newest.map(|event| event.thread.kind)),
        active,
        author: newest.and_then(Inbound::writer).or(latest.and_then(|latest| latest.author.as_ref())).cloned(),
        excerpt: text.map(|text| cut(&text, EXCERPT)),
        activity: activity(saved, newest.is_some()),
        paused: saved.paused.is_some(),
        muted: saved.is_muted(),
        last_line: saved.last_memory,
    }))
}

async fn summary(shared: &Shared, key: ConversationKey) -> AdminResult<Option<ConversationSummary>> {
    let newest = inbox(shared, &key, Span::Before { number: u64::MAX, limit: 1 }).await?.pop();
    summarise(shared, &key, &saved(shared, &key).await?, newest.as_ref()).await
}

/// The conversations of one page, each with the cursor that follows it.
async fn find(shared: &Shared, query: &ConversationQuery, limit: usize) -> AdminResult<Vec<(String, ConversationKey)>> {
    let channels: Vec<_> =
        shared.chosen(&query.agent, &query.channel)?.iter().map(|channel| channel.id.clone()).collect();
    let cursor = query.cursor.as_deref();
    if let Some(thread) = &query.thread {
        let key = |channel| {
            (String::new(), ConversationKey { channel, install: query.install.clone(), thread: thread.clone() })
        };
        return Ok(channels.into_iter().map(key).collect());
    }
    if query.paused {
        let mut found = Vec::new();
        for channel in channels {
            let prefix = format!("{channel}/");
            let records = shared.state.list(space::PAUSED, cursor.max(Some(&prefix)), limit).await?;
            for (name, record) in records.into_iter().take_while(|(name, _)| name.starts_with(&prefix)) {
                found.push((name, shared.key_of(&decode(&record.value)?)?));
            }
        }
        found.sort();
        return Ok(found);
    }
    let before = position(cursor)?;
    let lists = stream::iter(channels).map(|channel| async move { shared.state.active(&channel, before, limit).await });
    let mut found = lists.buffered(AT_ONCE).try_concat().await?;
    found.sort_by_key(|(_, rank)| Reverse(*rank));
    Ok(found.into_iter().map(|(key, rank)| (rank.to_string(), key)).collect())
}

pub async fn list(shared: &Shared, query: ConversationQuery) -> AdminResult<Page<ConversationSummary>> {
    let limit = page_size(query.limit);
    let found = find(shared, &query, limit + 1).await?;
    // A thread id is looked for in every channel, and is in few.
    let limit = if query.thread.is_some() { found.len() } else { limit };
    let Page { items, next } = page(found, limit, |(cursor, _)| cursor.clone());
    let summaries = stream::iter(items).map(|(_, key)| summary(shared, key)).buffered(AT_ONCE);
    let summaries: Vec<_> = summaries.try_collect().await?;
    Ok(Page { items: summaries.into_iter().flatten().filter(|found| found.paused || !query.paused).collect(), next })
}

pub async fn detail(shared: &Shared, key: &ConversationKey) -> AdminResult<Option<ConversationDetail>> {
    let mut events = inbox(shared, key, Span::After { number: 0, limit: QUEUED }).await?;
    let saved = saved(shared, key).await?;
    let Some(summary) = summarise(shared, key, &saved, events.last()).await? else { return Ok(None) };
    let running = saved.taken.as_ref().filter(|_| saved.run.is_some());
    events.retain(|event| {
        let is_done = saved.handling.get(&event.number).is_some_and(|handling| handling.done);
        !is_done && running.is_none_or(|taken| !taken.events.contains(&event.number))
    });
    let (thread_id, resource_id) = saved.identity.map(|known| (known.thread_id, known.resource_id)).unzip();
    let approvals = saved.waiting.into_iter().map(|waiting| waiting.approval).collect();
    Ok(Some(ConversationDetail {
        summary,
        thread_id,
        resource_id,
        approvals,
        queued: events.iter().map(queued).collect(),
    }))
}

/// How to reach it, as its latest event told.
pub async fn thread(shared: &Shared, key: &ConversationKey) -> AdminResult<ThreadRef> {
    // An event leaves the inbox as the state takes its thread, so in this order one of the two is seen.
    let waiting = inbox(shared, key, Span::After { number: 0, limit: 2 }).await?.pop().map(|event| event.thread);
    let known = saved(shared, key).await?.latest.map(|latest| latest.thread);
    known
        .or(waiting)
        .ok_or_else(|| AdminError::NotFound("the agent has never taken part in such a conversation".to_owned()))
}

pub async fn transcript(
    shared: &Shared,
    key: &ConversationKey,
    before: Option<u64>,
    limit: usize,
) -> AdminResult<Transcript> {
    let span = Span::Before { number: before.unwrap_or(u64::MAX), limit: limit + 1 };
    let entries = shared.state.read(key, Log::Memory, span).await?;
    let (earlier, shown) = entries.split_at(entries.len().saturating_sub(limit));
    let earlier = earlier.first().and(shown.first()).map(|first| first.number);
    Ok(Transcript { lines: shown.iter().map(line).collect(), earlier })
}

/// It polls, since announcing every commit would cost every turn, watched or not.
pub fn follow(shared: Arc<Shared>, key: ConversationKey, mut after: u64) -> BoxStream<'static, Live> {
    let stopped = shared.stopped.clone();
    let news = async_stream::stream! {
        let mut known = None;
        loop {
            if let Ok(now) = detail(&shared, &key).await {
                let last_line = now.as_ref().map_or(0, |now| now.summary.last_line);
                if last_line < after || (now.is_none() && known.is_some()) {
                    (after, known) = (0, None);
                    yield Live::Cleared;
                }
                while after < last_line {
                    let span = Span::After { number: after, limit: LARGEST_PAGE };
                    let Ok(entries) = shared.state.read(&key, Log::Memory, span).await else { break };
                    after = entries.last().map_or(last_line, |entry| entry.number);
                    for entry in &entries {
                        yield Live::Line(line(entry));
                    }
                }
                if let Some(now) = now.filter(|now| known.as_ref() != Some(now)) {
                    known = Some(now.clone());
                    yield Live::State(Box::new(now));
                }
            }
            tokio::time::sleep(POLL).await;
        }
    };
    news.take_until(stopped.cancelled_owned()).boxed()
}
