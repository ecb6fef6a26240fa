//! Markdown tables, printed a row at a time, and the figures in them.

pub struct Table {
    /// It is printed with the first row, so that a measure that fails leaves no empty table.
    head: Option<String>,
}

impl Table {
    /// `measure` is the name that repeats it.
    pub fn new(measure: &str, title: &str, columns: &[impl AsRef<str>]) -> Self {
        let names: Vec<_> = columns.iter().map(AsRef::as_ref).collect();
        let is_words = |at: usize| at == 0 || ["Goal", "Side", "Methods"].contains(&names[at]);
        let rules: String = (0..names.len()).map(|at| if is_words(at) { "---|" } else { "--:|" }).collect();
        Self { head: Some(format!("\n## {title} (`{measure}`)\n\n| {} |\n|{rules}\n", names.join(" | "))) }
    }

    pub fn row(&mut self, cells: impl AsRef<[String]>) {
        println!("{}| {} |", self.head.take().unwrap_or_default(), cells.as_ref().join(" | "));
    }
}

/// With commas between its thousands.
pub fn count(number: usize) -> String {
    if number < 1000 { number.to_string() } else { format!("{},{:03}", count(number / 1000), number % 1000) }
}

/// Two significant digits at least.
pub fn figure(value: f64) -> String {
    match value.abs() {
        99.95.. => count(value.round() as usize),
        1.0.. | 0.0 => format!("{value:.1}"),
        size => format!("{value:.*}", 1 + (-size.log10()).ceil() as usize),
    }
}

pub fn ms(value: f64) -> String {
    figure(value) + " ms"
}

pub fn mb(value: f64) -> String {
    figure(value) + " MB"
}

pub fn times(ratio: f64) -> String {
    figure(ratio) + "×"
}

pub fn goal(goal: &str, is_met: bool) -> String {
    format!("{goal}: {}", if is_met { "met" } else { "**missed**" })
}
