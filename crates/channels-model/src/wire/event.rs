//! Reading an event's JSON with few allocations.

use std::borrow::{Borrow, Cow};
use std::marker::PhantomData;

use channels_core::agent::{ModelError, ModelErrorKind};
use serde::de::{IgnoredAny, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};

pub(crate) fn parse<'a, T: Deserialize<'a>>(data: &'a str) -> Result<T, ModelError> {
    serde_json::from_str(data).map_err(|error| {
        // Serde's own message would quote the reply.
        let (class, column) = (error.classify(), error.column());
        ModelErrorKind::Unavailable.because(format!("unreadable event: {class:?} error at column {column}"))
    })
}

/// Serde borrows a `Cow` only where it is a field's whole type, not inside an `Option`.
#[derive(Deserialize)]
pub(crate) struct Text<'a>(#[serde(borrow)] pub Cow<'a, str>);

/// An optional field's text, or the empty string.
pub(crate) fn text<'a, 'de: 'a>(field: &'a Option<impl Borrow<Text<'de>>>) -> &'a str {
    field.as_ref().map_or("", |text| &text.borrow().0)
}

/// The first element of a list, read with no allocation.
pub(crate) struct First<T>(pub Option<T>);

impl<'de, T: Deserialize<'de>> Deserialize<'de> for First<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct List<T>(PhantomData<T>);

        impl<'de, T: Deserialize<'de>> Visitor<'de> for List<T> {
            type Value = First<T>;

            fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.write_str("a list")
            }

            fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<First<T>, A::Error> {
                let first = list.next_element()?;
                while list.next_element::<IgnoredAny>()?.is_some() {}
                Ok(First(first))
            }
        }

        deserializer.deserialize_seq(List(PhantomData))
    }
}
