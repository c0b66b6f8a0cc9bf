-- A function whose body is text looks up pgvector's operators on its caller's search path, or on one of its own.
-- Where pgvector is outside public either may lack it, so such functions get the study's.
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
            EXECUTE format('ALTER FUNCTION %s SET search_path = %s, pg_temp', routine, current_setting('search_path'));
        END LOOP;
    END IF;
END $$;
