//! Chooses the next turn from the inbox: batching, routing and flood control. It does no I/O.

use std::time::Duration;

use channels_core::admin::Outcome;
use channels_core::{Author, Command, EventKind, Message, Timestamp, UserId};
use tokio_util::sync::CancellationToken;

use crate::Concurrency;
use crate::conversation::{Ledger, Phase};
use crate::route::{self, Route, Standing};
use crate::server::LiveChannel;
use crate::staff::hand_over;
use crate::stored::{Inbound, Input, Taken};

/// The pieces of one message come closer together than this.
const PIECE_GAP: Duration = Duration::from_millis(1200);
/// Someone who never stops typing is answered after this many windows.
const MOST_WINDOWS: u32 = 10;

pub enum Plan {
    Idle,
    Wait(Timestamp),
    /// An approval or a hand-over has run out of time.
    Expire,
    /// This order goes ahead of all that waits.
    Erase(Box<Inbound>),
    /// The turn is recorded in the ledger, and this stops it.
    Take(CancellationToken),
}

pub fn plan(ledger: &mut Ledger, channel: &LiveChannel, now: Timestamp) -> Plan {
    let expiries =
        ledger.saved.waiting.iter().map(|waiting| if waiting.unseen { now } else { waiting.approval.expires });
    let expiry = expiries.chain(hand_over::expiry(ledger)).min();
    let wait = |until: Option<Timestamp>| [until, expiry].into_iter().flatten().min().map_or(Plan::Idle, Plan::Wait);
    if ledger.phase != Phase::Working {
        return wait(ledger.inbox.front().map(|_| now));
    }
    if ledger.saved.taken.is_none() {
        if let Some(order) = ledger.next_erasure() {
            return Plan::Erase(Box::new(order.clone()));
        }
        if expiry.is_some_and(|expiry| expiry <= now) {
            return Plan::Expire;
        }
        let mut limited = Vec::new();
        let chosen = choose(ledger, channel, now, &mut limited);
        limited.into_iter().for_each(|number| ledger.hold_back(number));
        match chosen {
            Ok(taken) => ledger.saved.taken = Some(taken),
            Err(until) => return wait(until),
        }
    }
    let cancel = CancellationToken::new();
    if ledger.saved.taken.as_ref().is_some_and(|taken| taken.cancelled) {
        cancel.cancel();
    }
    ledger.active = Some(cancel.clone());
    Plan::Take(cancel)
}

/// The last event of a batch, and whether the batch goes to `on_mention`.
type Batch = (u64, bool);
/// A turn's events, with their route and batch if they are messages.
type Draft<'a> = (Vec<&'a Inbound>, Option<Route>, Option<Batch>);

/// The next turn, or when to look again. A sender who is over their rate waits, and the others go first.
/// `limited` gets the first event of each such sender.
fn choose(
    ledger: &mut Ledger,
    channel: &LiveChannel,
    now: Timestamp,
    limited: &mut Vec<u64>,
) -> Result<Taken, Option<Timestamp>> {
    let (mut events, mut due) = (Vec::from_iter(&ledger.inbox), None);
    let sooner = |a: Option<Timestamp>, b: Option<Timestamp>| a.into_iter().chain(b).min();
    let (turn, route, batch, runs) = loop {
        let first = *events.first().ok_or(due)?;
        let (turn, route, batch) = first_turn(ledger, channel, &events, now).map_err(|at| sooner(due, Some(at)))?;
        let runs = match route {
            Some(route) => route.slot(&channel.agent.handlers).is_some(),
            None => matches!(first.input, Input::Event(EventKind::Command(_))),
        };
        match if runs { channel.admit_turn(first, now) } else { Ok(()) } {
            Ok(()) => break (turn, route, batch, runs),
            Err(until) => due = sooner(due, until),
        }
        limited.push(first.number);
        events.retain(|event| event.author.id != first.author.id);
    };

    let saved = &mut ledger.saved;
    let mut numbers: Vec<_> = turn.iter().map(|event| event.number).collect();
    numbers.sort_unstable();
    if route.is_some() {
        saved.bot_turns = if turn[0].author.is_bot { saved.bot_turns + u32::from(runs) } else { 0 };
        let next = events.iter().find(|event| numbers.binary_search(&event.number).is_err());
        saved.batch = batch.filter(|(last, _)| next.is_some_and(|next| next.number <= *last));
    }
    // Here rather than when the run begins, so that a handler which leaves the thread has the last word.
    if saved.standing == Standing::Muted && route == Some(Route::Mention) {
        saved.standing = Standing::Outside;
    }
    saved.stopped.retain(|_, at| ledger.inbox.front().is_some_and(|oldest| oldest.number < *at));
    Ok(Taken { events: numbers, route, memory_after: saved.last_memory, cancelled: false })
}

/// The turn that the first of `events` belongs to, or when it will be complete.
fn first_turn<'a>(
    ledger: &Ledger,
    channel: &LiveChannel,
    events: &[&'a Inbound],
    now: Timestamp,
) -> Result<Draft<'a>, Timestamp> {
    if events[0].message().is_none() {
        return Ok((vec![events[0]], None, None));
    }
    let batch = batch_of(ledger, channel, events, now)?;
    let (last, is_mention) = batch.unwrap_or_default();
    let mut turn = whole_message(events, now)?;
    let route = route_of(ledger, channel, &turn, is_mention);
    for (at, next) in events.iter().enumerate().skip(1).take_while(|(_, next)| next.number <= last) {
        if group_of(next).is_some() && turn.iter().any(|piece| piece.number == next.number) {
            continue;
        }
        if next.author.id != events[0].author.id || next.message().is_none() {
            break;
        }
        let more = whole_message(&events[at..], now)?;
        if route_of(ledger, channel, &more, is_mention) != route {
            break;
        }
        turn.extend(more);
    }
    Ok((turn, Some(route), batch))
}

/// The batch that the first of `events`, a message, belongs to.
fn batch_of(
    ledger: &Ledger,
    channel: &LiveChannel,
    events: &[&Inbound],
    now: Timestamp,
) -> Result<Option<Batch>, Timestamp> {
    let settings = &channel.agent.settings;
    if settings.concurrency == Concurrency::Join || channel.is_tailed() {
        return Ok(None);
    }
    if let Some(batch) = ledger.saved.batch.filter(|(last, _)| events[0].number <= *last) {
        return Ok(Some(batch));
    }
    let messages = &events[..events.iter().take_while(|event| event.message().is_some()).count()];
    let (oldest, newest, window) = (messages[0], messages[messages.len() - 1], settings.concurrency_window);
    let ready = match settings.concurrency {
        Concurrency::Burst => oldest.at + window,
        Concurrency::Debounce => (newest.at + window).min(oldest.at + window.saturating_mul(MOST_WINDOWS)),
        _ => now,
    };
    wait_for(ready, now)?;
    let is_mention = messages.chunks(1).any(|message| route_of(ledger, channel, message, false) == Route::Mention);
    Ok(Some((newest.number, is_mention)))
}

fn wait_for(ready: Timestamp, now: Timestamp) -> Result<(), Timestamp> {
    if ready > now { Err(ready) } else { Ok(()) }
}

fn group_of(event: &Inbound) -> Option<(&UserId, &str)> {
    Some((&event.author.id, event.message()?.group.as_deref()?))
}

/// The first event with the other pieces of its message, wherever they are, once no more are expected.
fn whole_message<'a>(events: &[&'a Inbound], now: Timestamp) -> Result<Vec<&'a Inbound>, Timestamp> {
    let Some(group) = group_of(events[0]) else { return Ok(vec![events[0]]) };
    let pieces: Vec<_> = events.iter().copied().filter(|event| group_of(event) == Some(group)).collect();
    wait_for(pieces[pieces.len() - 1].at + PIECE_GAP, now).map(|()| pieces)
}

/// Where one message, perhaps in pieces, goes now. A batch that holds a mention goes to that handler whole.
pub fn route_of(ledger: &Ledger, channel: &LiveChannel, pieces: &[&Inbound], batch_is_mention: bool) -> Route {
    let (Some(first), saved) = (pieces.first(), &ledger.saved) else { return Route::Ignore };
    let messages = || pieces.iter().filter_map(|piece| piece.message());
    let mut facts = Message::default();
    facts.is_mention = messages().any(|message| message.is_mention);
    facts.addresses_others = messages().any(|message| message.addresses_others);
    facts.starts_thread = messages().any(|message| message.starts_thread);
    let route = match channel.rules().route(&facts, &first.thread, saved.standing) {
        Route::Subscribed | Route::Other | Route::Ignore if batch_is_mention => Route::Mention,
        route => route,
    };
    let keeps_quiet = reason_for_quiet(ledger, channel, &first.author, first.number).is_some();
    if route != Route::Ignore && keeps_quiet { Route::Context } else { route }
}

/// Why a message is not answered even if it is for the agent.
pub fn reason_for_quiet(ledger: &Ledger, channel: &LiveChannel, author: &Author, number: u64) -> Option<Outcome> {
    let saved = &ledger.saved;
    match () {
        () if saved.paused.is_some() => Some(Outcome::Paused),
        () if saved.stopped.get(&author.id).is_some_and(|at| number < *at) => Some(Outcome::Stopped),
        () => (author.is_bot && saved.bot_turns >= channel.settings.max_bot_turns).then_some(Outcome::FromBot),
    }
}

/// Whether the event came after the start of this turn, and is no part of it.
fn follows(taken: &Taken, event: &Inbound) -> bool {
    taken.events.first() < Some(&event.number) && !taken.events.contains(&event.number)
}

/// The sender's next message, if it may join their run now.
pub fn follow_up(ledger: &Ledger, channel: &LiveChannel, now: Timestamp) -> Option<(Vec<Inbound>, Route)> {
    let (taken, sender) = (ledger.saved.taken.as_ref()?, &ledger.saved.run.as_ref()?.sender);
    if channel.agent.settings.concurrency != Concurrency::Join || channel.is_tailed() || taken.route.is_none() {
        return None;
    }
    let events: Vec<_> = ledger.inbox.iter().filter(|event| follows(taken, event)).collect();
    let first = events.first()?;
    if first.author.id != sender.id || sender.is_bot || route::is_bare_stop(first.message()?) {
        return None;
    }
    let pieces = whole_message(&events, now).ok()?;
    let route = route_of(ledger, channel, &pieces, false);
    route.slot(&channel.agent.handlers).map(|_| (pieces.into_iter().cloned().collect(), route))
}

/// The oldest event that must not wait for the running turn.
pub fn next_urgent(ledger: &Ledger, channel: &LiveChannel) -> Option<Inbound> {
    let running = ledger.saved.taken.as_ref().filter(|taken| taken.route.is_some() || ledger.saved.run.is_some());
    let interrupts = |event: &Inbound| !event.author.is_bot && running.is_some_and(|taken| follows(taken, event));
    ledger.inbox.iter().find_map(|event| match &event.input {
        Input::Pause | Input::Event(EventKind::Stop) => Some(event.clone()),
        Input::Event(EventKind::Command(command)) if command.name == "stop" => Some(event.clone()),
        Input::Event(EventKind::Message(message)) if route::is_bare_stop(message) && interrupts(event) => {
            let is_for_us = route_of(ledger, channel, &[event], false).slot(&channel.agent.handlers).is_some();
            let command = Command { name: "stop".to_owned(), text: String::new(), message: Some(message.id.clone()) };
            (is_for_us && !channel.agent.handlers.command.is_disabled())
                .then(|| Inbound { input: Input::Event(EventKind::Command(command)), ..event.clone() })
        }
        _ => None,
    })
}
