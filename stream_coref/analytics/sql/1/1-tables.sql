CREATE TABLE coref.schema_versions (version integer PRIMARY KEY);

CREATE TABLE coref.calls (
    dialog_id text,
    occurrence integer,  -- 1, unless the id was used again for a later call
    started_at timestamptz NOT NULL,  -- the Kafka timestamps of its first event and of its chains
    ended_at timestamptz,
    end_reason text,
    PRIMARY KEY (dialog_id, occurrence)
);
CREATE INDEX ON coref.calls (started_at);

-- The events that have been applied.
CREATE TABLE coref.events (
    dialog_id text,
    id text,
    occurrence integer NOT NULL,
    PRIMARY KEY (dialog_id, id),
    FOREIGN KEY (dialog_id, occurrence) REFERENCES coref.calls ON DELETE CASCADE
);

CREATE TABLE coref.clauses (
    dialog_id text,
    occurrence integer,
    clause integer,
    speaker text NOT NULL,
    text text,
    rewrite text,
    source_id text,
    start_ms bigint,
    end_ms bigint,
    dialog_acts text[] NOT NULL,
    task_stack text[] NOT NULL,
    focus text[] NOT NULL,  -- live entity ids
    PRIMARY KEY (dialog_id, occurrence, clause),
    FOREIGN KEY (dialog_id, occurrence) REFERENCES coref.calls ON DELETE CASCADE
);

CREATE TABLE coref.mentions (
    dialog_id text,
    occurrence integer,
    clause integer,
    start integer,
    "end" integer,
    kind text,
    text text,
    form text NOT NULL,  -- speaker, pronoun, name or other
    status text NOT NULL DEFAULT 'new',
    live_entity text,
    entity text,  -- the live one, until the chains arrive
    PRIMARY KEY (dialog_id, occurrence, clause, start, "end", kind),
    FOREIGN KEY (dialog_id, occurrence) REFERENCES coref.calls ON DELETE CASCADE
);
CREATE INDEX ON coref.mentions (dialog_id, occurrence, entity);

-- Keyed by the mention that refers back.
CREATE TABLE coref.links (
    dialog_id text,
    occurrence integer,
    clause integer,
    start integer,
    "end" integer,
    kind text,
    antecedent_clause integer NOT NULL,
    antecedent_start integer NOT NULL,
    antecedent_end integer NOT NULL,
    antecedent_text text,
    confidence double precision NOT NULL,
    PRIMARY KEY (dialog_id, occurrence, clause, start, "end", kind),
    FOREIGN KEY (dialog_id, occurrence) REFERENCES coref.calls ON DELETE CASCADE
);

-- An entity that clustering merged into another keeps its row here, but no mentions. The views leave it out.
CREATE TABLE coref.labels (
    dialog_id text,
    occurrence integer,
    entity text,
    label text,
    name text,  -- the label in lower case and without determiners
    type text,
    is_final boolean NOT NULL,
    PRIMARY KEY (dialog_id, occurrence, entity),
    FOREIGN KEY (dialog_id, occurrence) REFERENCES coref.calls ON DELETE CASCADE
);
CREATE INDEX ON coref.labels (name);

-- What keeps an erased dialog from coming back. An id may be personal itself, so only hashes stay.
CREATE TABLE coref.erasures (dialog_hash bytea PRIMARY KEY, erased_at timestamptz NOT NULL);
CREATE TABLE coref.erased_events (
    dialog_hash bytea REFERENCES coref.erasures ON DELETE CASCADE,
    event_hash bytea,
    PRIMARY KEY (dialog_hash, event_hash)
);

-- Where to find the records that were not events. Their content stays in Kafka.
CREATE TABLE coref.rejected (
    topic text,
    partition integer,
    "offset" bigint,
    reason text NOT NULL,
    PRIMARY KEY (topic, partition, "offset")
);
