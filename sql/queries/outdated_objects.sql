-- One row per object left in a schema that was set aside, newest first, as DROP takes it.
SELECT object.type, object.identity
FROM pg_depend AS member, pg_identify_object(member.classid, member.objid, 0) AS object
WHERE member.refclassid = 'pg_namespace'::regclass AND member.refobjid = %s::regnamespace
ORDER BY member.objid DESC
