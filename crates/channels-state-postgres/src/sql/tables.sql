-- Times are milliseconds since the Unix epoch, by this server's clock. Names are bytea, since text cannot hold NUL.
-- An id is the SHA-256 of a row's names, which may be too long for an index.

CREATE TABLE conversations (
    id           bytea PRIMARY KEY,
    channel      bytea NOT NULL,
    install      bytea NOT NULL,
    thread       bytea NOT NULL,
    lock         bytea,
    lock_id      bytea,
    followed     boolean NOT NULL,
    -- The number of the newest event that the inbox has ever held.
    last_event   bigint NOT NULL,
    -- When it is next due. While it is leased, when the lease runs out.
    due          bigint,
    -- Whether its last lease has not been released.
    unreleased   boolean NOT NULL,
    state        bytea,
    -- How many entries the inbox holds.
    pending      bigint NOT NULL DEFAULT 0,
    -- The lease that works.
    lease        bigint,
    -- The handle that committed last, and its count of commits then.
    writer       bigint,
    serial       bigint,
    -- Set only while it holds nothing.
    vacant_since bigint,
    -- The highest rank that one of its traces has had.
    active       bigint
) WITH (autovacuum_vacuum_scale_factor = 0.02); -- Idle rows must not put off cleaning up after the busy ones.
CREATE INDEX conversations_due ON conversations (channel, due) WHERE due IS NOT NULL;
CREATE INDEX conversations_vacant ON conversations (vacant_since) WHERE vacant_since IS NOT NULL;
CREATE INDEX conversations_active ON conversations (channel, active) WHERE active IS NOT NULL;
CREATE UNIQUE INDEX conversations_locks ON conversations (lock_id) WHERE lock_id IS NOT NULL AND lease IS NOT NULL;

CREATE SEQUENCE leases;

CREATE TABLE entries (
    conversation bytea NOT NULL,
    -- 0 memory, 1 transcript, 2 inbox, 3 outbox.
    log          smallint NOT NULL,
    number       bigint NOT NULL CHECK (number > 0),
    person       bytea,
    payload      bytea NOT NULL,
    PRIMARY KEY (conversation, log, number)
) WITH (autovacuum_vacuum_scale_factor = 0.02);

CREATE TABLE traces (
    conversation bytea NOT NULL,
    number       bigint NOT NULL,
    channel      bytea NOT NULL,
    rank         bigint NOT NULL,
    stored       bigint NOT NULL,
    message      bytea,
    person       bytea,
    flagged      boolean NOT NULL,
    payload      bytea NOT NULL,
    PRIMARY KEY (conversation, number)
) WITH (fillfactor = 80); -- A revision that fits beside its trace touches no index.
CREATE INDEX traces_by_rank ON traces (channel, rank);
CREATE INDEX traces_flagged ON traces (channel, rank) WHERE flagged;
CREATE INDEX traces_by_message ON traces (sha256(sha256(channel) || message), rank) WHERE message IS NOT NULL;

CREATE TABLE people (
    conversation bytea NOT NULL,
    person       bytea NOT NULL
);
CREATE UNIQUE INDEX people_of_conversation ON people (conversation, sha256(person));
CREATE INDEX people_by_person ON people (sha256(person));

CREATE TABLE dedupe (
    id      bytea PRIMARY KEY,
    channel bytea NOT NULL,
    install bytea NOT NULL,
    key     bytea NOT NULL,
    expires bigint NOT NULL
);
CREATE INDEX dedupe_expiry ON dedupe (expires);

CREATE TABLE records (
    id      bytea PRIMARY KEY,
    space   bytea NOT NULL,
    name    bytea NOT NULL,
    expires bigint,
    owner   bytea,
    person  bytea,
    value   bytea NOT NULL
);
-- Not compressed, so that a slice of a large value is read without the rest.
ALTER TABLE records ALTER value SET STORAGE EXTERNAL;
CREATE INDEX records_in_order ON records (sha256(space), substr(name, 1, 1024));
CREATE INDEX records_expiry ON records (expires) WHERE expires IS NOT NULL;
CREATE INDEX records_by_person ON records (sha256(person)) WHERE person IS NOT NULL;

-- An event to store.
CREATE TYPE incoming AS (
    id bytea, channel bytea, install bytea, thread bytea, lock bytea, lock_id bytea,
    dedupe_id bytea, dedupe_key bytea, dedupe_ttl bigint,
    only_if_followed boolean, follow boolean, max_pending bigint, lease_for bigint, person bytea, payload bytea,
    rank bigint, message bytea, trace bytea
);

-- A trace's new content. One without a payload is to be removed.
CREATE TYPE revision AS (number bigint, flagged boolean, payload bytea);

-- A conversation as it is imported.
CREATE TYPE imported AS (
    id bytea, channel bytea, install bytea, thread bytea, lock bytea, lock_id bytea,
    followed boolean, last_event bigint, due bigint, unreleased boolean, state bytea, active bigint
);

-- A leased conversation with its inbox and outbox, or else only `outcome` or only `next_due`.
CREATE TYPE answer AS (
    outcome text, next_due bigint, channel bytea, install bytea, thread bytea,
    lease bigint, interrupted boolean, followed boolean, state bytea, last_event bigint, entries entries[]
);
