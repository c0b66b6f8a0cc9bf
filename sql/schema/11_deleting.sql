-- Deleting a post deletes all that was derived from it, and an embedding goes with its last chunk.

-- Embedding holds this lock shared, a batch at a time. Without it, a batch could score a post that is gone,
-- or count on an embedding that is about to go.
CREATE FUNCTION extremism_derived.lock_vectors() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    PERFORM pg_advisory_xact_lock(hashtext('extremism'), hashtext('vectors'));
    RETURN NULL;
END $$;

CREATE OR REPLACE TRIGGER lock_vectors BEFORE DELETE ON extremism_data.posts
FOR EACH STATEMENT EXECUTE FUNCTION extremism_derived.lock_vectors();

CREATE FUNCTION extremism_derived.delete_dependants() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    hashes uuid[];
BEGIN
    DELETE FROM extremism_data.texts WHERE post_id IN (SELECT post_id FROM gone);
    DELETE FROM extremism_data.queue WHERE post_id IN (SELECT post_id FROM gone);
    DELETE FROM extremism_data.embed_failures WHERE post_id IN (SELECT post_id FROM gone);
    DELETE FROM extremism_data.post_vectors WHERE post_id IN (SELECT post_id FROM gone);
    WITH chunk AS (DELETE FROM extremism_data.chunks WHERE post_id IN (SELECT post_id FROM gone) RETURNING hash)
    SELECT array_agg(hash) INTO hashes FROM chunk;
    DELETE FROM extremism_data.embeddings AS embedding
    WHERE hash IN (SELECT unnest(hashes))
        AND NOT EXISTS (SELECT FROM extremism_data.chunks AS chunk WHERE chunk.hash = embedding.hash);
    RETURN NULL;
END $$;

CREATE OR REPLACE TRIGGER delete_dependants AFTER DELETE ON extremism_data.posts
REFERENCING OLD TABLE AS gone FOR EACH STATEMENT EXECUTE FUNCTION extremism_derived.delete_dependants();
