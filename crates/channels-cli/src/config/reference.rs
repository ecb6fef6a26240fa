//! The settings as Markdown tables, from the schemas that a file is read with.

use std::collections::BTreeMap;

use channels_agent::settings::ChannelSettings;
use channels_agent::{AdminSettings, AgentSettings, Phrase, ServerSettings};
use schemars::{Schema, schema_for};
use serde_json::{Value, json};

use super::StateTable;
use super::agent::AgentTable;
use super::form::Form;
use crate::Registry;

/// Every table and key that a file may hold with these adapters, with defaults and descriptions, as Markdown.
pub fn settings_reference(registry: &Registry) -> String {
    let mut sections = vec![
        section("`[server]`", &[schema_for!(ServerSettings)]),
        section("`[state]`", &[schema_for!(StateTable)]),
        section("`[admin]`", &[schema_for!(AdminSettings)]),
        section("`[agents.ID]`", &[schema_for!(AgentTable), schema_for!(AgentSettings)]),
        section("`[agents.ID.adapters.NAME]`: every adapter", &[schema_for!(ChannelSettings)]),
        section("`[agents.ID.adapters.NAME.rooms.ROOM]`", &[schema_for!(channels_agent::Room)]),
        section("`[agents.ID.schedules.NAME]`", &[schema_for!(channels_agent::Schedule)]),
    ];
    sections.extend(registry.adapters.iter().map(|factory| {
        section(&format!("`[agents.ID.adapters.NAME]`: `type = \"{}\"`", factory.kind), &[(factory.schema)()])
    }));
    #[cfg(feature = "mcp")]
    sections.push(section("`[agents.ID.mcp.NAME]`", &[schema_for!(channels_agent::providers::McpConfig)]));
    sections.push(phrases());
    sections.join("\n")
}

fn section(title: &str, schemas: &[Schema]) -> String {
    let mut rows = BTreeMap::new();
    schemas.iter().for_each(|schema| add_rows("", Form::of(schema), &mut rows));
    let rows: String = rows.into_iter().map(|(key, cells)| format!("| `{key}` | {cells} |\n")).collect();
    format!("## {title}\n\n| Key | Value | Default | Meaning |\n|---|---|---|---|\n{rows}")
}

fn add_rows(prefix: &str, table: Form<'_>, rows: &mut BTreeMap<String, String>) {
    for (key, setting) in table.keys().filter_map(|key| Some((format!("{prefix}{key}"), table.member(key)?))) {
        let default = match &setting.node["default"] {
            Value::Null | Value::Object(_) => String::new(),
            value => format!("`{value}`"),
        };
        let mut meaning = description(setting);
        for choice in setting.choices().into_iter().filter(|choice| choice.node.get("const").is_some()) {
            meaning += &format!("<br>`{}`: {}", choice.node["const"], description(choice));
        }
        setting.choices().into_iter().for_each(|choice| add_rows(&format!("{key}."), choice, rows));
        rows.insert(key, format!("{} | {default} | {meaning}", values(setting)));
    }
}

/// What may be written, in TOML's words.
fn values(setting: Form<'_>) -> String {
    let mut names: Vec<String> = Vec::new();
    for choice in setting.choices() {
        let words: Vec<_> = choice.words().map(|word| format!("`\"{word}\"`")).collect();
        if !words.is_empty() {
            names.extend(words);
            continue;
        }
        names.extend(choice.types().filter(|name| *name != "null").map(|name| match (name, choice.item()) {
            ("array", Some(item)) => format!("list ({})", values(item)),
            ("object", _) => "table".to_owned(),
            _ => name.to_owned(),
        }));
    }
    names.join(", ")
}

fn description(form: Form<'_>) -> String {
    form.node["description"].as_str().unwrap_or_default().replace('\n', " ").replace('|', "\\|")
}

fn phrases() -> String {
    let schema = schema_for!(Phrase);
    let choices = Form::of(&schema).choices();
    let row = |phrase: &Phrase| {
        let name = json!(phrase);
        let when = choices.iter().find(|choice| choice.node["const"] == name).map(|choice| description(*choice));
        let (name, text) = (name.as_str().unwrap_or_default(), json!(phrase.default_text()));
        format!("| `{name}` | ``{text}`` | {} |\n", when.unwrap_or_default())
    };
    let rows: String = Phrase::ALL.iter().map(row).collect();
    format!("## `[agents.ID.phrases.LOCALE]`\n\n| Key | Default | When |\n|---|---|---|\n{rows}")
}
