-- Record a run of compare, forecast or trajectory, and return its id.
INSERT INTO extremism_data.analyses (kind, label, protocol, settings, seed, model, encoder, fingerprint, notes)
SELECT
    %(kind)s, %(label)s, %(settings)s ->> 'protocol', %(settings)s, (%(settings)s ->> 'seed')::bigint, %(model)s,
    string_agg(value #>> '{}', '@' ORDER BY name), %(fingerprint)s, %(notes)s
FROM extremism_data.settings
WHERE name IN ('encoder', 'revision')
RETURNING analysis_id
