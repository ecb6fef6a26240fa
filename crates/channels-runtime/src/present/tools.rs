//! Shows the stages of a tool call, in a built-in way or through the channel's `ToolDisplay`.

use std::fmt::Write as _;

use channels_core::adapter::transcript::Item;
use channels_core::adapter::{Role, SendKey};
use channels_core::agent::ToolCall;
use channels_core::display::{Task, TaskStatus, ToolEvent, ToolStage, ToolView};
use channels_core::markdown::{Cut, Document, Limit, Options, Plain};
use channels_core::settings::ToolDisplayMode as Display;
use channels_core::{Action, Button, ButtonStyle, Card, CardItem, MessageRef, Postable};
use serde_json::Value;

use super::{Mode, Presenter, Scene};
use crate::stored::{Body, Write};
use crate::{Phrase, shield, staff};

/// How much of a call's arguments or result is shown as progress. An approval shows all of the arguments.
const GLIMPSE: Limit = Limit::chars(240);

impl Presenter<'_> {
    /// Shows a stage of a call. `view` is the message that shows the call, once there is one.
    pub fn tool(&mut self, call: &ToolCall, stage: ToolStage<'_>, view: &mut Option<SendKey>) {
        let channel = &self.scene.conversation.channel;
        let is_decision = matches!(stage, ToolStage::Approval { .. } | ToolStage::Approved(_) | ToolStage::Denied(_));
        // Nobody waits for a service's turn, which may end in silence. The reason for a hand-over is for staff.
        let is_hand_over = call.name == staff::TOOL && channel.agent.settings.hand_over.is_some();
        if !is_decision && (self.scene.author.is_service() || is_hand_over) {
            return;
        }
        let streaming = self.scene.stage.reply.mode == Mode::Native;
        let event = ToolEvent { call, stage, streaming, platform: channel.adapter.profile().kind };
        let custom = channel.custom_display.as_ref();
        let chosen = custom.and_then(|display| shield::call("the tool display", || display.show(&event)).flatten());
        let display = channel.tool_display(streaming);
        if self.is_tailed() && (is_decision || (custom.is_none() && display != Display::Hidden)) {
            return self.tool_lines(call, stage);
        }
        // A decision always has a message of its own, which loses its buttons when it is settled.
        let chosen = match chosen {
            Some(ToolView::Post(content)) => Some(ToolView::Post(content)),
            _ if is_decision => Some(ToolView::Post(self.scene.tool_card(call, stage, display, None))),
            chosen if custom.is_some() => chosen,
            _ => self.built_in(call, stage, display),
        };
        match chosen {
            Some(ToolView::Stream { task, open_if_empty }) if streaming => {
                let written = self.scene.stage.reply.written.lock();
                let is_open = self.shown.is_open() || !written.text.is_empty() || !written.tasks.is_empty();
                drop(written);
                if open_if_empty || is_open {
                    self.scene.stage.reply.add_task(task);
                }
            }
            Some(ToolView::Stream { task, .. }) => {
                let text = [Some(task.title), task.output].into_iter().flatten().collect::<Vec<_>>().join("\n");
                self.show_call(Postable::Plain(text), stage, view);
            }
            Some(ToolView::Post(content)) => self.show_call(content, stage, view),
            None => {}
        }
    }

    fn show_call(&mut self, content: Postable, stage: ToolStage<'_>, view: &mut Option<SendKey>) {
        let write = match (self.body(content), stage) {
            (body, ToolStage::Approval { code }) => self.scene.approval_prompt(body, code),
            (body, _) => Write::new(body, Role::Progress),
        };
        match view {
            Some(key) => drop(self.write(write.replacing(MessageRef::Sent(key.clone())), None)),
            None => *view = Some(self.write(Write { track: true, ..write }, None)),
        }
    }

    fn tool_lines(&mut self, call: &ToolCall, stage: ToolStage<'_>) {
        let id = || call.id.clone();
        if matches!(stage, ToolStage::Running | ToolStage::Approval { .. }) {
            self.line(Item::ToolCall(call.clone()));
        }
        match stage {
            ToolStage::Running | ToolStage::Approved(_) => {}
            ToolStage::Approval { code } => self.line(Item::Approval { call: id(), code: code.to_owned() }),
            ToolStage::Denied(_) => self.line(Item::ToolDenied { call: id() }),
            ToolStage::Result(text) | ToolStage::Error(text) => {
                let is_error = matches!(stage, ToolStage::Error(_));
                self.line(Item::ToolResult { call: id(), text: text.to_owned(), is_error });
            }
        }
    }

    /// On a tailed channel, an approved call is already in the transcript and only lacks its outcome.
    pub fn approved_call(&mut self, call: &ToolCall, stage: ToolStage<'_>, view: &mut Option<SendKey>) {
        let channel = &self.scene.conversation.channel;
        let shows_results = channel.custom_display.is_none() && channel.tool_display(false) != Display::Hidden;
        match stage {
            _ if !self.is_tailed() => self.tool(call, stage, view),
            ToolStage::Running => {}
            ToolStage::Result(_) if !shows_results => self.tool_lines(call, ToolStage::Result("")),
            _ => self.tool_lines(call, stage),
        }
    }

    fn built_in(&self, call: &ToolCall, stage: ToolStage<'_>, display: Display) -> Option<ToolView> {
        match display {
            Display::Hidden => None,
            Display::Cards | Display::Text => Some(ToolView::Post(self.scene.tool_card(call, stage, display, None))),
            Display::Timeline | Display::Grouped => {
                let (status, output) = match stage {
                    ToolStage::Result(text) => (TaskStatus::Complete, glimpse(text)),
                    ToolStage::Error(text) => (TaskStatus::Error, glimpse(text)),
                    _ => (TaskStatus::InProgress, None),
                };
                let task = Task { id: call.id.clone(), title: call.name.clone(), status, output };
                Some(ToolView::Stream { task, open_if_empty: true })
            }
        }
    }
}

impl Scene {
    pub fn approval_prompt(&self, mut body: Body, code: &str) -> Write {
        // Buttons do not survive as text, so the text has to say how to decide.
        if let Body::Card { card, fallback } = &mut body {
            let by_code = self.say(Phrase::ApprovalByCode, &[("code", code)]);
            *fallback = Some(card.markdown_of(|item| !matches!(item, CardItem::Button(_))) + "\n\n" + &by_code);
        }
        Write { approval: Some(code.to_owned()), ..Write::new(body, Role::Question) }
    }

    /// The built-in card for a stage. `field` is a label and its value, for readers who lack the conversation.
    pub fn tool_card(
        &self,
        call: &ToolCall,
        stage: ToolStage<'_>,
        display: Display,
        field: Option<(String, String)>,
    ) -> Postable {
        let say = |phrase, name: &str| self.say(phrase, &[("tool", &call.name), ("name", name)]);
        let name_of = |author: &channels_core::Author| {
            if author.name.is_empty() { author.id.to_string() } else { author.name.clone() }
        };
        let brief = || glimpse(&call.arguments.to_string());
        let whole = || Some(arguments_in_full(&call.arguments));
        let (title, detail) = match stage {
            ToolStage::Running => (say(Phrase::ToolRunning, ""), brief()),
            ToolStage::Result(text) => (say(Phrase::ToolDone, ""), glimpse(text)),
            ToolStage::Error(text) => (say(Phrase::ToolFailed, ""), glimpse(text)),
            ToolStage::Approval { .. } => (say(Phrase::ApprovalNeeded, ""), whole()),
            ToolStage::Approved(by) => (say(Phrase::Approved, &name_of(by)), brief()),
            ToolStage::Denied(Some(by)) => (say(Phrase::Denied, &name_of(by)), brief()),
            ToolStage::Denied(None) => (say(Phrase::Expired, ""), brief()),
        };
        let mut card = detail.into_iter().fold(Card::new(title), Card::code);
        card.items.extend(field.map(|(label, value)| CardItem::Field(label, value)));
        let mut as_text = display == Display::Text;
        if let ToolStage::Approval { code } = stage {
            as_text |= self.conversation.agent().handlers.action.is_disabled();
            let button = |id, label, style| Button::new(id, say(label, "")).value(code).style(style);
            card = if as_text {
                card.text(self.say(Phrase::ApprovalByCode, &[("code", code)]))
            } else {
                card.button(button(Action::APPROVE, Phrase::Approve, ButtonStyle::Primary)).button(button(
                    Action::DENY,
                    Phrase::Deny,
                    ButtonStyle::Danger,
                ))
            };
        }
        if as_text { Postable::Markdown(card.to_markdown()) } else { Postable::Card(card) }
    }
}

/// The start of a text, cut at a good place.
fn glimpse(text: &str) -> Option<String> {
    let head = &text[..text.floor_char_boundary(GLIMPSE.max * 8)];
    let cut = Cut { dialect: &Plain, options: Options::default(), limit: GLIMPSE, from: 0, not_before: 0 };
    let part = Document::literal(head).part(cut)?;
    Some(if part.is_last && head.len() == text.len() { part.text } else { part.text + "…" })
}

/// Characters that are invisible or turn text around are spelled out, so that what is approved is what was read.
fn arguments_in_full(arguments: &Value) -> String {
    let mut shown = String::new();
    for c in format!("{arguments:#}").chars() {
        let is_hidden = matches!(c, '\u{7f}'..='\u{9f}' | '\u{ad}' | '\u{61c}' | '\u{200b}' | '\u{200e}' | '\u{200f}'
            | '\u{2028}'..='\u{202e}' | '\u{2060}'..='\u{2069}' | '\u{feff}' | '\u{e0000}'..='\u{e01ef}');
        if is_hidden {
            let _ = write!(shown, "{}", c.escape_unicode());
        } else {
            shown.push(c);
        }
    }
    shown
}
