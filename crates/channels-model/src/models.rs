//! The setting `model`: one model, or several to try in order.

use std::borrow::Cow;
use std::fmt;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};

use crate::ModelConfig;

/// A model, and those that stand in for it while its provider is down. One model or a list converts into it.
#[derive(Clone, Debug)]
pub struct Models(pub Vec<ModelConfig>);

impl<T: Into<ModelConfig>> From<Vec<T>> for Models {
    fn from(models: Vec<T>) -> Self {
        Self(models.into_iter().map(Into::into).collect())
    }
}

impl<T: Into<ModelConfig>, const N: usize> From<[T; N]> for Models {
    fn from(models: [T; N]) -> Self {
        Vec::from(models).into()
    }
}

impl From<ModelConfig> for Models {
    fn from(model: ModelConfig) -> Self {
        [model].into()
    }
}

impl From<String> for Models {
    fn from(id: String) -> Self {
        [id].into()
    }
}

impl From<&str> for Models {
    fn from(id: &str) -> Self {
        [id].into()
    }
}

impl<'de> Deserialize<'de> for Models {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct OneOrList;

        impl<'de> Visitor<'de> for OneOrList {
            type Value = Models;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("\"provider/model\", a table with `id`, or a list of those")
            }

            fn visit_str<E>(self, id: &str) -> Result<Models, E> {
                Ok(id.into())
            }

            fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Models, A::Error> {
                ModelConfig::deserialize(MapAccessDeserializer::new(map)).map(Into::into)
            }

            fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<Models, A::Error> {
                Vec::deserialize(SeqAccessDeserializer::new(list)).map(Models)
            }
        }

        deserializer.deserialize_any(OneOrList)
    }
}

impl JsonSchema for Models {
    fn schema_name() -> Cow<'static, str> {
        "Models".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let one = generator.subschema_for::<ModelConfig>();
        json_schema!({ "anyOf": [one, { "type": "array", "items": one }] })
    }
}
