//! Reading a transcript backwards, in whole turns.

use std::collections::HashSet;

use channels_core::adapter::Refusal;
use channels_core::adapter::transcript::{Item, Line};
use serde_json::{Value, json};

use crate::chat::Chat;
use crate::messages::{Messages, UiMessage};

/// Enough to see that a new message's turn has not begun.
pub(crate) const RECENT_LINES: usize = 8;

const PAGE_LINES: usize = 128;

/// How far any one request reads.
const MAX_LINES: usize = 8192;

/// A run of lines that starts between turns.
pub(crate) struct Window {
    pub lines: Vec<Line>,
    /// The number of the last line, from which to tail.
    pub end: u64,
}

/// Reads back from `before`, `limit` lines at first and then more, until the whole turns read are `enough`.
pub(crate) async fn read(
    chat: &Chat,
    before: Option<u64>,
    mut limit: usize,
    enough: impl Fn(&[Line]) -> bool,
) -> Result<Window, Refusal> {
    loop {
        let mut lines = chat.transcripts()?.lines(&chat.thread.id, before, limit).await?;
        let end = lines.last().map_or(0, |line| line.number);
        if lines.len() < limit || limit >= MAX_LINES {
            return Ok(Window { lines, end });
        }
        if let Some(start) = first_boundary(&lines).filter(|start| enough(&lines[*start..])) {
            return Ok(Window { lines: lines.split_off(start), end });
        }
        limit = (limit * 4).min(MAX_LINES);
    }
}

/// The first place after which no turn that was seen goes on. A command's end inside another turn is not one.
fn first_boundary(lines: &[Line]) -> Option<usize> {
    let mut open = HashSet::new();
    let last = lines.iter().position(|line| {
        if matches!(line.item, Item::End(_)) {
            open.remove(&line.turn);
        } else {
            open.insert(&line.turn);
        }
        open.is_empty()
    });
    last.map(|at| at + 1)
}

pub(crate) fn fold(chat: &Chat, lines: &[Line]) -> Messages {
    let mut messages = Messages::new(chat);
    for line in lines {
        messages.apply(&line.turn, &line.item);
    }
    messages
}

pub(crate) fn has_ended(lines: &[Line], turn: &str) -> bool {
    lines.iter().any(|line| line.turn == turn && matches!(line.item, Item::End(_)))
}

pub(crate) struct Page {
    pub messages: Messages,
    waiting: Vec<UiMessage>,
    /// The keys of the events that have not ended.
    pub running: HashSet<String>,
    before: Option<u64>,
    pub end: u64,
}

impl Page {
    pub fn to_json(&self) -> Value {
        let messages: Vec<_> = self.messages.list.iter().chain(&self.waiting).collect();
        json!({ "messages": messages, "before": self.before, "running": !self.running.is_empty() })
    }
}

/// The messages before line `before`, or the latest with those that wait for their turn.
pub(crate) async fn page(chat: &Chat, before: Option<u64>) -> Result<Page, Refusal> {
    // Pending events are read first, so that one which ends meanwhile is found in the lines.
    let mut pending = if before.is_none() { chat.pending().await? } else { Vec::new() };
    let before = before.map(|number| number.min(i64::MAX as u64));
    let Window { lines, end } = read(chat, before, PAGE_LINES, |lines| !lines.is_empty()).await?;
    pending.retain(|event| !has_ended(&lines, &event.key));

    let mut messages = fold(chat, &lines);
    if before.is_some() {
        settle_from_later_lines(chat, &mut messages, end).await?;
    }
    let unseen = pending.iter().filter(|event| !messages.has_question(&event.key));
    let listed = |waiting: &UiMessage| messages.list.iter().any(|message| message.id == waiting.id);
    Ok(Page {
        waiting: unseen.filter_map(UiMessage::waiting).filter(|waiting| !listed(waiting)).collect(),
        running: pending.into_iter().map(|event| event.key).collect(),
        before: lines.first().map(|line| line.number).filter(|number| *number > 1),
        messages,
        end,
    })
}

/// An older page must not offer an approval that a later page has decided.
async fn settle_from_later_lines(chat: &Chat, messages: &mut Messages, end: u64) -> Result<(), Refusal> {
    let step = PAGE_LINES as u64;
    for after in (end..end + MAX_LINES as u64).step_by(PAGE_LINES) {
        if !messages.has_open_calls() {
            break;
        }
        let lines = chat.transcripts()?.lines(&chat.thread.id, Some(after + step + 1), PAGE_LINES).await?;
        for line in lines.iter().filter(|line| line.number > after) {
            messages.settle(&line.item);
        }
        if lines.last().is_none_or(|line| line.number < after + step) {
            break;
        }
    }
    Ok(())
}
