-- The callers of these two hold the conversation's row.

CREATE FUNCTION revise(target bytea, r revision) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    IF r.payload IS NULL THEN
        DELETE FROM traces WHERE conversation = target AND number = r.number;
    ELSE
        UPDATE traces SET flagged = r.flagged, payload = r.payload WHERE conversation = target AND number = r.number;
    END IF;
END $$;

-- Without a person it forgets everything.
CREATE FUNCTION forget(target bytea, forgotten bytea) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM people WHERE conversation = target AND coalesce(person = forgotten, true) AND NOT EXISTS (
        SELECT FROM entries WHERE conversation = target AND log = 2 AND entries.person = people.person
    );
    IF forgotten IS NULL THEN
        UPDATE conversations
        SET state = NULL, active = CASE WHEN EXISTS (SELECT FROM traces WHERE conversation = target) THEN active END
        WHERE id = target;
    END IF;
END $$;

CREATE FUNCTION is_empty(target bytea) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    RETURN NOT EXISTS (SELECT FROM entries WHERE conversation = target)
        AND NOT EXISTS (SELECT FROM traces WHERE conversation = target);
END $$;

-- Removes one batch, and says whether there was anything to remove. It takes the conversations' rows first, as a
-- commit does, so that one of the two sees when a conversation has become vacant.
CREATE FUNCTION prune_traces(wanted bytea, upto bigint) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
    expired record;
    removed boolean := false;
BEGIN
    FOR expired IN SELECT conversation, number FROM traces WHERE channel = wanted AND rank <= upto ORDER BY rank LIMIT 256 LOOP
        PERFORM FROM conversations WHERE id = expired.conversation FOR UPDATE SKIP LOCKED;
        CONTINUE WHEN NOT FOUND;
        DELETE FROM traces WHERE conversation = expired.conversation AND number = expired.number;
        UPDATE conversations SET vacant_since = clock()
        WHERE id = expired.conversation AND state IS NULL AND NOT followed AND due IS NULL AND is_empty(id);
        removed := true;
    END LOOP;
    RETURN removed;
END $$;
