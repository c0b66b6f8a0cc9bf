-- Drop the planner's sample values for the study's tables and indexes. It takes a superuser.
DELETE FROM pg_statistic
WHERE starelid IN (
    SELECT oid FROM pg_class WHERE relnamespace IN ('extremism_data'::regnamespace, 'extremism_derived'::regnamespace)
)
