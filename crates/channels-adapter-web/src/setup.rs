//! `channels connect` and `channels doctor`. There is no platform, so all there is to check is who gets in.

use channels_core::adapter::PlatformResult;
use channels_core::setup::{Finding, Setup, Step};
use channels_core::{ExposeSecret, async_trait};

use crate::Web;
use crate::identity::Identity;

pub(crate) const CONNECT: &[Step] = &[Step::ByHand("Open the Chat link that `channels serve` prints.")];

const SHORTEST_SAFE_TOKEN: usize = 16;

#[async_trait]
impl Setup for Web {
    async fn check(&self) -> PlatformResult<Vec<Finding>> {
        Ok(match &self.identity {
            Identity::Tokens(users) => {
                let weak = users.iter().filter(|(_, token)| token.expose_secret().len() < SHORTEST_SAFE_TOKEN);
                let fix = "Replace it with the output of `openssl rand -hex 32`.";
                weak.map(|(name, _)| Finding::warning(format!("the token of {name} is short enough to guess"), fix))
                    .collect()
            }
            Identity::Jwt(users) => vec![match users.verifier.check_keys().await {
                Ok(()) => Finding::fine("the keys that verify tokens are at hand"),
                Err(error) => Finding::broken(error.to_string(), "Check `jwks_url` and `issuer` under `jwt`."),
            }],
            Identity::Callback(_) | Identity::Owner(_) => Vec::new(),
        })
    }
}
