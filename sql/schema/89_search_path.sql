-- A function whose body is text looks up pgvector's operators on its caller's search path.
-- Where pgvector is outside public, an analyst's path may lack it, so such functions get their own.
DO $$
DECLARE
    routine regprocedure;
BEGIN
    IF current_setting('search_path') <> 'public' THEN
        FOR routine IN
            SELECT oid FROM pg_proc
            WHERE prosqlbody IS NULL AND prokind = 'f' AND (
                pronamespace = 'extremism_derived'::regnamespace
                OR proname = ANY(current_setting('extremism.functions')::name[]) AND pronamespace = 'public'::regnamespace
            )
        LOOP
            EXECUTE format('ALTER FUNCTION %s SET search_path FROM CURRENT', routine);
        END LOOP;
    END IF;
END $$;
