-- The spelling of a name goes with the last post that bears it.
CREATE FUNCTION extremism_derived.delete_spellings() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM extremism_data.spellings
    WHERE field = 'author' AND spelling IN (SELECT author FROM gone)
        AND NOT EXISTS (SELECT FROM extremism_data.posts WHERE author = spelling);
    DELETE FROM extremism_data.spellings
    WHERE field = 'forum' AND spelling IN (SELECT forum FROM gone)
        AND NOT EXISTS (SELECT FROM extremism_data.posts WHERE forum = spelling);
    RETURN NULL;
END $$;

CREATE OR REPLACE TRIGGER delete_spellings AFTER DELETE ON extremism_data.posts
REFERENCING OLD TABLE AS gone FOR EACH STATEMENT EXECUTE FUNCTION extremism_derived.delete_spellings();
