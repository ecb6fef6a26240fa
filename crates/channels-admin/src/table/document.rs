//! The OpenAPI document.

use axum::http::StatusCode;
use schemars::generate::SchemaSettings;
use schemars::{Schema, SchemaGenerator};
use serde_json::{Value, json};

use super::{Problem, Route};
use crate::guard::Access;

pub const JSON: &str = "application/json";

/// One route's entry, as its input and output fill it in.
pub struct Operation<'a> {
    /// Gives schemas in place, since a type may need less when it is read than it has when it is written.
    pub inputs: &'a mut SchemaGenerator,
    /// Gives references to the document's components.
    pub outputs: &'a mut SchemaGenerator,
    path: &'a str,
    parameters: Vec<Value>,
    entry: Value,
}

impl Operation<'_> {
    pub fn path_parameter(&mut self) {
        let name = self.path.split(['{', '}']).nth(1);
        self.parameters.push(json!({ "name": name, "in": "path", "required": true, "schema": { "type": "string" } }));
    }

    pub fn query(&mut self, fields: &Value) {
        for (name, schema) in fields["properties"].as_object().into_iter().flatten() {
            let required = fields["required"].as_array().is_some_and(|names| names.contains(&json!(name)));
            let mut schema = schema.clone();
            let description = schema.as_object_mut().and_then(|schema| schema.remove("description"));
            self.parameters.push(json!({
                "name": name, "in": "query", "required": required, "schema": schema,
                "description": description.unwrap_or(json!("")),
            }));
        }
    }

    pub fn body(&mut self, schema: Schema) {
        self.entry["requestBody"] = json!({ "required": true, "content": { JSON: { "schema": schema } } });
    }

    pub fn answer(&mut self, status: StatusCode, meaning: &str, content: Option<(&str, Schema)>) {
        let answer = &mut self.entry["responses"][status.as_str()];
        answer["description"] = meaning.into();
        if let Some((kind, schema)) = content {
            answer["content"][kind]["schema"] = schema.into();
        }
    }
}

pub fn document(routes: &[Route]) -> Value {
    let settings = SchemaSettings::draft2020_12().with(|it| it.definitions_path = "/components/schemas".into());
    let mut inputs = settings.clone().with(|it| it.inline_subschemas = true).into_generator();
    let mut outputs = settings.for_serialize().into_generator();
    let mut paths = json!({});
    for route in routes {
        let mut names = route.handler.rsplit("::");
        let mut entry = json!({
            "operationId": names.next(),
            "tags": [names.next()],
            "summary": route.summary,
            "responses": { "default": { "$ref": "#/components/responses/Problem" } },
        });
        if route.access == Access::AdminOrMetrics {
            entry["security"] = json!([{ "adminToken": [] }, { "metricsToken": [] }]);
        }
        let mut operation =
            Operation { inputs: &mut inputs, outputs: &mut outputs, path: &route.path, parameters: Vec::new(), entry };
        (route.describe)(&mut operation);
        if !operation.parameters.is_empty() {
            operation.entry["parameters"] = operation.parameters.into();
        }
        paths[&route.path][route.method.as_str().to_ascii_lowercase()] = operation.entry;
    }
    let problem = outputs.subschema_for::<Problem>();
    let bearer = json!({ "type": "http", "scheme": "bearer" });
    let mut document = json!({
        "openapi": "3.1.0",
        "info": {
            "title": "Channels admin API",
            "version": env!("CARGO_PKG_VERSION"),
            "description": "Times are milliseconds since the Unix epoch. Texts and names are anyone's: show them as text.",
        },
        "security": [{ "adminToken": [] }],
        "paths": paths,
        "components": {
            "securitySchemes": { "adminToken": bearer, "metricsToken": bearer },
            "responses": { "Problem": { "description": "It failed.", "content": { JSON: { "schema": problem } } } },
            "schemas": outputs.take_definitions(true),
        },
    });
    // The same text, whether or not some other crate makes serde_json keep the order of keys.
    document.sort_all_objects();
    document
}
