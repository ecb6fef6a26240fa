//! What an agent offers to the installs that are added at run time.

use std::sync::Arc;

use channels_core::Responder;
use channels_runtime::InstallAdapter;

use crate::AgentBuilder;

impl AgentBuilder {
    /// Takes installs on this adapter, which [`Admin::put_install`](crate::Admin::put_install) adds while the server
    /// runs. The server needs an [`encryption_key`](crate::ServerSettings::encryption_key).
    pub fn installs(self, adapter: InstallAdapter) -> Self {
        self.with(|agent| agent.installs.adapters.push(adapter))
    }

    /// Lets installs choose this model by `name`.
    #[cfg(feature = "providers")]
    pub fn install_model(mut self, name: impl Into<String>, model: impl Into<channels_model::Models>) -> Self {
        let (name, models) = (name.into(), model.into());
        let key = format!("installs.models.{name}");
        let failed = |error: channels_core::ConfigError| channels_core::ConfigError::at(key, error.to_string());
        self.install_models.push((name, Box::new(|env| crate::model::in_order(models, env).map_err(failed))));
        self
    }

    /// The same for your own agent or model.
    pub fn install_responder(mut self, name: impl Into<String>, responder: impl Responder) -> Self {
        self.install_models.push((name.into(), Box::new(|_| Ok(Arc::new(responder)))));
        self
    }

    /// Lets installs have these of the agent's tools and tool sources. They have none by default.
    pub fn install_tools(self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        let names = Vec::from_iter(names.into_iter().map(Into::into));
        self.with(|agent| agent.installs.tools.extend(names))
    }

    /// How many of one install's conversations an instance works on at once. 32 by default.
    pub fn runs_per_install(self, most: usize) -> Self {
        self.with(move |agent| agent.installs.max_concurrent_runs = most)
    }
}
