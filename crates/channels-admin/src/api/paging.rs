//! Pages of lists that are ordered by a key.

use channels_core::admin::{DEFAULT_PAGE, LARGEST_PAGE, Page};
use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Deserialize, JsonSchema)]
pub struct Paging {
    /// The `next` of the page before.
    pub cursor: Option<String>,
    /// How many at most: 50 by default, and up to 200.
    limit: Option<usize>,
}

impl Paging {
    pub fn limit(&self) -> usize {
        limit(self.limit)
    }

    /// The page of `found`, which has one item more than the limit if there is a next page.
    pub fn page<T, U>(&self, mut found: Vec<T>, key: fn(&T) -> &str, show: fn(T) -> U) -> Page<U> {
        let has_more = found.len() > self.limit();
        found.truncate(self.limit());
        let next = found.last().filter(|_| has_more).map(|last| key(last).to_owned());
        Page { items: found.into_iter().map(show).collect(), next }
    }
}

pub fn limit(asked: Option<usize>) -> usize {
    asked.unwrap_or(DEFAULT_PAGE).clamp(1, LARGEST_PAGE)
}
