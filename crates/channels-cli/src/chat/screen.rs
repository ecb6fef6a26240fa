//! A transcript as lines in a terminal.

use std::collections::{HashMap, VecDeque};

use channels_agent::adapter::transcript::{Item, Tail};
use channels_agent::agent::{FinishReason, ToolCall};

use crate::text::{one_line, print};

/// How much of a tool's result is shown.
const RESULT_CHARS: usize = 200;

#[derive(Default)]
pub struct Screen {
    /// How many bytes of the text that is being written have been shown.
    shown: usize,
    calls: HashMap<String, ToolCall>,
    /// The approvals that wait: each one's code, and the id of its call.
    waiting: VecDeque<(String, String)>,
    /// Whether any turn has failed.
    pub has_failed: bool,
}

impl Screen {
    /// Shows one piece, and says whether it ends a turn.
    pub fn show(&mut self, piece: Tail) -> bool {
        match piece {
            Tail::Delta { text, .. } => {
                self.shown += text.len();
                print(&text);
            }
            Tail::Restart => {
                self.shown = 0;
                print("\n[the text above is withdrawn]\n");
            }
            Tail::Line(line) => return self.item(line.item),
        }
        false
    }

    fn item(&mut self, item: Item) -> bool {
        match item {
            Item::Text(text) => {
                print(&format!("{}\n", text.get(std::mem::take(&mut self.shown)..).unwrap_or_default()))
            }
            Item::Card(card) => print(&format!("{}\n", card.to_markdown())),
            Item::File { name, .. } => note(&format!("a file, which cannot be shown here: {name}")),
            Item::ToolCall(call) => {
                note(&format!("{} {}", call.name, call.arguments));
                self.calls.insert(call.id.clone(), call);
            }
            Item::Approval { call, code } => self.waiting.push_back((code, call)),
            Item::ToolResult { call, text, is_error } => {
                let mut short: String = text.chars().take(RESULT_CHARS).collect();
                short.extend((short.len() < text.len()).then_some('…'));
                self.settle(&call, &format!("{}: {short}", if is_error { "failed" } else { "returned" }));
            }
            Item::ToolDenied { call } => self.settle(&call, "was denied"),
            Item::Error(text) => {
                self.has_failed = true;
                note(&text);
            }
            Item::End(reason) => {
                self.has_failed |= reason == FinishReason::Error;
                return true;
            }
            Item::Said { .. } => {}
        }
        false
    }

    fn settle(&mut self, call: &str, outcome: &str) {
        self.waiting.retain(|(_, waiting)| waiting != call);
        note(&format!("{} {outcome}", self.calls.remove(call).map(|call| call.name).unwrap_or_default()));
    }

    /// The next approval's code, and all that would run.
    pub fn next_approval(&mut self) -> Option<(String, String)> {
        let (code, call) = self.waiting.pop_front()?;
        let call = self.calls.get(&call).map(|call| format!("{} {}", call.name, call.arguments));
        Some((code, one_line(&call.unwrap_or_default())))
    }
}

fn note(text: &str) {
    print(&format!("[{}]\n", one_line(text)));
}
