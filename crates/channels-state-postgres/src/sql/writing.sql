CREATE FUNCTION refusal(e incoming, c conversations) RETURNS text LANGUAGE sql IMMUTABLE AS $$
    SELECT CASE WHEN e.only_if_followed AND c.followed IS NOT TRUE THEN 'not followed'
                WHEN coalesce(c.pending, 0) >= e.max_pending THEN 'full' END
$$;

-- The caller guards the event's two ids.
CREATE FUNCTION take(e incoming) RETURNS answer LANGUAGE plpgsql AS $$
DECLARE
    now bigint := clock();
    c conversations;
    result answer;
    leasing boolean;
BEGIN
    IF (SELECT expires FROM dedupe WHERE id = e.dedupe_id) > now THEN
        result.outcome := 'duplicate';
        RETURN result;
    END IF;
    -- Locking a row is a write, which an event that is dropped must not cost.
    SELECT * INTO c FROM conversations WHERE id = e.id;
    IF FOUND AND refusal(e, c) IS NULL THEN
        SELECT * INTO c FROM conversations WHERE id = e.id FOR UPDATE;
        now := clock();
    END IF;
    result.outcome := refusal(e, c);
    IF result.outcome IS NOT NULL THEN RETURN result; END IF;

    IF c.lease IS NULL THEN
        c.lock := e.lock;
        c.lock_id := e.lock_id;
        c.due := least(c.due, now);
    END IF;
    leasing := e.lease_for IS NOT NULL AND c.due <= now;
    IF leasing AND c.lock_id IS NOT NULL THEN leasing := take_lock(c.lock_id, now); END IF;
    IF leasing THEN
        c.lease := nextval('leases');
        c.due := now + e.lease_for;
    END IF;
    result.interrupted := c.unreleased IS TRUE;
    IF c.id IS NULL THEN
        INSERT INTO conversations
            (id, channel, install, thread, lock, lock_id, followed, last_event, pending, due, lease, unreleased, active)
        VALUES (e.id, e.channel, e.install, e.thread, c.lock, c.lock_id, e.follow, 1, 1, c.due, c.lease, leasing, e.rank)
        RETURNING * INTO c;
    ELSE
        UPDATE conversations
        SET lock = c.lock, lock_id = c.lock_id, followed = followed OR e.follow, last_event = last_event + 1,
            pending = pending + 1, due = c.due, lease = c.lease, unreleased = unreleased OR leasing, vacant_since = NULL,
            active = greatest(active, e.rank)
        WHERE id = e.id RETURNING * INTO c;
    END IF;
    INSERT INTO entries VALUES (e.id, 2, c.last_event, e.person, e.payload);
    IF e.rank IS NOT NULL THEN
        INSERT INTO traces VALUES (e.id, c.last_event, e.channel, e.rank, now, e.message, e.person, false, e.trace);
        IF e.person IS NOT NULL THEN INSERT INTO people VALUES (e.id, e.person) ON CONFLICT DO NOTHING; END IF;
    END IF;
    INSERT INTO dedupe VALUES (e.dedupe_id, e.channel, e.install, e.dedupe_key, now + e.dedupe_ttl)
    ON CONFLICT (id) DO UPDATE SET expires = excluded.expires;
    IF leasing THEN RETURN leased(c, result.interrupted); END IF;
    result.outcome := 'stored';
    RETURN result;
END $$;

CREATE FUNCTION accept(events incoming[]) RETURNS SETOF answer LANGUAGE plpgsql AS $$
DECLARE
    e incoming;
BEGIN
    PERFORM guard(ARRAY(SELECT unnest(ARRAY[id, dedupe_id]) FROM unnest(events)));
    IF cardinality(events) > 1 THEN PERFORM lock_in_order(ARRAY(SELECT id FROM unnest(events))); END IF;
    FOREACH e IN ARRAY events LOOP
        RETURN NEXT take(e);
    END LOOP;
END $$;

-- A record without a value is one to delete. The caller guards its id.
CREATE FUNCTION set_record(r records) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    IF r.value IS NULL THEN
        DELETE FROM records WHERE id = r.id;
    ELSE
        INSERT INTO records SELECT r.* ON CONFLICT (id) DO UPDATE
        SET expires = excluded.expires, owner = excluded.owner, person = excluded.person, value = excluded.value;
    END IF;
END $$;

CREATE FUNCTION put(r records, compare boolean, expected bytea) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    PERFORM guard(ARRAY[r.id]);
    IF compare AND expected IS DISTINCT FROM
        (SELECT value FROM records WHERE id = r.id AND coalesce(expires > clock(), true))
    THEN
        RETURN false;
    END IF;
    PERFORM set_record(r);
    RETURN true;
END $$;

-- It returns nulls if the lease no longer works.
CREATE FUNCTION apply(
    target bytea, held bigint, by_writer bigint, by_serial bigint, new_state bytea, follow boolean,
    appended entries[], removed_logs smallint[], removed_numbers bigint[], written records[], forward incoming[],
    seen bigint, releasing boolean, next_due bigint,
    revised revision[], joined bytea[], forgetting boolean, forgotten bytea, OUT released boolean, OUT newest bigint
) LANGUAGE plpgsql AS $$
DECLARE
    c record;
    entry entries;
    change revision;
    r records;
    e incoming;
    handled bigint := 0;
BEGIN
    IF cardinality(written) + cardinality(forward) > 0 THEN
        PERFORM guard(ARRAY(
            SELECT id FROM unnest(written) UNION ALL SELECT unnest(ARRAY[id, dedupe_id]) FROM unnest(forward)
        ));
        PERFORM lock_in_order(target || ARRAY(SELECT id FROM unnest(forward)));
    END IF;
    SELECT writer, serial, last_event INTO c FROM conversations WHERE id = target AND lease = held FOR UPDATE;
    IF NOT FOUND THEN RETURN; END IF;
    -- A commit that its sender gave up on may still arrive, after the repeat and those that followed it.
    IF c.writer = by_writer AND c.serial > by_serial THEN RAISE 'a later commit has overtaken this one'; END IF;

    IF NOT follow AND c.last_event > seen THEN
        PERFORM FROM entries WHERE conversation = target AND log = 2 AND number > seen LIMIT 1;
        IF FOUND THEN follow := NULL; END IF;
    END IF;
    FOREACH entry IN ARRAY appended LOOP
        INSERT INTO entries SELECT entry.* ON CONFLICT (conversation, log, number)
        DO UPDATE SET person = excluded.person, payload = excluded.payload;
    END LOOP;
    FOR i IN 1 .. cardinality(removed_logs) LOOP
        DELETE FROM entries WHERE conversation = target AND log = removed_logs[i] AND number = removed_numbers[i];
        IF FOUND AND removed_logs[i] = 2 THEN handled := handled + 1; END IF;
    END LOOP;
    UPDATE conversations
    SET state = coalesce(new_state, state), followed = coalesce(follow, followed), pending = pending - handled,
        writer = by_writer, serial = by_serial
    WHERE id = target RETURNING last_event INTO newest;
    FOREACH change IN ARRAY revised LOOP
        PERFORM revise(target, change);
    END LOOP;
    IF cardinality(joined) > 0 THEN INSERT INTO people SELECT target, unnest(joined) ON CONFLICT DO NOTHING; END IF;
    IF forgetting THEN PERFORM forget(target, forgotten); END IF;
    FOREACH r IN ARRAY written LOOP
        PERFORM set_record(r);
    END LOOP;
    FOREACH e IN ARRAY forward LOOP
        e.lease_for := NULL;
        PERFORM take(e);
        IF e.id = target THEN SELECT last_event INTO newest FROM conversations WHERE id = target; END IF;
    END LOOP;

    released := releasing;
    IF released AND newest > seen THEN
        released := NOT EXISTS (SELECT FROM entries WHERE conversation = target AND log = 2 AND number > seen);
    END IF;
    IF released THEN
        UPDATE conversations SET lease = NULL, unreleased = false, due = next_due, vacant_since = CASE
            WHEN state IS NULL AND NOT followed AND next_due IS NULL AND is_empty(target) THEN clock()
        END WHERE id = target;
    END IF;
END $$;
