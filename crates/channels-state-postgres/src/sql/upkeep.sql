-- Removes one batch, and says whether there was anything to remove.
CREATE FUNCTION prune(now bigint) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
    removed boolean;
    vacant bytea[];
BEGIN
    DELETE FROM dedupe WHERE id = ANY (ARRAY(
        SELECT id FROM dedupe WHERE expires <= now LIMIT 1000 FOR UPDATE SKIP LOCKED
    ));
    removed := FOUND;
    vacant := ARRAY(SELECT id FROM conversations WHERE vacant_since <= now - 3600000 LIMIT 1000 FOR UPDATE SKIP LOCKED);
    DELETE FROM people WHERE conversation = ANY (vacant);
    DELETE FROM conversations WHERE id = ANY (vacant);
    removed := removed OR FOUND;
    -- Few, since each may be a file.
    DELETE FROM records WHERE id = ANY (ARRAY(
        SELECT id FROM records WHERE expires <= now LIMIT 16 FOR UPDATE SKIP LOCKED
    ));
    RETURN removed OR FOUND;
END $$;

CREATE FUNCTION import_batch(
    new_conversations imported[], new_entries entries[], new_traces traces[], new_people people[], keys dedupe[],
    new_records records[]
) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO conversations
        (id, channel, install, thread, lock, lock_id, followed, last_event, due, unreleased, state, active, vacant_since)
    SELECT *, CASE WHEN state IS NULL AND due IS NULL AND NOT followed THEN clock() END
    FROM unnest(new_conversations) ON CONFLICT DO NOTHING;

    PERFORM FROM (
        SELECT conversation FROM unnest(new_entries) UNION SELECT conversation FROM unnest(new_traces)
        UNION SELECT conversation FROM unnest(new_people)
    ) named WHERE NOT EXISTS (SELECT FROM conversations WHERE id = conversation);
    IF FOUND THEN RAISE 'an item came before its conversation'; END IF;
    INSERT INTO traces SELECT * FROM unnest(new_traces) ON CONFLICT DO NOTHING;
    UPDATE conversations SET vacant_since = NULL
    WHERE id = ANY (ARRAY(SELECT DISTINCT conversation FROM unnest(new_traces))) AND vacant_since + 0 IS NOT NULL;
    INSERT INTO people SELECT * FROM unnest(new_people) ON CONFLICT DO NOTHING;
    WITH added AS (INSERT INTO entries SELECT * FROM unnest(new_entries) ON CONFLICT DO NOTHING RETURNING conversation, log)
    UPDATE conversations SET pending = pending + events, vacant_since = NULL
    FROM (SELECT conversation, count(*) FILTER (WHERE log = 2) AS events FROM added GROUP BY 1) counted
    WHERE id = conversation AND (events > 0 OR vacant_since + 0 IS NOT NULL);

    INSERT INTO dedupe SELECT DISTINCT ON (id) * FROM unnest(keys) ON CONFLICT (id) DO UPDATE SET expires = excluded.expires;
    PERFORM set_record(r) FROM unnest(new_records) r;
END $$;
