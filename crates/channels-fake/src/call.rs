//! A request that reached a fake.

use std::time::Instant;

use channels_core::http::request::Parts;
use channels_core::http::{HeaderMap, Method};
use channels_core::{Bytes, File};
use percent_encoding::percent_decode_str;
use serde_json::{Map, Value};

use crate::Socket;

/// A request that reached the fake.
#[derive(Debug)]
#[non_exhaustive]
pub struct Call {
    /// What faults and counts know it by. See [`World::name`](crate::World::name).
    pub name: String,
    /// Its place among the fake's calls, from 1.
    pub number: usize,
    /// When it came.
    pub at: Instant,
    /// Its method.
    pub method: Method,
    /// Its path as it was sent.
    pub path: String,
    /// Its query, as an object of strings.
    pub query: Value,
    /// Its headers.
    pub headers: HeaderMap,
    /// Its body, read as its `Content-Type` says: JSON, or the text fields of a form as an object of strings. Null for
    /// anything else.
    pub body: Value,
    /// The files of a multipart form, each with the name of its field.
    pub files: Vec<(String, File)>,
    /// Its body as it was sent.
    pub bytes: Bytes,
    /// The WebSocket that it asks for. Take it with [`Reply::upgrade`](crate::Reply::upgrade).
    pub socket: Option<Socket>,
    segments: Vec<String>,
}

impl Call {
    pub(crate) fn read(head: Parts, bytes: Bytes, at: Instant, socket: Option<Socket>) -> Self {
        let path = head.uri.path();
        let mut call = Self {
            name: String::new(),
            number: 0,
            at,
            method: head.method,
            path: path.to_owned(),
            query: form_urlencoded::parse(head.uri.query().unwrap_or_default().as_bytes()).collect(),
            headers: head.headers,
            body: Value::Null,
            files: Vec::new(),
            bytes,
            socket,
            segments: path
                .split('/')
                .skip(1)
                .map(|piece| percent_decode_str(piece).decode_utf8_lossy().into())
                .collect(),
        };
        let kind = call.header("content-type");
        (call.body, call.files) = match kind.split(';').next().unwrap_or_default() {
            "application/json" => (serde_json::from_slice(&call.bytes).unwrap_or_default(), Vec::new()),
            "application/x-www-form-urlencoded" => (form_urlencoded::parse(&call.bytes).collect(), Vec::new()),
            _ => kind.split_once("boundary=").and_then(|(_, mark)| multipart(&call.bytes, mark)).unwrap_or_default(),
        };
        call
    }

    /// The pieces of its path, decoded.
    pub fn segments(&self) -> Vec<&str> {
        self.segments.iter().map(String::as_str).collect()
    }

    /// A header's value, or nothing.
    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default()
    }

    /// Its bearer token, or nothing.
    pub fn bearer(&self) -> &str {
        self.header("authorization").strip_prefix("Bearer ").unwrap_or_default()
    }

    /// Whether its name is this, where each `*` stands for any text: `POST /rooms/*/messages`.
    pub fn is(&self, pattern: &str) -> bool {
        let Some((start, wild)) = pattern.split_once('*') else { return self.name == pattern };
        let (middle, end) = wild.rsplit_once('*').unwrap_or(("", wild));
        let rest = self.name.strip_prefix(start).and_then(|rest| rest.strip_suffix(end));
        rest.and_then(|rest| middle.split('*').try_fold(rest, |rest, piece| Some(rest.split_once(piece)?.1))).is_some()
    }
}

fn multipart(form: &Bytes, boundary: &str) -> Option<(Value, Vec<(String, File)>)> {
    let (mut fields, mut files, mut rest) = (Map::new(), Vec::new(), &form[..]);
    let end = format!("\r\n--{boundary}");
    while let Some((part, after)) = cut(rest, end.as_bytes()) {
        rest = after;
        let (head, content) = cut(part, b"\r\n\r\n")?;
        let head = std::str::from_utf8(head).ok()?;
        let value = |key: &str, end: char| head.split_once(key)?.1.split(end).next();
        let field = value(" name=\"", '"')?.to_owned();
        match value(" filename=\"", '"') {
            Some(name) => {
                let mime_type = value("Content-Type: ", '\r').unwrap_or_default();
                files.push((field, File::new(name, mime_type, form.slice_ref(content))));
            }
            None => drop(fields.insert(field, String::from_utf8_lossy(content).into())),
        }
    }
    Some((fields.into(), files))
}

fn cut<'a>(bytes: &'a [u8], mark: &[u8]) -> Option<(&'a [u8], &'a [u8])> {
    let at = bytes.windows(mark.len()).position(|window| window == mark)?;
    Some((&bytes[..at], &bytes[at + mark.len()..]))
}
