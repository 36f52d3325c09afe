-- Each entity of each call. `is_topic` is the rule of topics.py, by which the page lists calls.
CREATE VIEW coref.entities AS
SELECT dialog_id, occurrence, entity, label, name, type, mentions, pronouns, first_clause, last_clause, is_speaker,
    is_named AND NOT is_speaker AND name IS NOT NULL
        AND coalesce(type, '') NOT IN ('identifier', 'money', 'time') AS is_topic,
    is_final
FROM coref.labels AS l, LATERAL (
    SELECT count(*) AS mentions, count(*) FILTER (WHERE form IN ('pronoun', 'speaker')) AS pronouns,
        min(clause) AS first_clause, max(clause) AS last_clause,
        bool_or(form = 'speaker') AS is_speaker, bool_or(form = 'name') AS is_named
    FROM coref.mentions AS m
    WHERE (m.dialog_id, m.occurrence, m.entity) = (l.dialog_id, l.occurrence, l.entity)
) AS counted
WHERE mentions > 0;

-- What was each call about? Its five most mentioned topics.
CREATE VIEW coref.call_topics AS
SELECT dialog_id, occurrence, started_at, ended_at, end_reason, ARRAY(
    SELECT name FROM coref.entities AS e
    WHERE (e.dialog_id, e.occurrence) = (c.dialog_id, c.occurrence) AND is_topic
    GROUP BY name ORDER BY sum(mentions) DESC, name COLLATE "C" LIMIT 5
) AS topics
FROM coref.calls AS c;

-- Which entities come up most? `mentions` counts their pronouns too.
CREATE VIEW coref.top_entities AS
SELECT name, mode() WITHIN GROUP (ORDER BY type) AS type, count(DISTINCT (dialog_id, occurrence)) AS calls,
    sum(mentions)::bigint AS mentions, sum(pronouns)::bigint AS pronouns
FROM coref.entities
WHERE is_topic
GROUP BY name
ORDER BY mentions DESC, name;

-- Every mention with its entity, link and clause: the rows of `resolve --output csv`.
CREATE VIEW coref.mention_rows AS
SELECT dialog_id, clause, source_id, start_ms, end_ms, speaker, start, "end", m.text, kind, status, entity, label, type,
    antecedent_clause, antecedent_start, antecedent_end, antecedent_text, confidence, c.text AS clause_text, rewrite,
    occurrence, name
FROM coref.mentions AS m
LEFT JOIN coref.labels USING (dialog_id, occurrence, entity)
LEFT JOIN coref.clauses AS c USING (dialog_id, occurrence, clause)
LEFT JOIN coref.links USING (dialog_id, occurrence, clause, start, "end", kind);

-- Every utterance about one entity, whatever words it uses for it.
CREATE VIEW coref.entity_utterances AS
SELECT name, dialog_id, occurrence, entity, label, clause, speaker, start_ms, text, rewrite
FROM (
    SELECT DISTINCT name, dialog_id, occurrence, entity, label, clause
    FROM coref.labels JOIN coref.mentions USING (dialog_id, occurrence, entity)
) AS about
JOIN coref.clauses USING (dialog_id, occurrence, clause);

-- An entity's timeline: who brought it up when, in what words and during which subtask.
CREATE VIEW coref.entity_timeline AS
SELECT name, dialog_id, occurrence, entity, label, started_at,
    row_number() OVER (PARTITION BY name, dialog_id, occurrence, entity ORDER BY clause, start, "end" DESC) AS step,
    clause, start_ms, speaker, m.text AS said, task_stack[cardinality(task_stack)] AS subtask, confidence
FROM coref.labels
JOIN coref.mentions AS m USING (dialog_id, occurrence, entity)
JOIN coref.calls USING (dialog_id, occurrence)
LEFT JOIN coref.clauses USING (dialog_id, occurrence, clause)
LEFT JOIN coref.links USING (dialog_id, occurrence, clause, start, "end", kind);
