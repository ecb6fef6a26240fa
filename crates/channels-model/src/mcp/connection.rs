//! One server's session: opened when needed, and given up when it fails.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use channels_core::{ConfigError, Error, Result};
use parking_lot::Mutex;
use rmcp::ServiceError;
use rmcp::model::{
    CallToolRequest, CallToolRequestParams, CallToolResult, CancelledNotificationParam, ClientRequest, ErrorCode,
    PingRequest, RequestId, ServerResult, Tool,
};
use rmcp::service::{ClientInitializeError, PeerRequestOptions};
use tokio::time::timeout;

use super::McpConfig;
use super::transport::{Client, Session, Transport};
use crate::secrets::Secrets;

/// Long enough for a launcher such as `npx` to fetch its package.
const START_TIMEOUT: Duration = Duration::from_secs(60);
/// How long a running server may take over a list or a ping.
const ANSWER_TIMEOUT: Duration = Duration::from_secs(20);

/// The server answered 401, and so did nothing.
#[derive(Clone, Debug)]
pub(super) struct Unauthorized(pub String);

impl std::fmt::Display for Unauthorized {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Unauthorized {}

/// rmcp gives a 401 that has no `WWW-Authenticate` header only as text.
fn is_unauthorized(error: &(dyn std::error::Error + 'static)) -> bool {
    let is_bare = || error.to_string().contains("unexpected server response: HTTP 401");
    match (error.downcast_ref::<ServiceError>(), error.downcast_ref::<ClientInitializeError>()) {
        (Some(error @ ServiceError::TransportSend(_)), _) => error.is_authorization_required() || is_bare(),
        (_, Some(error)) => error.is_authorization_required() || is_bare(),
        _ => false,
    }
}

pub(super) struct Connection {
    name: String,
    transport: Transport,
    secrets: Secrets,
    session: Mutex<Option<Arc<Session>>>,
    /// Held while connecting, so that many calls start one server.
    connecting: tokio::sync::Mutex<()>,
    list_changed: Arc<AtomicBool>,
}

impl Connection {
    pub(super) fn new(name: &str, config: &McpConfig) -> Result<Self, ConfigError> {
        let mut secrets = Secrets::default();
        Ok(Self {
            name: name.to_owned(),
            transport: Transport::new(config, &mut secrets)?,
            secrets,
            session: Mutex::default(),
            connecting: tokio::sync::Mutex::default(),
            list_changed: Arc::default(),
        })
    }

    /// Whether the tools may differ from the last list.
    pub(super) fn list_changed(&self) -> bool {
        self.list_changed.load(Ordering::Relaxed)
    }

    pub(super) async fn list(&self) -> Result<Vec<Tool>> {
        let session = self.session().await;
        self.list_changed.store(false, Ordering::Relaxed);
        let session = session?;
        let late = ServiceError::Timeout { timeout: ANSWER_TIMEOUT };
        let tools = timeout(ANSWER_TIMEOUT, session.list_all_tools()).await.unwrap_or(Err(late));
        tools.map_err(|error| {
            self.discard(&session);
            self.failure("did not list its tools", &error)
        })
    }

    /// Sends a call once.
    pub(super) async fn call(self: &Arc<Self>, params: CallToolRequestParams) -> Result<CallToolResult> {
        let session = self.session().await?;
        let request = ClientRequest::CallToolRequest(CallToolRequest::new(params));
        let answer = async {
            let handle = session.send_cancellable_request(request, PeerRequestOptions::no_options()).await?;
            let mut guard = CancelOnDrop { connection: self, session: &session, id: Some(handle.id.clone()) };
            let answer = handle.await_response().await;
            guard.id = None;
            answer
        };
        match answer.await {
            Ok(ServerResult::CallToolResult(result)) => Ok(result),
            Ok(_) => Err(self.error("did not finish the call", &"it wants input or a task, which is not supported")),
            Err(ServiceError::McpError(refusal)) => {
                // A restarted HTTP server may refuse our session with any code.
                if refusal.code != ErrorCode::INVALID_PARAMS && matches!(self.transport, Transport::Http { .. }) {
                    self.discard(&session);
                }
                Err(self.error("refused the call", &refusal.message))
            }
            Err(error) => {
                self.discard(&session);
                Err(self.failure("gave no answer, and the call may or may not have run", &error))
            }
        }
    }

    async fn session(&self) -> Result<Arc<Session>> {
        let _connecting = self.connecting.lock().await;
        if let Some(session) = self.session.lock().clone().filter(|session| !session.is_transport_closed()) {
            return Ok(session);
        }
        self.list_changed.store(true, Ordering::Relaxed);
        let connect = Box::pin(self.transport.connect(Client { list_changed: self.list_changed.clone() }));
        let session = timeout(START_TIMEOUT, connect).await.unwrap_or_else(|late| Err(late.into()));
        let session = Arc::new(session.map_err(|error| self.failure("cannot be reached", &*error))?);
        *self.session.lock() = Some(session.clone());
        Ok(session)
    }

    /// Makes the next call connect again. The session closes when its other calls end.
    fn discard(&self, failed: &Arc<Session>) {
        self.session.lock().take_if(|current| Arc::ptr_eq(current, failed));
    }

    fn failure(&self, what: &str, cause: &(dyn std::error::Error + 'static)) -> Error {
        if is_unauthorized(cause) {
            return Unauthorized(self.error("wants other credentials", &cause).to_string()).into();
        }
        self.error(what, &cause)
    }

    fn error(&self, what: &str, cause: &dyn std::fmt::Display) -> Error {
        format!("the MCP server {:?} {what}: {}", self.name, self.secrets.hide(&cause.to_string())).into()
    }
}

/// Tells the server that nobody waits for a call any more.
struct CancelOnDrop<'a> {
    connection: &'a Arc<Connection>,
    session: &'a Arc<Session>,
    id: Option<RequestId>,
}

impl Drop for CancelOnDrop<'_> {
    fn drop(&mut self) {
        let (Some(id), Ok(runtime)) = (self.id.take(), tokio::runtime::Handle::try_current()) else { return };
        let (connection, session) = (self.connection.clone(), self.session.clone());
        runtime.spawn(async move {
            // The call may have timed out because the whole server hangs.
            let check = async {
                session.notify_cancelled(CancelledNotificationParam::new(Some(id), None)).await?;
                session.send_request(ClientRequest::PingRequest(PingRequest::default())).await
            };
            if !matches!(timeout(ANSWER_TIMEOUT, check).await, Ok(Ok(_) | Err(ServiceError::McpError(_)))) {
                connection.discard(&session);
            }
        });
    }
}
