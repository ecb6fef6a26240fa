//! An MCP server with its authorization server, as strict as the specifications allow: discovery, registration,
//! PKCE, a token for one resource, codes and refresh tokens that work once, and sessions tied to their user.

use std::collections::HashMap;
use std::sync::Arc;

use aws_lc_rs::digest::{SHA256, digest};
use axum::http::{HeaderMap, Method, StatusCode, Uri};
use axum::response::{IntoResponse, Redirect, Response};
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use channels_core::Bytes;
use parking_lot::Mutex;
use serde_json::{Value, json};

use crate::support::json_response;

type Form = HashMap<String, String>;

#[derive(Default)]
pub struct State {
    pub url: String,
    /// Whether tools can be listed with no token.
    pub lists_openly: bool,
    pub token_endpoint_is_down: bool,
    pub expires_in: u64,
    /// Each token's user.
    pub tokens: HashMap<String, String>,
    /// Each refresh token's user and client.
    pub refresh_tokens: HashMap<String, (String, String)>,
    pub refreshes: usize,
    /// Each call that ran: the token's user, and the sender that came with it.
    pub calls: Vec<(String, String)>,
    clients: HashMap<String, String>,
    /// Each code's authorization request.
    codes: HashMap<String, Form>,
    count: usize,
}

#[derive(Clone)]
pub struct Provider(pub Arc<Mutex<State>>);

impl Provider {
    pub async fn start(lists_openly: bool) -> Self {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let state = Arc::new(Mutex::new(State { url, lists_openly, expires_in: 3600, ..State::default() }));
        let shared = state.clone();
        let answer = async move |method: Method, uri: Uri, headers: HeaderMap, body: Bytes| {
            shared.lock().answer(&method, &uri, &headers, &body)
        };
        tokio::spawn(axum::serve(listener, axum::Router::new().fallback(answer)).into_future());
        Self(state)
    }

    pub fn mcp_url(&self) -> String {
        self.0.lock().resource()
    }
}

fn refuse(error: &str) -> Response {
    json_response(400, &json!({ "error": error }))
}

impl State {
    fn resource(&self) -> String {
        format!("{}/mcp", self.url)
    }

    fn new_secret(&mut self, kind: &str) -> String {
        self.count += 1;
        format!("{kind}-secret-{}", self.count)
    }

    fn answer(&mut self, method: &Method, uri: &Uri, headers: &HeaderMap, body: &[u8]) -> Response {
        let form = |text: &[u8]| form_urlencoded::parse(text).into_owned().collect::<Form>();
        let (url, json) = (self.url.clone(), serde_json::from_slice(body).unwrap_or_default());
        let document = match (method.as_str(), uri.path()) {
            (_, "/mcp") => return self.mcp(headers, &json),
            ("GET", "/.well-known/oauth-protected-resource/mcp") => {
                json!({ "resource": self.resource(), "authorization_servers": [format!("{url}/auth")], "scopes_supported": ["read"] })
            }
            ("GET", "/.well-known/oauth-authorization-server/auth") => json!({
                "issuer": format!("{url}/auth"), "authorization_endpoint": format!("{url}/auth/authorize"),
                "token_endpoint": format!("{url}/auth/token"), "registration_endpoint": format!("{url}/auth/register"),
                "revocation_endpoint": format!("{url}/auth/revoke"), "response_types_supported": ["code"],
                "code_challenge_methods_supported": ["S256"], "authorization_response_iss_parameter_supported": true,
            }),
            ("POST", "/auth/register") if json["application_type"] == "web" => {
                let id = self.new_secret("client");
                self.clients.insert(id.clone(), json["redirect_uris"][0].as_str().unwrap().to_owned());
                json!({ "client_id": id, "redirect_uris": json["redirect_uris"] })
            }
            ("GET", "/auth/authorize") => return self.authorize(form(uri.query().unwrap().as_bytes())),
            ("POST", "/auth/token") if self.token_endpoint_is_down => return StatusCode::BAD_GATEWAY.into_response(),
            ("POST", "/auth/token") => return self.token(&form(body)).unwrap_or_else(|| refuse("invalid_grant")),
            ("POST", "/auth/revoke") => json!(self.refresh_tokens.remove(&form(body)["token"]).is_some()),
            _ => return StatusCode::NOT_FOUND.into_response(),
        };
        json_response(200, &document)
    }

    /// `user` in the query stands for the login form.
    fn authorize(&mut self, request: Form) -> Response {
        let wanted = [("response_type", "code"), ("code_challenge_method", "S256"), ("scope", "read")];
        let is_valid =
            wanted.iter().all(|(key, value)| request[*key] == *value) && request["resource"] == self.resource();
        if !is_valid || self.clients.get(&request["client_id"]) != request.get("redirect_uri") {
            return refuse("invalid_request");
        }
        let code = self.new_secret("code");
        let outcome = if request["user"].is_empty() { ("error", "access_denied") } else { ("code", &*code) };
        let query = [outcome, ("state", &request["state"]), ("iss", &format!("{}/auth", self.url))];
        let back = reqwest::Url::parse_with_params(&request["redirect_uri"], query).unwrap();
        self.codes.insert(code, request);
        Redirect::to(back.as_str()).into_response()
    }

    fn token(&mut self, form: &Form) -> Option<Response> {
        let (user, client) = if form["grant_type"] == "refresh_token" {
            self.refreshes += 1;
            self.refresh_tokens.remove(&form["refresh_token"])?
        } else {
            let request = self.codes.remove(&form["code"])?;
            let challenge = URL_SAFE_NO_PAD.encode(digest(&SHA256, form["code_verifier"].as_bytes()));
            let is_valid = challenge == request["code_challenge"] && form["redirect_uri"] == request["redirect_uri"];
            is_valid.then(|| (request["user"].clone(), request["client_id"].clone()))?
        };
        if form["client_id"] != client || form["resource"] != self.resource() {
            return None;
        }
        let (token, refresh) = (self.new_secret("access"), self.new_secret("refresh"));
        self.tokens.insert(token.clone(), user.clone());
        self.refresh_tokens.insert(refresh.clone(), (user, client));
        let grant = json!({ "access_token": token, "token_type": "Bearer", "refresh_token": refresh, "expires_in": self.expires_in });
        Some(json_response(200, &grant))
    }

    fn mcp(&mut self, headers: &HeaderMap, body: &Value) -> Response {
        let token = headers.get("authorization").map(|value| value.to_str().unwrap().strip_prefix("Bearer ").unwrap());
        let user = match token.map(|token| self.tokens.get(token)) {
            Some(Some(user)) => user.clone(),
            None if self.lists_openly && body["method"] != "tools/call" => "nobody".to_owned(),
            _ => {
                let challenge =
                    format!("Bearer resource_metadata=\"{}/.well-known/oauth-protected-resource/mcp\"", self.url);
                return (StatusCode::UNAUTHORIZED, [("www-authenticate", challenge)]).into_response();
            }
        };
        let result = match body["method"].as_str() {
            None => return StatusCode::METHOD_NOT_ALLOWED.into_response(),
            Some("server/discover") => {
                let error = json!({ "code": -32601, "message": "No" });
                return json_response(200, &json!({ "jsonrpc": "2.0", "id": body["id"], "error": error }));
            }
            Some("initialize") => json!({
                "protocolVersion": "2025-11-25", "capabilities": { "tools": {} }, "serverInfo": { "name": "crm", "version": "1" },
            }),
            _ if headers["mcp-session-id"] != user => return StatusCode::FORBIDDEN.into_response(),
            _ if body["id"].is_null() => return StatusCode::ACCEPTED.into_response(),
            Some("tools/list") => json!({ "tools": [{ "name": "whoami", "inputSchema": { "type": "object" } }] }),
            Some(_) => {
                let sender = body["params"]["_meta"]["channels/context"]["sender"]["id"].as_str().unwrap();
                self.calls.push((user.clone(), sender.to_owned()));
                json!({ "content": [{ "type": "text", "text": user }] })
            }
        };
        let mut response = json_response(200, &json!({ "jsonrpc": "2.0", "id": body["id"], "result": result }));
        response.headers_mut().insert("mcp-session-id", user.parse().unwrap());
        response
    }
}
