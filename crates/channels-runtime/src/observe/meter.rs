//! Prometheus metrics. Each channel has its own handles, so counting looks nothing up.

use std::sync::Arc;
use std::time::Duration;

use channels_core::admin::{Health, Outcome};
use channels_core::agent::Usage;
use channels_core::{ConfigError, Timestamp};
use metrics::{Counter, Gauge, Histogram, Key, Label, Level, Metadata, Recorder};
use metrics_exporter_prometheus::{PrometheusBuilder, PrometheusRecorder};
use serde::Serialize;

use super::dropped::Dropped;
use super::series::Tallies;
use crate::stored::Story;

const SECONDS: [f64; 13] = [0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0, 10.0, 30.0, 60.0, 300.0, 900.0];
const METADATA: Metadata<'_> = Metadata::new(module_path!(), Level::INFO, None);

/// One server's metrics. They stay apart from any recorder that the application installs.
#[derive(Clone)]
pub struct Metrics(Arc<PrometheusRecorder>);

impl Metrics {
    pub fn new() -> Result<Self, ConfigError> {
        let builder = PrometheusBuilder::new().set_buckets(&SECONDS);
        Ok(Self(builder.map_err(|error| ConfigError::new(error.to_string()))?.build_recorder().into()))
    }

    pub fn render(&self) -> String {
        self.0.handle().render()
    }

    /// Folds the histograms' samples into their buckets, so that they do not pile up while nobody asks.
    pub fn tidy(&self) {
        self.0.handle().run_upkeep();
    }
}

/// Makes the handles of one channel.
struct Handles<'a> {
    recorder: &'a PrometheusRecorder,
    labels: [Label; 2],
}

impl Handles<'_> {
    fn key(&self, name: &'static str, label: Option<Label>) -> Key {
        Key::from_parts(name, self.labels.iter().cloned().chain(label).collect::<Vec<_>>())
    }

    fn counter(&self, name: &'static str, help: &'static str, label: Option<Label>) -> Counter {
        self.recorder.describe_counter(name.into(), None, help.into());
        self.recorder.register_counter(&self.key(name, label), &METADATA)
    }

    fn counters<const N: usize>(
        &self,
        name: &'static str,
        help: &'static str,
        by: &'static str,
        values: [impl Serialize; N],
    ) -> [Counter; N] {
        values.map(|value| self.counter(name, help, label(by, value)))
    }

    fn gauge(&self, name: &'static str, help: &'static str, label: Option<Label>) -> Gauge {
        self.recorder.describe_gauge(name.into(), None, help.into());
        self.recorder.register_gauge(&self.key(name, label), &METADATA)
    }

    fn histogram(&self, name: &'static str, help: &'static str) -> Histogram {
        self.recorder.describe_histogram(name.into(), None, help.into());
        self.recorder.register_histogram(&self.key(name, None), &METADATA)
    }
}

/// A label whose value is spelled as the admin API spells it.
fn label(name: &'static str, value: impl Serialize) -> Option<Label> {
    Some(Label::new(name, serde_json::to_value(value).ok()?.as_str()?.to_owned()))
}

/// In the order of `usize::from(is_ok)`.
const RESULTS: [&str; 2] = ["error", "ok"];
const HEALTHS: [Health; 5] = [Health::Connecting, Health::Up, Health::Standby, Health::Down, Health::Failed];

/// All that is counted of one channel.
pub struct Meter {
    pub dropped: Dropped,
    pub tallies: Tallies,
    pub model_retries: Counter,
    pub send_retries: Counter,
    pub parked: Counter,
    events: [Counter; Outcome::ENDINGS.len()],
    turns: Counter,
    first_text: Histogram,
    done: Histogram,
    model_calls: [Counter; 2],
    model_time: Histogram,
    tokens: [Counter; 2],
    tool_calls: [Counter; 2],
    tool_time: Histogram,
    sends: [Counter; 2],
    running: Gauge,
    connection: [Gauge; HEALTHS.len()],
}

impl Meter {
    pub fn new(metrics: &Metrics, agent: &str, channel: &str) -> Self {
        let labels = [Label::new("agent", agent.to_owned()), Label::new("channel", channel.to_owned())];
        let new = Handles { recorder: &metrics.0, labels };
        let [model_retries, send_retries] =
            new.counters("channels_retries_total", "Failed calls that are tried again.", "of", ["model", "send"]);
        let connection =
            |health| new.gauge("channels_connection", "1 for the state that it is in.", label("state", health));
        Self {
            dropped: Dropped::default(),
            tallies: Tallies::default(),
            model_retries,
            send_retries,
            parked: new.counter("channels_parked_total", "Events and sends that were given up on.", None),
            events: new.counters("channels_events_total", "Events, by how they ended.", "outcome", Outcome::ENDINGS),
            turns: new.counter("channels_turns_total", "Turns that called the model or that a handler answered.", None),
            first_text: new
                .histogram("channels_first_text_seconds", "From a message to the first words of its answer."),
            done: new.histogram("channels_turn_seconds", "From a message to the delivery of its whole reply."),
            model_calls: new.counters("channels_model_calls_total", "Calls of the model.", "result", RESULTS),
            model_time: new.histogram("channels_model_call_seconds", "How long a call of the model took."),
            tokens: new.counters("channels_tokens_total", "Tokens used.", "kind", ["input", "output"]),
            tool_calls: new.counters("channels_tool_calls_total", "Tools that were run.", "result", RESULTS),
            tool_time: new.histogram("channels_tool_call_seconds", "How long a tool ran."),
            sends: new.counters(
                "channels_sends_total",
                "Calls to the platform that deliver the outbox.",
                "result",
                RESULTS,
            ),
            running: new.gauge("channels_running_turns", "Turns that are running.", None),
            connection: HEALTHS.map(connection),
        }
    }

    /// Counts into the same metrics, and has figures and dropped events of its own.
    pub fn sibling(&self) -> Self {
        Self {
            dropped: Dropped::default(),
            tallies: Tallies::default(),
            model_retries: self.model_retries.clone(),
            send_retries: self.send_retries.clone(),
            parked: self.parked.clone(),
            events: self.events.clone(),
            turns: self.turns.clone(),
            first_text: self.first_text.clone(),
            done: self.done.clone(),
            model_calls: self.model_calls.clone(),
            model_time: self.model_time.clone(),
            tokens: self.tokens.clone(),
            tool_calls: self.tool_calls.clone(),
            tool_time: self.tool_time.clone(),
            sends: self.sends.clone(),
            running: self.running.clone(),
            connection: self.connection.clone(),
        }
    }

    pub fn event(&self, outcome: Outcome) {
        if let Some(at) = Outcome::ENDINGS.iter().position(|ending| *ending == outcome) {
            self.events[at].increment(1);
        }
    }

    /// Counts a stored event that has come to its end.
    pub fn closed(&self, story: &Story, now: Timestamp) {
        self.event(story.outcome());
        if story.is_turn() {
            self.turns.increment(1);
            story.first_text.into_iter().for_each(|delay| self.first_text.record(Duration::from_millis(delay)));
            self.done.record(now.since(story.at));
        }
        self.tallies.add(story, now);
    }

    /// `usage` is `None` if it failed.
    pub fn model_call(&self, took: Duration, usage: Option<Usage>) {
        self.model_calls[usize::from(usage.is_some())].increment(1);
        self.model_time.record(took);
        let Usage { input, output } = usage.unwrap_or_default();
        self.tokens[0].increment(input);
        self.tokens[1].increment(output);
    }

    pub fn tool_call(&self, took: Duration, is_ok: bool) {
        self.tool_calls[usize::from(is_ok)].increment(1);
        self.tool_time.record(took);
    }

    pub fn send(&self, is_ok: bool) {
        self.sends[usize::from(is_ok)].increment(1);
    }

    pub fn set_running(&self, running: u64) {
        self.running.set(running as f64);
    }

    /// Sets what is looked up when the metrics are asked for, and so costs a turn nothing.
    pub fn set_gauges(&self, health: Health, running: u64) {
        self.set_running(running);
        HEALTHS.iter().zip(&self.connection).for_each(|(state, gauge)| gauge.set(u8::from(*state == health)));
    }
}
