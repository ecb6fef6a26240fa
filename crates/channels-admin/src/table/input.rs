//! What a handler can take.

use axum::body::Bytes;
use axum::extract::{DefaultBodyLimit, FromRequest, RawPathParams, Request};
use axum::http::{StatusCode, Uri};
use axum::{RequestExt, extract};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;

use super::{Answer, Code, Operation};

const LARGEST_BODY: usize = 1 << 20;

/// A request that has been let in.
pub struct Received {
    uri: Uri,
    id: String,
    body: Bytes,
}

impl Received {
    pub async fn take(mut request: Request) -> Answer<Self> {
        let parameters = request.extract_parts::<RawPathParams>().await;
        let parameters = parameters.map_err(|refusal| Code::Invalid.because(refusal.body_text()))?;
        // Any before the last are those of an application that nests these routes.
        let id = parameters.iter().last().map(|(_, id)| id.to_owned()).unwrap_or_default();
        let uri = request.uri().clone();
        DefaultBodyLimit::max(LARGEST_BODY).apply(&mut request);
        let body = Bytes::from_request(request, &()).await.map_err(|refusal| match refusal.status() {
            StatusCode::PAYLOAD_TOO_LARGE => {
                Code::TooLarge.because(format!("the body is larger than {LARGEST_BODY} bytes"))
            }
            _ => Code::Invalid.because("the body was cut off"),
        })?;
        Ok(Self { uri, id, body })
    }

    /// A misspelt parameter is refused: ignoring one could erase the person of another install.
    pub fn read<I: Input>(&self) -> Answer<I> {
        let known = I::parameters();
        let mut given = form_urlencoded::parse(self.uri.query().unwrap_or_default().as_bytes());
        match given.find(|(name, _)| !known.iter().any(|known| known == name)) {
            Some((name, _)) => {
                Err(Code::Invalid.because(format!("unknown parameter {name:?}; this route takes {known:?}")))
            }
            None => I::read(self),
        }
    }
}

pub trait Input: Sized + 'static {
    fn read(request: &Received) -> Answer<Self>;

    fn describe(operation: &mut Operation<'_>);

    /// The names that it reads from the query.
    fn parameters() -> Vec<String> {
        Vec::new()
    }
}

impl Input for () {
    fn read(_: &Received) -> Answer<Self> {
        Ok(())
    }

    fn describe(_: &mut Operation<'_>) {}
}

impl<A: Input, B: Input> Input for (A, B) {
    fn read(request: &Received) -> Answer<Self> {
        Ok((A::read(request)?, B::read(request)?))
    }

    fn describe(operation: &mut Operation<'_>) {
        A::describe(operation);
        B::describe(operation);
    }

    fn parameters() -> Vec<String> {
        [A::parameters(), B::parameters()].concat()
    }
}

/// The parameter in the path.
pub struct Id(pub String);

impl Input for Id {
    fn read(request: &Received) -> Answer<Self> {
        Ok(Self(request.id.clone()))
    }

    fn describe(operation: &mut Operation<'_>) {
        operation.path_parameter();
    }
}

/// A struct whose fields are parameters of the query.
pub struct Query<T>(pub T);

impl<T: DeserializeOwned + JsonSchema + 'static> Input for Query<T> {
    fn read(request: &Received) -> Answer<Self> {
        let query = extract::Query::try_from_uri(&request.uri);
        Ok(Self(query.map_err(|refusal| Code::Invalid.because(refusal.body_text()))?.0))
    }

    fn describe(operation: &mut Operation<'_>) {
        let schema = operation.inputs.subschema_for::<T>();
        operation.query(schema.as_value());
    }

    fn parameters() -> Vec<String> {
        let schema = T::json_schema(&mut Default::default());
        schema.as_value()["properties"].as_object().into_iter().flat_map(|fields| fields.keys().cloned()).collect()
    }
}

/// The JSON body.
pub struct Body<T>(pub T);

impl<T: DeserializeOwned + JsonSchema + 'static> Input for Body<T> {
    fn read(request: &Received) -> Answer<Self> {
        let invalid = |error: &dyn std::fmt::Display| Code::Invalid.because(format!("the body is not valid: {error}"));
        let mut json = serde_json::Deserializer::from_slice(&request.body);
        let body = serde_path_to_error::deserialize(&mut json).map_err(|error| invalid(&error))?;
        json.end().map_err(|error| invalid(&error))?;
        Ok(Self(body))
    }

    fn describe(operation: &mut Operation<'_>) {
        let schema = operation.inputs.subschema_for::<T>();
        operation.body(schema);
    }
}
