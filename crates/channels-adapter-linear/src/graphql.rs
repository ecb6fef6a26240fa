//! The operations, and how one is made.

use channels_adapter_kit::api::{Api, Failed};
use channels_adapter_kit::http::without_effect;
use channels_adapter_kit::token::Tokens;
use channels_adapter_kit::verify::HmacSha256;
use channels_core::adapter::{Failure, PlatformResult, SendKey};
use channels_core::{InstallId, MessageId};
use serde::Serialize;
use serde_json::{Value, json};

use crate::{Linear, failure};

pub(crate) const VIEWER: &str = "query Viewer { viewer { id displayName url app admin } organization { id urlKey } }";
pub(crate) const ISSUE: &str = "query Issue($id: String!) { issue(id: $id) { identifier title description } }";
pub(crate) const PARENT: &str = "query Parent($id: String!) { comment(id: $id) { parentId } }";
pub(crate) const THREAD: &str = "query Thread($id: String!, $after: String) { comment(id: $id) { ...Said \
    issue { id identifier title description creator { id name app } } \
    children(first: 100, after: $after) { nodes { ...Said } pageInfo { hasNextPage endCursor } } } } \
    fragment Said on Comment { id body createdAt user { id name app } botActor { name } externalUser { name } }";
pub(crate) const COMMENT_CREATE: &str =
    "mutation CommentCreate($input: CommentCreateInput!) { commentCreate(input: $input) { success } }";
pub(crate) const COMMENT_UPDATE: &str = "mutation CommentUpdate($id: String!, $body: String!) \
    { commentUpdate(id: $id, input: { body: $body }) { success } }";
pub(crate) const COMMENT_DELETE: &str = "mutation CommentDelete($id: String!) { commentDelete(id: $id) { success } }";
pub(crate) const ACTIVITY_CREATE: &str =
    "mutation ActivityCreate($input: AgentActivityCreateInput!) { agentActivityCreate(input: $input) { success } }";
pub(crate) const REACTIONS: &str =
    "query Reactions($id: String!) { comment(id: $id) { reactions { id emoji user { id } } } }";
pub(crate) const REACTION_CREATE: &str =
    "mutation ReactionCreate($input: ReactionCreateInput!) { reactionCreate(input: $input) { success } }";
pub(crate) const REACTION_DELETE: &str =
    "mutation ReactionDelete($id: String!) { reactionDelete(id: $id) { success } }";
pub(crate) const FILE_UPLOAD: &str = "mutation FileUpload($type: String!, $name: String!, $size: Int!) \
    { fileUpload(contentType: $type, filename: $name, size: $size) \
    { success uploadFile { uploadUrl assetUrl headers { key value } } } }";
pub(crate) const WEBHOOKS: &str =
    "query Webhooks { webhooks(first: 250) { nodes { id label url enabled resourceTypes } } }";
pub(crate) const WEBHOOK_CREATE: &str =
    "mutation WebhookCreate($input: WebhookCreateInput!) { webhookCreate(input: $input) { success } }";
pub(crate) const WEBHOOK_UPDATE: &str = "mutation WebhookUpdate($id: String!, $input: WebhookUpdateInput!) \
    { webhookUpdate(id: $id, input: $input) { success } }";

#[derive(Serialize)]
struct Operation<'a> {
    query: &'a str,
    variables: &'a Value,
}

/// Makes one call, with these tokens in place of the API's own, and gives its `data`.
pub(crate) async fn run(
    api: &Api,
    tokens: Option<&dyn Tokens>,
    query: &str,
    variables: &Value,
) -> Result<Value, Failed> {
    let call = api.post(&[]).json(&Operation { query, variables });
    let mut answer: Value = tokens.into_iter().fold(call, |call, tokens| call.tokens(tokens)).read().await?;
    match answer.get_mut("data").map(Value::take) {
        Some(Value::Object(data)) if data.values().any(|field| field["success"] == false) => {
            Err(Failure::Rejected.because("Linear did not make the change, and gave no reason").into())
        }
        Some(data @ Value::Object(_)) => Ok(data),
        _ => Err(Failure::Rejected.because("the answer holds no GraphQL data: check api_url").into()),
    }
}

/// The id that the message with this key gets. Linear takes any that has the form of a UUID v4, once.
fn id_for(key: &SendKey) -> String {
    let mut bytes = [0; 16];
    bytes.copy_from_slice(&HmacSha256::new("id").sign(&[key.0.as_bytes()]).as_ref()[..16]);
    uuid::Builder::from_random_bytes(bytes).into_uuid().to_string()
}

impl Linear {
    /// Runs a GraphQL operation of your own in this install's workspace, and gives its `data`. It neither paces nor
    /// retries. The adapter must have started.
    ///
    /// ```no_run
    /// # async fn example(linear: &channels_adapter_linear::Linear, thread: &channels_core::ThreadRef)
    /// # -> channels_core::Result<()> {
    /// let query = "query($id: String!) { issue(id: $id) { priority } }";
    /// let data = linear.graphql(&thread.id.install, query, serde_json::json!({ "id": thread.id.room })).await?;
    /// # Ok(()) }
    /// ```
    pub async fn graphql(&self, install: &InstallId, query: &str, variables: Value) -> PlatformResult<Value> {
        Ok(self.call(install, query, variables).await?)
    }

    pub(crate) async fn call(&self, install: &InstallId, query: &str, variables: Value) -> Result<Value, Failed> {
        let stored = self.stored_token(install)?;
        run(&self.api, stored.as_ref().map(|token| token as _), query, &variables).await
    }

    /// A call whose effect people would not see.
    pub(crate) async fn query(&self, install: &InstallId, query: &str, variables: Value) -> PlatformResult<Value> {
        self.graphql(install, query, variables).await.map_err(without_effect)
    }

    /// Creates a comment or an activity, unless an earlier attempt with this key did.
    pub(crate) async fn create(
        &self,
        install: &InstallId,
        mutation: &str,
        key: &SendKey,
        mut input: Value,
    ) -> PlatformResult<MessageId> {
        let id = id_for(key);
        input["id"] = id.as_str().into();
        match self.call(install, mutation, json!({ "input": input })).await {
            Err(failed) if failed.code != failure::EXISTS => Err(failed.error),
            _ => Ok(id.into()),
        }
    }
}
