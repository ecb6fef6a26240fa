//! Values in the text of a settings file.

use channels_agent::Result;
use serde_json::Value;
use toml_edit::{DocumentMut, Item, Table, TableLike};

/// The text with the values of `tree` set, and its tables made where they are missing.
pub fn with_values(text: &str, tree: &Value) -> Result<String> {
    // The parser's own message quotes the line, which may hold a secret.
    let mut document: DocumentMut = text.parse().map_err(|_| "the settings file is not valid TOML")?;
    merge(document.as_table_mut(), tree)?;
    Ok(document.to_string())
}

fn merge(table: &mut dyn TableLike, tree: &Value) -> Result<()> {
    for (key, value) in tree.as_object().into_iter().flatten() {
        match (value, table.get_mut(key)) {
            (Value::Object(_), Some(old)) => {
                merge(old.as_table_like_mut().ok_or_else(|| format!("`{key}` is not a table"))?, value)?;
            }
            (Value::Object(members), None) => {
                let mut new = Table::new();
                new.set_implicit(!members.is_empty());
                merge(&mut new, value)?;
                table.insert(key, Item::Table(new));
            }
            (_, Some(Item::Value(old))) => {
                let comments = old.decor().clone();
                *old = convert(value)?;
                *old.decor_mut() = comments;
            }
            _ => drop(table.insert(key, Item::Value(convert(value)?))),
        }
    }
    Ok(())
}

fn convert(value: &Value) -> Result<toml_edit::Value> {
    Ok(match value {
        // Reading fills `${VAR}` in.
        Value::String(text) => text.replace("${", "$${").into(),
        Value::Array(items) => items.iter().map(convert).collect::<Result<_>>()?,
        Value::Bool(_) | Value::Number(_) => value.to_string().parse()?,
        Value::Null | Value::Object(_) => return Err("only text, numbers, booleans and lists can be written".into()),
    })
}
