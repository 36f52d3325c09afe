CREATE FUNCTION coref.hash(id text) RETURNS bytea LANGUAGE sql STABLE RETURN sha256(convert_to(id, 'UTF8'));

-- Held to the end of the transaction: during a rebalance two sinks can hold one dialog's events.
CREATE FUNCTION coref.lock(dialog text) RETURNS void LANGUAGE sql AS $$
    SELECT pg_advisory_xact_lock(hashtextextended(dialog, 0))
$$;

CREATE FUNCTION coref.erase(dialog text, moment timestamptz DEFAULT now()) RETURNS void LANGUAGE sql AS $$
    SELECT coref.lock(dialog);
    INSERT INTO coref.erasures AS known VALUES (coref.hash(dialog), moment)
    ON CONFLICT (dialog_hash) DO UPDATE SET erased_at = greatest(known.erased_at, moment);
    INSERT INTO coref.erased_events
    SELECT coref.hash(dialog), coref.hash(id) FROM coref.events WHERE dialog_id = dialog;
    DELETE FROM coref.calls WHERE dialog_id = dialog;
$$;

CREATE FUNCTION coref.store_link(dialog text, nth integer, event jsonb) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    m coref.mentions := jsonb_populate_record(NULL::coref.mentions, event->'mention');
    a coref.mentions := jsonb_populate_record(NULL::coref.mentions, event->'antecedent');
    entity_id text := event->>'entity';
BEGIN
    INSERT INTO coref.links VALUES (
        dialog, nth, m.clause, m.start, m."end", m.kind,
        a.clause, a.start, a."end", a.text, (event->'confidence')::float8
    ) ON CONFLICT DO NOTHING;
    -- A verb phrase or sentence is listed by no clause: it becomes a mention when a link points to it.
    INSERT INTO coref.mentions AS known
    VALUES (dialog, nth, a.clause, a.start, a."end", a.kind, a.text, a.form, DEFAULT, entity_id, entity_id)
    ON CONFLICT ON CONSTRAINT mentions_pkey
    DO UPDATE SET live_entity = excluded.entity, entity = excluded.entity WHERE known.entity IS NULL;
END $$;

CREATE FUNCTION coref.store_clause(dialog text, nth integer, event jsonb) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO coref.clauses
    SELECT dialog, nth, clause, speaker, text, rewrite, source_id, start_ms, end_ms, dialog_acts, task_stack, focus
    FROM jsonb_populate_record(NULL::coref.clauses, event)
    ON CONFLICT DO NOTHING;  -- a huge clause comes in parts, which share out its mentions

    INSERT INTO coref.mentions
    SELECT DISTINCT ON (clause, start, "end", kind)
        dialog, nth, clause, start, "end", kind, text, form, status, entity, entity
    FROM jsonb_populate_recordset(NULL::coref.mentions, event->'mentions')
    ON CONFLICT ON CONSTRAINT mentions_pkey DO UPDATE SET status = excluded.status;

    INSERT INTO coref.labels AS known
    SELECT DISTINCT ON (entity) dialog, nth, entity, label, name, type, false
    FROM jsonb_populate_recordset(NULL::coref.labels, event->'mentions')
    WHERE entity IS NOT NULL
    ON CONFLICT ON CONSTRAINT labels_pkey
    DO UPDATE SET label = excluded.label, name = excluded.name, type = excluded.type
    WHERE NOT known.is_final AND (known.label, known.type) IS DISTINCT FROM (excluded.label, excluded.type);
END $$;

-- Each mention is filed by itself, so the chains may come in any number of parts.
CREATE FUNCTION coref.store_chains(dialog text, nth integer, event jsonb) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO coref.labels
    SELECT DISTINCT ON (entity) dialog, nth, entity, label, name, type, true
    FROM jsonb_populate_recordset(NULL::coref.labels, event->'chains')
    ON CONFLICT ON CONSTRAINT labels_pkey
    DO UPDATE SET label = excluded.label, name = excluded.name, type = excluded.type, is_final = true;

    INSERT INTO coref.mentions AS known (dialog_id, occurrence, clause, start, "end", kind, text, form, entity)
    SELECT DISTINCT ON (clause, start, "end", kind)
        dialog, nth, clause, start, "end", kind, text, form, chain->>'entity'
    FROM jsonb_array_elements(event->'chains') AS chain,
        jsonb_populate_recordset(NULL::coref.mentions, chain->'mentions')
    ON CONFLICT ON CONSTRAINT mentions_pkey
    DO UPDATE SET entity = excluded.entity WHERE known.entity IS DISTINCT FROM excluded.entity;
END $$;

-- Applies an event unless it has been applied before, and tells the outcome.
CREATE FUNCTION coref.store(event jsonb, published_at timestamptz) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    dialog text := event->>'dialog_id';
    dialog_key bytea := coref.hash(dialog);
    event_key bytea := coref.hash(event->>'id');
    told integer := CASE WHEN event->'part' = '0' THEN event->'clause' ELSE event->'mention'->'clause' END;
    nth integer;
BEGIN
    PERFORM coref.lock(dialog);
    IF EXISTS (SELECT FROM coref.events WHERE (dialog_id, id) = (dialog, event->>'id')) THEN
        RETURN 'repeated';
    ELSIF EXISTS (SELECT FROM coref.erased_events WHERE (dialog_hash, event_hash) = (dialog_key, event_key)) THEN
        RETURN 'erased';
    END IF;

    -- An erasure takes what came before it. The id is free again for what comes after.
    IF event->>'type' = 'erased' THEN
        PERFORM coref.erase(dialog, published_at);
    END IF;
    IF event->>'type' = 'erased'
        OR published_at < (SELECT erased_at FROM coref.erasures WHERE dialog_hash = dialog_key)
    THEN
        INSERT INTO coref.erased_events VALUES (dialog_key, event_key);
        RETURN 'erased';
    END IF;

    -- A new event about a clause that is already here belongs to a later call under the same id.
    SELECT max(occurrence) INTO nth FROM coref.calls WHERE dialog_id = dialog;
    IF nth IS NULL
        OR EXISTS (SELECT FROM coref.clauses WHERE (dialog_id, occurrence, clause) = (dialog, nth, told))
    THEN
        nth := coalesce(nth, 0) + 1;
        INSERT INTO coref.calls VALUES (dialog, nth, published_at);
    END IF;

    INSERT INTO coref.events VALUES (dialog, event->>'id', nth);
    CASE event->>'type'
        WHEN 'link' THEN PERFORM coref.store_link(dialog, nth, event);
        WHEN 'clause' THEN PERFORM coref.store_clause(dialog, nth, event);
        WHEN 'chains' THEN
            PERFORM coref.store_chains(dialog, nth, event);
            UPDATE coref.calls SET ended_at = published_at, end_reason = event->>'reason'
            WHERE (dialog_id, occurrence) = (dialog, nth);
    END CASE;
    RETURN 'stored';
END $$;
