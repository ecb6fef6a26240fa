//! The time of Markdown against its size. The work is done by a release build, `programs/markdown.rs`.

use std::process::Stdio;

use crate::options::{program, scaled};
use crate::report::{Table, count, goal, ms, times};

pub fn markdown() {
    let sizes = [10_000, 100_000, 1_000_000].map(scaled);
    let mut command = program("bench-markdown");
    let output = command.args(sizes.map(|size| size.to_string())).stderr(Stdio::inherit()).output().unwrap();
    assert!(output.status.success(), "bench-markdown ended with {}", output.status);

    let [small, middle, large] = sizes.map(|size| format!("{} kB", count(size / 1000)));
    let growth = format!("Per byte, {large} ÷ {middle}");
    let head = ["Input", &small, &middle, &large, &growth, "Goal"];
    let mut table = Table::new("markdown", "Parsing, rendering and splitting", &head);
    for line in str::from_utf8(&output.stdout).unwrap().lines() {
        let (name, [small, middle, large]): (String, [f64; 3]) = serde_json::from_str(line).unwrap();
        // A quadratic pass would make it 10. The smallest size is no base, since it may need no splitting.
        let growth = large / middle / (sizes[2] / sizes[1]) as f64;
        table.row([name, ms(small), ms(middle), ms(large), times(growth), goal("under 3×", growth < 3.0)]);
    }
}
