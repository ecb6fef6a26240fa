//! Where Microsoft's services are, in each of its clouds.

use schemars::JsonSchema;
use serde::Deserialize;

/// One of Microsoft's clouds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Cloud {
    /// The commercial cloud.
    #[default]
    Public,
    /// US Government GCC.
    Gcc,
    /// US Government GCC High.
    GccHigh,
    /// US Department of Defense.
    Dod,
    /// Operated by 21Vianet.
    China,
}

pub(crate) struct Hosts {
    pub login: &'static str,
    /// The directory that gives multi-tenant bots their tokens.
    pub shared_tenant: &'static str,
    /// Who signs requests. It names the scope of the bot's own token too.
    pub issuer: &'static str,
    pub keys: &'static str,
    /// The service URL for a conversation that the bot starts. Only its origin ever gets the bot's token.
    pub service: &'static str,
    pub graph: &'static str,
    /// Where people's files are kept.
    pub storage: &'static [&'static str],
}

const PUBLIC: Hosts = Hosts {
    login: "https://login.microsoftonline.com",
    shared_tenant: "botframework.com",
    issuer: "https://api.botframework.com",
    keys: "https://login.botframework.com/v1/.well-known/openidconfiguration",
    service: "https://smba.trafficmanager.net/teams/",
    graph: "https://graph.microsoft.com",
    storage: &["*.sharepoint.com"],
};

const GCC_HIGH: Hosts = Hosts {
    login: "https://login.microsoftonline.us",
    shared_tenant: "MicrosoftServices.onmicrosoft.us",
    issuer: "https://api.botframework.us",
    keys: "https://login.botframework.azure.us/v1/.well-known/openidconfiguration",
    service: "https://smba.infra.gov.teams.microsoft.us/teams/",
    graph: "https://graph.microsoft.us",
    storage: &["*.sharepoint.us"],
};

impl Cloud {
    pub(crate) fn hosts(self) -> Hosts {
        match self {
            Self::Public => PUBLIC,
            Self::Gcc => Hosts { service: "https://smba.infra.gcc.teams.microsoft.com/teams/", ..PUBLIC },
            Self::GccHigh => GCC_HIGH,
            Self::Dod => Hosts {
                service: "https://smba.infra.dod.teams.microsoft.us/teams/",
                graph: "https://dod-graph.microsoft.us",
                storage: &["*.sharepoint-mil.us"],
                ..GCC_HIGH
            },
            Self::China => Hosts {
                login: "https://login.partner.microsoftonline.cn",
                shared_tenant: "microsoftservices.partner.onmschina.cn",
                issuer: "https://api.botframework.azure.cn",
                keys: "https://login.botframework.azure.cn/v1/.well-known/openidconfiguration",
                service: "https://msteams.botframework.azure.cn/teams/",
                graph: "https://microsoftgraph.chinacloudapi.cn",
                storage: &["*.sharepoint.cn"],
            },
        }
    }
}
