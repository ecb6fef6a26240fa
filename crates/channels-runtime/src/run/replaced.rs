//! Exchanges that a person has edited or had answered again. Memory keeps them, and prompts leave them out.

use std::collections::HashSet;

use crate::stored::Remembered;

/// For each entry, whether it belongs to a message whose id comes again later.
///
/// What the application posted stays. So does a call that was approved afterwards, since a remark comes before it.
pub fn replaced(window: &[Remembered]) -> Vec<bool> {
    let (mut marks, mut later) = (vec![false; window.len()], HashSet::new());
    let mut end = window.len();
    for (start, first) in window.iter().enumerate().rev().filter(|(_, entry)| entry.starts_turn()) {
        if first.message().is_some_and(|id| !later.insert(id)) {
            (start..end).for_each(|at| marks[at] = !window[at].is_post);
        }
        end = start;
    }
    marks
}
