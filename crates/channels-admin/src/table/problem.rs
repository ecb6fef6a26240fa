//! How a request fails.

use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use channels_core::admin::AdminError;
use schemars::JsonSchema;
use serde::Serialize;

/// Why a request failed.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Problem {
    /// The kind of failure, for programs.
    code: Code,
    /// The cause, for people.
    message: String,
}

/// The kinds of failure.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Code {
    /// 400. The request makes no sense, and would not if it were repeated.
    Invalid,
    /// 401. The token is missing or wrong.
    Unauthorized,
    /// 403. The token does not open this route, or the caller is a page on another origin.
    Forbidden,
    /// 404. There is no such thing.
    NotFound,
    /// 405. The route does not take this method.
    MethodNotAllowed,
    /// 413. The body is larger than 1 MiB.
    TooLarge,
    /// 503. The store or the platform could not do it now. A change may have been stored all the same.
    Unavailable,
}

impl Code {
    pub fn because(self, message: impl Into<String>) -> Problem {
        Problem { code: self, message: message.into() }
    }
}

impl From<AdminError> for Problem {
    fn from(error: AdminError) -> Self {
        match error {
            AdminError::NotFound(why) => Code::NotFound.because(why),
            AdminError::Invalid(why) => Code::Invalid.because(why),
            AdminError::Unavailable(why) => Code::Unavailable.because(why),
        }
    }
}

impl From<channels_core::Error> for Problem {
    fn from(error: channels_core::Error) -> Self {
        AdminError::from(error).into()
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        let status = match self.code {
            Code::Invalid => StatusCode::BAD_REQUEST,
            Code::Unauthorized => StatusCode::UNAUTHORIZED,
            Code::Forbidden => StatusCode::FORBIDDEN,
            Code::NotFound => StatusCode::NOT_FOUND,
            Code::MethodNotAllowed => StatusCode::METHOD_NOT_ALLOWED,
            Code::TooLarge => StatusCode::PAYLOAD_TOO_LARGE,
            Code::Unavailable => StatusCode::SERVICE_UNAVAILABLE,
        };
        let mut response = (status, axum::Json(&self)).into_response();
        if self.code == Code::Unauthorized {
            response.headers_mut().insert(header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
        }
        response
    }
}
