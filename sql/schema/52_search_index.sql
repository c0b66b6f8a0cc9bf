-- The index behind search by text and by example.
--
-- A post's signature is the signs of its mean vector, after the study's centre is taken off. Search picks
-- candidates by Hamming distance, and then scores them exactly. IVFFlat rather than HNSW: on bits it builds in
-- seconds, and takes under half the space.

-- The cast to bit(1024) pads a shorter vector and cuts a longer one.
CREATE TABLE extremism_derived.signatures (post_id bigint PRIMARY KEY, signature bit(1024) NOT NULL);

-- One row, once the study is large enough for an index. `posts` and `lists` are as of the index's last build.
CREATE TABLE extremism_derived.search_index (centre vector NOT NULL, posts bigint, lists integer);

-- Scored posts with no signature yet. Embedding pays only for this row, and search scores them all exactly.
CREATE TABLE extremism_derived.unindexed (post_id bigint PRIMARY KEY);

CREATE FUNCTION extremism_derived.note_unindexed() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO extremism_derived.unindexed SELECT post_id FROM added;
    RETURN NULL;
END $$;

CREATE OR REPLACE TRIGGER note_unindexed AFTER INSERT ON extremism_data.post_vectors
REFERENCING NEW TABLE AS added FOR EACH STATEMENT EXECUTE FUNCTION extremism_derived.note_unindexed();

CREATE FUNCTION extremism_derived.drop_signatures() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM extremism_derived.unindexed WHERE post_id IN (SELECT post_id FROM gone);
    DELETE FROM extremism_derived.signatures WHERE post_id IN (SELECT post_id FROM gone);
    -- An emptied study may change its encoder.
    DELETE FROM extremism_derived.search_index WHERE NOT EXISTS (SELECT FROM extremism_derived.signatures);
    RETURN NULL;
END $$;

CREATE OR REPLACE TRIGGER drop_signatures AFTER DELETE ON extremism_data.post_vectors
REFERENCING OLD TABLE AS gone FOR EACH STATEMENT EXECUTE FUNCTION extremism_derived.drop_signatures();

-- Whether at least this many scored posts are outside the index. A study below 20,000 needs none.
CREATE FUNCTION extremism_derived.index_is_due(backlog integer) RETURNS boolean LANGUAGE sql STABLE
RETURN CASE
    WHEN EXISTS (SELECT FROM extremism_derived.search_index)
        THEN EXISTS (SELECT FROM extremism_derived.unindexed OFFSET backlog - 1)
    ELSE EXISTS (SELECT FROM extremism_data.post_vectors OFFSET 20000 - 1)
END;

-- Bring every scored post into the index. Its lists are drawn again each time the study doubles.
-- Drawing 1,000 lists takes about 220 MB.
CREATE FUNCTION extremism_derived.update_index() RETURNS void
LANGUAGE plpgsql SET jit = off SET maintenance_work_mem = '512MB' AS $$
DECLARE
    origin vector;
    total bigint;
BEGIN
    PERFORM pg_advisory_xact_lock_shared(hashtext('extremism'), hashtext('vectors'));
    IF NOT pg_try_advisory_xact_lock(hashtext('extremism'), hashtext('search index')) THEN
        RETURN;
    END IF;
    SELECT centre INTO origin FROM extremism_derived.search_index;
    IF FOUND THEN
        WITH taken AS (DELETE FROM extremism_derived.unindexed RETURNING post_id)
        INSERT INTO extremism_derived.signatures
        SELECT post_id, binary_quantize(mean - origin)::bit(1024)
        FROM taken JOIN extremism_derived.post_embeddings USING (post_id);
    ELSE
        -- Hashes are random, so the first few thousand are a fair sample.
        INSERT INTO extremism_derived.search_index
        SELECT avg(embedding::vector) FROM (SELECT * FROM extremism_data.embeddings ORDER BY hash LIMIT 5000) AS sample
        RETURNING centre INTO origin;
        WITH taken AS (DELETE FROM extremism_derived.unindexed)
        INSERT INTO extremism_derived.signatures
        SELECT post_id, binary_quantize(mean - origin)::bit(1024) FROM extremism_derived.post_embeddings;
    END IF;

    total := count(*) FROM extremism_derived.signatures;
    UPDATE extremism_derived.search_index SET posts = total, lists = least(1000, ceil(sqrt(total)))
    WHERE total >= 2 * coalesce(posts, 0);
    IF FOUND THEN
        -- Built beside the old one, so that searches wait only for the swap.
        EXECUTE format(
            'CREATE INDEX next_index ON extremism_derived.signatures USING ivfflat (signature bit_hamming_ops) WITH (lists = %s)',
            (SELECT lists FROM extremism_derived.search_index)
        );
        DROP INDEX IF EXISTS extremism_derived.signature_index;
        ALTER INDEX extremism_derived.next_index RENAME TO signature_index;
    END IF;
END $$;

-- The posts whose signatures are nearest, nearest first, through the index.
CREATE FUNCTION extremism_derived.probe(wanted bit, how_many integer) RETURNS bigint[]
LANGUAGE plpgsql STABLE SET enable_seqscan = off SET enable_sort = off SET jit = off AS $$
BEGIN
    -- A short query lies far from every list's centre, so it takes a wide probe: half of the lists or more.
    PERFORM
        set_config('ivfflat.probes', ceil(lists * least(1, greatest(0.5, 50.0 * how_many / posts)))::text, true),
        set_config('ivfflat.iterative_scan', 'relaxed_order', true)
    FROM extremism_derived.search_index;
    RETURN ARRAY(SELECT post_id FROM extremism_derived.signatures ORDER BY signature <~> wanted LIMIT how_many);
END $$;

-- The k posts in `scope` with the highest mean cosine with a unit vector.
CREATE FUNCTION extremism_derived.nearest_posts(target vector, k integer, scope text, exact boolean)
RETURNS TABLE (post_id bigint, score double precision) LANGUAGE plpgsql STABLE AS $$
DECLARE
    ranking text := 'SELECT post_id, avg(-(embedding <#> $1)) AS score
        FROM %s JOIN extremism_data.embeddings USING (hash) GROUP BY post_id';
    -- Half the centre: on real posts that finds more than taking off all of it or none.
    wanted bit(1024) := binary_quantize(target - extremism_derived.times(centre, 0.5))::bit(1024)
        FROM extremism_derived.search_index;
    how_many bigint := greatest(1000, 50::bigint * k);
    candidates bigint[];
    unindexed bigint[];
    best bigint[];
    scores double precision[];
    late_winner boolean;
BEGIN
    WHILE NOT exact AND how_many <= (SELECT posts / 2 FROM extremism_derived.search_index) LOOP
        IF scope = '' THEN
            candidates := extremism_derived.probe(wanted, how_many::integer);
        ELSE
            -- Not through the index, whose nearest lists may hold none of the matching posts.
            EXECUTE format(
                'SELECT ARRAY(SELECT post_id FROM extremism_derived.signatures %s ORDER BY hamming_distance(signature, $1) LIMIT $2)',
                scope
            ) INTO candidates USING wanted, how_many;
        END IF;
        EXECUTE format('SELECT ARRAY(SELECT post_id FROM extremism_derived.unindexed %s)', scope) INTO unindexed;
        EXECUTE format(
            'WITH scored AS (%s), top AS (SELECT * FROM scored ORDER BY score DESC, post_id LIMIT $4)
            SELECT array_agg(post_id), array_agg(score), EXISTS (
                SELECT FROM scored JOIN unnest($2[cardinality($2) / 2 + 1:]) AS late (post_id) USING (post_id)
                WHERE score >= (SELECT min(score) FROM top)
            ) FROM top',
            format(ranking, 'unnest($2 || $3) AS candidate (post_id) JOIN extremism_data.chunks USING (post_id)')
        ) INTO best, scores, late_winner USING target::halfvec, candidates, unindexed, k;
        -- A winner in the second half of the candidates means that more may lie beyond them.
        IF cardinality(candidates) < how_many OR NOT late_winner THEN
            RETURN QUERY SELECT * FROM unnest(best, scores);
            RETURN;
        END IF;
        how_many := how_many * 4;
    END LOOP;
    RETURN QUERY EXECUTE format(ranking, 'extremism_data.chunks ' || scope) || ' ORDER BY score DESC, post_id LIMIT $2'
    USING target::halfvec, k;
END $$;
