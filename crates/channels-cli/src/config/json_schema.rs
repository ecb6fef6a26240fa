//! One JSON Schema for the whole file, from the schemas that its tables are read with.

use channels_agent::settings::ChannelSettings;
use channels_agent::{AdminSettings, AgentSettings, ServerSettings};
use schemars::{Schema, schema_for};
use serde_json::{Value, json};

use super::agent::AgentTable;
use super::{File, StateTable, Table};
use crate::Registry;

/// The JSON Schema of a settings file that may name these adapters, for editors to complete and check it by.
pub fn json_schema(registry: &Registry) -> Value {
    let mut definitions = Table::new();
    let mut table = |name: &str, schemas: Vec<Schema>| merged(name, schemas, &mut definitions);
    let mut root = table("file", vec![schema_for!(File)]);
    root["properties"]["server"] = table("server", vec![schema_for!(ServerSettings)]);
    root["properties"]["state"] = table("state", vec![schema_for!(StateTable)]);
    root["properties"]["admin"] = table("admin", vec![schema_for!(AdminSettings)]);
    let mut agent = table("agent", vec![schema_for!(AgentTable), schema_for!(AgentSettings)]);
    agent["oneOf"] = json!([{ "required": ["model"] }, { "required": ["remote"] }]);
    #[cfg(feature = "mcp")]
    {
        let server = table("mcp", vec![schema_for!(channels_agent::providers::McpConfig)]);
        agent["properties"]["mcp"]["additionalProperties"] = server;
    }

    let common = table("channel", vec![schema_for!(ChannelSettings)]);
    let mut adapters = Table::new();
    for factory in &registry.adapters {
        let mut own = table(factory.kind, vec![(factory.schema)()]);
        for (key, setting) in common["properties"].as_object().into_iter().flatten() {
            own["properties"][key] = setting.clone();
        }
        own["properties"]["type"] = json!({ "const": factory.kind, "description": "The table's name by default." });
        adapters.insert(factory.kind.to_owned(), own);
    }
    // A table's name is its kind, unless it has a `type`.
    let of_kind = |kind: &String| json!({ "$ref": format!("#/$defs/{kind}") });
    let typed = json!({ "required": ["type"], "anyOf": adapters.keys().map(of_kind).collect::<Value>() });
    let named = |kind: &String| (kind.clone(), json!({ "anyOf": [of_kind(kind), { "$ref": "#/$defs/typed.table" }] }));
    agent["properties"]["adapters"]["properties"] = adapters.keys().map(named).collect();
    agent["properties"]["adapters"]["additionalProperties"] = json!({ "$ref": "#/$defs/typed.table" });
    definitions.extend(adapters);
    definitions.insert("typed.table".to_owned(), typed);

    root["properties"]["agents"]["additionalProperties"] = agent;
    root["$schema"] = "https://json-schema.org/draft/2020-12/schema".into();
    root["title"] = "channels.toml".into();
    root["$defs"] = definitions.into();
    root
}

/// One table with the keys of all the schemas. Their definitions move to the root under `name`, since two crates
/// may give one name to different types.
fn merged(name: &str, schemas: Vec<Schema>, definitions: &mut Table) -> Value {
    let mut properties = Table::new();
    for mut schema in schemas.into_iter().map(Schema::to_value) {
        rename_references(&mut schema, name);
        let members = |key: &str| schema[key].as_object().cloned().unwrap_or_default();
        definitions.extend(members("$defs").into_iter().map(|(key, value)| (format!("{name}.{key}"), value)));
        properties.extend(members("properties"));
    }
    json!({ "type": "object", "properties": properties, "additionalProperties": false })
}

fn rename_references(node: &mut Value, name: &str) {
    match node {
        Value::Object(members) => {
            if let Some(Value::String(target)) = members.get_mut("$ref") {
                *target = target.replace("#/$defs/", &format!("#/$defs/{name}."));
            }
            members.values_mut().for_each(|member| rename_references(member, name));
        }
        Value::Array(items) => items.iter_mut().for_each(|item| rename_references(item, name)),
        _ => {}
    }
}
