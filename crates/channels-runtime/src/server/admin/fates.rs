//! What became of events: their traces, what their conversations know of those still open, and the dropped ones.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};

use channels_core::admin::{AdminError, AdminResult, Fate, FateQuery, Outcome, Page};
use channels_core::agent::Usage;
use channels_core::state::{ConversationKey, Trace, TraceFilter, Traces};
use futures_util::{StreamExt, TryStreamExt, stream};

use super::{AT_ONCE, conversations, page, page_size, position};
use crate::conversation::person;
use crate::observe::time_of;
use crate::server::Shared;
use crate::stored::{Saved, Story, conversation_id, decode};

type Found = (ConversationKey, Trace);

fn story(trace: &Trace) -> Story {
    decode(&trace.payload).unwrap_or_else(|error| Story {
        at: time_of(trace.rank),
        detail: Some(format!("this cannot be shown: {error}")),
        ..Story::default()
    })
}

/// Whether the conversation's state may know better.
fn is_unsure(trace: &Trace) -> bool {
    let outcome = story(trace).outcome();
    outcome.is_open() || (trace.number == 0 && outcome == Outcome::NotAddressed)
}

fn fate(key: &ConversationKey, trace: &Trace, saved: Option<&Saved>) -> Fate {
    let open = saved.and_then(|saved| saved.stories.get(&trace.number)).filter(|story| !story.is_closed);
    let story = open.cloned().unwrap_or_else(|| story(trace));
    // The store only says that it does not follow a thread. If nothing has happened there since, its state says why.
    let was_muted =
        |saved: &Saved| saved.is_muted() && saved.latest.as_ref().is_some_and(|latest| latest.at <= story.at);
    let outcome = match story.outcome() {
        Outcome::NotAddressed if trace.number == 0 && saved.is_some_and(was_muted) => Outcome::Muted,
        outcome => outcome,
    };
    let number = Some(trace.number).filter(|number| *number > 0);
    let user = trace.person.as_ref().and_then(|named| named.strip_prefix(&person(key, &Default::default())));
    Fate {
        conversation: conversation_id(key),
        number,
        kind: story.kind,
        message: trace.message.clone().map(Into::into),
        user: user.map(Into::into),
        outcome,
        joined: story.joined,
        received: story.at,
        stored: number.map(|_| trace.stored),
        started: story.time(story.started),
        first_text: story.time(story.first_text),
        ended: story.time(story.ended),
        sent: story.time(story.sent),
        tokens: Usage { input: story.tokens.0, output: story.tokens.1 },
        model_calls: story.model_calls,
        tool_calls: story.tool_calls,
        send_attempts: story.send_attempts,
        crashes: story.crashes,
        was_limited: story.was_limited,
        user_name: Some(story.name).filter(|name| !name.is_empty()),
        detail: story.parked.or(story.detail),
    }
}

pub async fn fates(shared: &Shared, found: &[Found]) -> AdminResult<Vec<Fate>> {
    let unsure: BTreeSet<_> = found.iter().filter(|(_, trace)| is_unsure(trace)).map(|(key, _)| key.clone()).collect();
    let states = stream::iter(unsure)
        .map(|key| async move { conversations::saved(shared, &key).await.map(|saved| (key, saved)) });
    let states: HashMap<_, _> = states.buffered(AT_ONCE).try_collect().await?;
    let mut fates: Vec<_> = found.iter().map(|(key, trace)| fate(key, trace, states.get(key))).collect();
    // Only the first of a sender's messages is noted as held back, and the later ones wait behind it.
    let sender = |fate: &Fate| (fate.conversation.clone(), fate.user.clone());
    let limited: Vec<_> = fates.iter().filter(|fate| fate.outcome == Outcome::RateLimited).map(sender).collect();
    for fate in fates.iter_mut().filter(|fate| fate.outcome == Outcome::Queued && limited.contains(&sender(fate))) {
        fate.outcome = Outcome::RateLimited;
    }
    Ok(fates)
}

pub async fn list(shared: &Shared, query: FateQuery) -> AdminResult<Page<Fate>> {
    let (channels, limit) = (shared.chosen(&query.agent, &query.channel)?, page_size(query.limit));
    // A rank, and for one thread the number that its stored events go on from.
    let (rank, number) = query.cursor.as_deref().map(|cursor| cursor.split_once('.').unwrap_or((cursor, ""))).unzip();
    let (rank, number) = (position(rank)?, position(number)?);
    let invalid = |why: &str| Err(AdminError::Invalid(why.to_owned()));
    let is_thread = query.thread.is_some();
    let filter = match (&query.message, query.unanswered) {
        _ if is_thread && (query.agent.is_none() || query.channel.is_none()) => {
            return invalid("`thread` needs `agent` and `channel`");
        }
        (None, false) => TraceFilter::All,
        (None, true) if !is_thread => TraceFilter::Flagged,
        (Some(id), false) if !is_thread => TraceFilter::Message(id.clone()),
        _ => return invalid("give only one of `thread`, `message` and `unanswered`"),
    };
    let search = |channel: String| match query.thread.clone() {
        Some(thread) => {
            (Traces::Conversation(ConversationKey { channel, install: query.install.clone(), thread }), number)
        }
        None => (Traces::Channel(channel, filter.clone()), rank),
    };
    let searches: Vec<_> = channels.iter().map(|channel| search(channel.id.clone())).collect();
    let lists = stream::iter(searches).map(|(which, before)| shared.state.traces(which, before, limit + 1));
    let mut found = lists.buffered(AT_ONCE).try_concat().await?;
    if is_thread {
        // Instances' clocks differ a little, and the merge must keep the thread's own order.
        let mut least = rank;
        for (_, trace) in &mut found {
            least = least.min(trace.rank);
            trace.rank = least;
        }
    }
    let is_wanted = |key: &ConversationKey, trace: &Trace| {
        let is_here =
            query.thread.as_ref().is_none_or(|thread| (thread, &query.install) == (&key.thread, &key.install));
        trace.rank < rank && is_here && (query.message.is_none() || query.message == trace.message)
    };
    found.extend(channels.iter().flat_map(|channel| channel.meter.dropped.find(is_wanted)));
    found.sort_by_key(|(_, trace)| Reverse(trace.rank));
    let number = found.iter().take(limit).map(|(_, trace)| trace.number).rfind(|number| *number > 0).unwrap_or(number);
    let Page { items, next } = page(found, limit, |(_, trace)| format!("{}.{number}", trace.rank));
    Ok(Page { items: fates(shared, &items).await?, next })
}
