//! The Lua scripts, each put together from the parts that it needs.
//!
//! A script with a `#!lua` line is refused whole when the server's memory or disk is full, and is never stopped for
//! that once it has begun. `allow-oom` lets leases and pruning go on in full memory.

use std::sync::LazyLock;

pub struct Script {
    pub source: &'static str,
    pub hash: String,
}

macro_rules! scripts {
    ($($name:ident: $flags:literal, $($part:literal)*;)*) => {$(
        pub static $name: LazyLock<Script> = LazyLock::new(|| {
            let source = concat!(
                "#!lua", $flags, "\n", include_str!("lua/common.lua"), $(include_str!(concat!("lua/", $part, ".lua"))),*
            );
            Script { source, hash: redis::Script::new(source).get_hash().to_owned() }
        });
    )*};
}

scripts! {
    OPEN: " flags=allow-oom", "open";
    ACCEPT: "", "logs" "traces" "conversations" "accept";
    CLAIM: " flags=allow-oom", "logs" "traces" "conversations" "claim";
    RENEW: " flags=allow-oom", "logs" "traces" "conversations" "renew";
    COMMIT: "", "logs" "traces" "conversations" "records" "commit";
    READ: " flags=no-writes", "logs" "read";
    STATE: " flags=no-writes", "logs" "traces" "conversations" "state";
    PUT: "", "records" "put";
    LIST: " flags=no-writes", "records" "list";
    PRUNE: " flags=allow-oom", "logs" "traces" "conversations" "records" "prune";
    FIND_TRACES: " flags=no-writes", "traces" "find_traces";
    ACTIVE: " flags=no-writes", "traces" "active";
    HOLDINGS: " flags=no-writes", "traces" "records" "holdings";
    PRUNE_TRACES: " flags=allow-oom", "logs" "traces" "conversations" "prune_traces";
    EXPORT_DEDUPE: " flags=no-writes", "export_dedupe";
    EXPORT_CONVERSATIONS: " flags=no-writes", "logs" "traces" "conversations" "export_conversations";
    IMPORT: "", "logs" "traces" "conversations" "records" "import";
}
