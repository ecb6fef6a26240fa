//! The figures of every side, and their two tables.

use super::table::{Table, count, figure, goal, times};
use crate::load::Cost;
use crate::server::Side;

/// One figure that every side has. Less is better.
#[derive(PartialEq)]
pub struct Row {
    pub label: &'static str,
    pub unit: &'static str,
    /// How many times better than Mastra Channels aims to be.
    pub goal: Option<u32>,
}

impl Row {
    pub const fn cpu(label: &'static str, goal: u32) -> Self {
        Self { label, unit: "ms", goal: Some(goal) }
    }

    pub fn show(&self, value: f64) -> String {
        format!("{} {}", figure(value), self.unit)
    }
}

/// What one measure found on one side.
pub struct Findings {
    figures: Vec<(&'static Row, f64)>,
    /// The turns behind the first figure.
    cost: Option<Cost>,
    /// Why the first figure is in doubt.
    pub warning: Option<String>,
}

impl Findings {
    pub fn of(figures: Vec<(&'static Row, f64)>) -> Self {
        Self { figures, cost: None, warning: None }
    }

    pub fn of_cost(row: &'static Row, cost: Cost) -> Self {
        Self { figures: vec![(row, cost.ms_per_turn())], cost: Some(cost), warning: None }
    }
}

pub struct Comparison {
    /// Channels first.
    pub sides: Vec<Side>,
    found: Vec<(Side, Findings)>,
}

impl Comparison {
    pub fn new(sides: Vec<Side>) -> Self {
        Self { sides, found: Vec::new() }
    }

    pub fn add(&mut self, side: Side, findings: Findings) {
        self.found.push((side, findings));
    }

    pub fn rows(&self) -> Vec<&'static Row> {
        let mut rows = Vec::new();
        for &(row, _) in self.found.iter().flat_map(|(_, findings)| &findings.figures) {
            if !rows.contains(&row) {
                rows.push(row);
            }
        }
        rows
    }

    /// There is none if the measure failed.
    pub fn value(&self, side: Side, row: &Row) -> Option<f64> {
        let mut figures = self.found.iter().filter(|found| found.0 == side).flat_map(|(_, found)| &found.figures);
        figures.find(|figure| figure.0 == row).map(|figure| figure.1)
    }

    pub fn ratio(&self, side: Side, to: Side, row: &Row) -> Option<f64> {
        Some(self.value(side, row)? / self.value(to, row)?)
    }

    pub fn print(&self) {
        let peers = &self.sides[2..];
        let mut head = vec!["Measure", "Channels", "Floor", "Channels ÷ floor"];
        head.extend(peers.iter().flat_map(|peer| [peer.name(), "Times better"]));
        head.extend(peers.first().map(|_| "Goal"));
        let mut table = Table::new("targets", "Side by side", &head);
        for row in self.rows() {
            let value = |side| self.value(side, row).map_or_else(|| "**failed**".to_owned(), |value| row.show(value));
            let ratio = |side, to| self.ratio(side, to, row).map(times).unwrap_or_default();
            let mut cells = vec![row.label.to_owned(), value(Side::Binary), value(Side::Floor)];
            cells.push(ratio(Side::Binary, Side::Floor));
            cells.extend(peers.iter().flat_map(|&peer| [value(peer), ratio(peer, Side::Binary)]));
            cells.extend(peers.first().map(|&peer| match row.goal.zip(self.ratio(peer, Side::Binary, row)) {
                Some((aim, ratio)) => goal(&format!("{aim}× {}", peer.name()), ratio >= aim.into()),
                None => String::new(),
            }));
            table.row(cells);
        }
        for (side, findings) in &self.found {
            if let Some(warning) = &findings.warning {
                println!("\n{}, {}: {warning}.", side.name(), findings.figures[0].0.label);
            }
        }
        self.print_calls();
    }

    fn print_calls(&self) {
        let mut table = Table::new("targets", "Platform calls", &["Measure", "Side", "Turns", "Per turn", "Methods"]);
        for (side, Findings { figures, cost, .. }) in &self.found {
            let Some(cost) = cost else { continue };
            let each =
                |(method, calls): (_, &usize)| format!("`{method}` {}", figure(*calls as f64 / cost.turns as f64));
            let (label, methods) = (figures[0].0.label, cost.calls.iter().map(each).collect::<Vec<_>>().join(", "));
            let calls = format!("{:.2}", cost.calls_per_turn());
            table.row([label.to_owned(), side.name().to_owned(), count(cost.turns), calls, methods]);
        }
    }
}
