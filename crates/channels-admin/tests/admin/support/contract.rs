//! Holds requests and answers to the OpenAPI document. It is stricter than JSON Schema: a field that the document
//! does not name is a fault, and so is a keyword that this cannot check.

use std::sync::LazyLock;

use serde_json::Value;

pub static DOCUMENT: LazyLock<Value> = LazyLock::new(channels_admin::openapi);

/// Each operation's method, path and entry.
pub fn operations() -> impl Iterator<Item = (String, &'static str, &'static Value)> {
    DOCUMENT["paths"].as_object().unwrap().iter().flat_map(|(path, methods)| {
        methods.as_object().unwrap().iter().map(move |(method, entry)| (method.to_uppercase(), path.as_str(), entry))
    })
}

fn operation(method: &str, uri: &str) -> Option<&'static Value> {
    let given: Vec<_> = uri.split('?').next()?.split('/').collect();
    let fits = |path: &str| {
        path.split('/').count() == given.len()
            && path.split('/').zip(&given).all(|(part, given)| part == *given || part.starts_with('{'))
    };
    operations().find(|(own, path, _)| own == method && fits(path)).map(|(.., entry)| entry)
}

/// Gives the operation's id, if the request is for one.
pub fn check(method: &str, uri: &str, status: u16, kind: Option<&str>, body: &Value) -> Option<String> {
    let entry = operation(method, uri)?;
    let answer = resolve(&entry["responses"][if status < 300 { status.to_string() } else { "default".to_owned() }]);
    assert!(answer.is_object(), "{method} {uri}: {status} is not documented");
    match kind.and_then(|kind| kind.split(';').next()) {
        Some(kind) => fits(&answer["content"][kind]["schema"], body)
            .unwrap_or_else(|why| panic!("{method} {uri}: the {kind} answer{why}\n{body:#}")),
        None => assert!(answer["content"].is_null(), "{method} {uri}: the documented body is missing"),
    }
    entry["operationId"].as_str().map(String::from)
}

/// What the server took must be allowed by the document.
pub fn check_request(method: &str, uri: &str, body: &Value) {
    let entry = operation(method, uri).unwrap();
    for (name, _) in form_urlencoded::parse(uri.split_once('?').unwrap_or_default().1.as_bytes()) {
        let parameters = entry["parameters"].as_array().unwrap();
        assert!(parameters.iter().any(|it| it["name"] == *name), "{uri}: {name} is not documented");
    }
    if !body.is_null() {
        fits(&entry["requestBody"]["content"]["application/json"]["schema"], body)
            .unwrap_or_else(|why| panic!("{method} {uri}: the request{why}"));
    }
}

fn resolve(node: &Value) -> &Value {
    node["$ref"].as_str().map_or(node, |path| DOCUMENT.pointer(&path[1..]).unwrap())
}

fn fits(schema: &Value, value: &Value) -> Result<(), String> {
    let rules = match resolve(schema) {
        Value::Object(rules) => rules,
        Value::Bool(true) => return Ok(()),
        _ => return Err(" is not documented".to_owned()),
    };
    let list = |rule: &Value| rule.as_array().cloned().unwrap_or_else(|| vec![rule.clone()]);
    for (keyword, rule) in rules {
        let matching = || list(rule).iter().filter(|choice| fits(choice, value).is_ok()).count();
        let holds = match keyword.as_str() {
            "type" => list(rule).iter().any(|kind| is_of(kind, value)),
            "const" | "enum" => list(rule).contains(value),
            "minimum" => value.as_f64().is_none_or(|number| Some(number) >= rule.as_f64()),
            "anyOf" => matching() > 0,
            "oneOf" => matching() == 1,
            "required" => {
                !value.is_object() || list(rule).iter().all(|name| value.get(name.as_str().unwrap()).is_some())
            }
            "items" | "properties" | "additionalProperties" | "description" | "default" | "format" => true,
            _ => panic!("the keyword {keyword} is not checked"),
        };
        if !holds {
            return Err(format!(" breaks {keyword}: {rule}"));
        }
    }
    let inside = |step: &dyn std::fmt::Display, schema: Option<&Value>, value| {
        fits(schema.unwrap_or(&Value::Null), value).map_err(|why| format!("/{step}{why}"))
    };
    match value {
        _ if !rules.contains_key("type") => Ok(()),
        Value::Array(items) => {
            items.iter().enumerate().try_for_each(|(at, item)| inside(&at, rules.get("items"), item))
        }
        Value::Object(fields) => fields.iter().try_for_each(|(name, field)| {
            let named = rules.get("properties").and_then(|all| all.get(name));
            inside(name, named.or(rules.get("additionalProperties")), field)
        }),
        _ => Ok(()),
    }
}

fn is_of(kind: &Value, value: &Value) -> bool {
    match value {
        Value::Null => kind == "null",
        Value::Bool(_) => kind == "boolean",
        Value::Number(number) => kind == "number" || (kind == "integer" && !number.is_f64()),
        Value::String(_) => kind == "string",
        Value::Array(_) => kind == "array",
        Value::Object(_) => kind == "object",
    }
}

#[test]
fn an_answer_that_strays_from_the_document_is_caught() {
    use serde_json::json;

    let problem = json!({ "$ref": "#/components/schemas/Problem" });
    assert_eq!(fits(&problem, &json!({ "code": "invalid", "message": "no" })), Ok(()));
    for stray in [
        json!({ "code": "invalid" }),
        json!({ "code": "odd", "message": "no" }),
        json!({ "code": "invalid", "message": 1 }),
        json!({ "code": "invalid", "message": "no", "more": 1 }),
    ] {
        assert!(fits(&problem, &stray).is_err(), "{stray}");
    }
}
