//! Turns the model that the builder was given into a responder.

use std::sync::Arc;

use channels_core::{ConfigError, Env, Responder};
#[cfg(feature = "providers")]
use channels_model::{Fallback, Model, ModelConfig, Models};

/// Makes the responder, or another such part, once the environment is known.
pub type Choice<T = dyn Responder> = Box<dyn FnOnce(&Env) -> Result<Arc<T>, ConfigError> + Send>;

#[cfg(feature = "providers")]
pub fn in_order(Models(models): Models, env: &Env) -> Result<Arc<dyn Responder>, ConfigError> {
    let models = models.into_iter().map(|model| by_name(model, env)).collect::<Result<Vec<_>, _>>()?;
    match &models[..] {
        [only] => Ok(only.clone()),
        _ => Ok(Arc::new(Fallback::new(models)?)),
    }
}

#[cfg(feature = "providers")]
fn by_name(config: ModelConfig, env: &Env) -> Result<Arc<dyn Responder>, ConfigError> {
    match config.id.split_once('/').unwrap_or((&config.id, "")) {
        (provider, repository) if provider.eq_ignore_ascii_case("local") => embedded(repository),
        _ => Ok(Arc::new(Model::new(config, env)?)),
    }
}

#[cfg(feature = "local")]
fn embedded(repository: &str) -> Result<Arc<dyn Responder>, ConfigError> {
    use channels_model_local::{DEFAULT_MODEL, LocalModel};
    Ok(Arc::new(LocalModel::new(if repository.is_empty() { DEFAULT_MODEL } else { repository })))
}

#[cfg(all(feature = "providers", not(feature = "local")))]
fn embedded(_: &str) -> Result<Arc<dyn Responder>, ConfigError> {
    Err(ConfigError::new("this build has no embedded model; build it with `--features local`"))
}
