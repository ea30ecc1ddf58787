\echo Use "ALTER EXTENSION cobol_fdw UPDATE TO '1.1'" to load this file. \quit

CREATE FUNCTION cobol_fdw_follow_changes() RETURNS event_trigger
  AS 'MODULE_PATHNAME' LANGUAGE C;

CREATE EVENT TRIGGER cobol_fdw_drops ON ddl_command_start
  WHEN TAG IN ('ALTER FOREIGN TABLE', 'ALTER TABLE')
  EXECUTE FUNCTION cobol_fdw_follow_changes();

CREATE EVENT TRIGGER cobol_fdw_options ON ddl_command_end
  WHEN TAG IN ('ALTER FOREIGN TABLE', 'ALTER TABLE', 'ALTER SERVER')
  EXECUTE FUNCTION cobol_fdw_follow_changes();

ALTER EVENT TRIGGER cobol_fdw_drops ENABLE ALWAYS;
ALTER EVENT TRIGGER cobol_fdw_options ENABLE ALWAYS;

CREATE FUNCTION cobol_refresh(regclass, apply boolean DEFAULT true)
  RETURNS TABLE (column_name text, change text)
  AS 'MODULE_PATHNAME' LANGUAGE C STRICT ROWS 10;

COMMENT ON FUNCTION cobol_refresh(regclass, boolean)
  IS 'brings a table''s columns up to date with its copybook';

CREATE FUNCTION cobol_fdw_plan_read(internal) RETURNS internal
  AS 'MODULE_PATHNAME' LANGUAGE C STRICT;

ALTER FUNCTION cobol_read(anyelement, text) PARALLEL RESTRICTED SUPPORT cobol_fdw_plan_read;

CREATE FUNCTION cobol_inspect(regclass, record_number bigint, filename text DEFAULT NULL)
  RETURNS TABLE (path text, "position" integer, length integer, picture text, hex text,
                 characters text, value text, problem text)
  AS 'MODULE_PATHNAME' LANGUAGE C ROWS 100;
COMMENT ON FUNCTION cobol_inspect(regclass, bigint, text) IS 'one record, field by field';

CREATE FUNCTION cobol_profile(regclass)
  RETURNS TABLE (column_name text, nulls bigint, bad_values bigint, min text, max text,
                 suggestion text)
  AS 'MODULE_PATHNAME' LANGUAGE C STRICT ROWS 100;
COMMENT ON FUNCTION cobol_profile(regclass)
  IS 'what the values of each column show, and SQL to define it better';

CREATE FUNCTION cobol_load(source regclass, target regclass, filename text DEFAULT NULL)
  RETURNS bigint
  AS 'MODULE_PATHNAME' LANGUAGE C;

COMMENT ON FUNCTION cobol_load(regclass, regclass, text)
  IS 'inserts a table''s rows into another, and counts them';

CREATE FUNCTION cobol_files(regclass)
  RETURNS TABLE (filename text, size bigint, modified timestamptz)
  AS 'MODULE_PATHNAME' LANGUAGE C STRICT ROWS 100;

COMMENT ON FUNCTION cobol_files(regclass) IS 'the files that a scan of a table would read';

-- The executor stores all the rows of a function in FROM, but takes those of one in a select list
-- as they are needed. So cobol_check is a query that the planner inlines, which it does only for a
-- function that is neither STRICT nor VOLATILE. Replacing it keeps its views and privileges. Its
-- arguments need names, without which pg_upgrade cannot restore its body.
CREATE FUNCTION cobol_fdw_check(regclass)
  RETURNS TABLE (filename text, record_number bigint, field text, "position" integer,
                 length integer, value text, message text)
  AS 'MODULE_PATHNAME', 'cobol_check' LANGUAGE C STRICT;

CREATE FUNCTION cobol_fdw_check(regclass, text)
  RETURNS TABLE (filename text, record_number bigint, field text, "position" integer,
                 length integer, value text, message text)
  AS 'MODULE_PATHNAME', 'cobol_check' LANGUAGE C STRICT;

CREATE OR REPLACE FUNCTION cobol_check(source regclass)
  RETURNS TABLE (filename text, record_number bigint, field text, "position" integer,
                 length integer, value text, message text)
  LANGUAGE sql STABLE
  BEGIN ATOMIC
    SELECT (finding).* FROM (SELECT cobol_fdw_check($1) AS finding) AS findings;
  END;

CREATE FUNCTION cobol_check(source regclass, filename text)
  RETURNS TABLE (filename text, record_number bigint, field text, "position" integer,
                 length integer, value text, message text)
  LANGUAGE sql STABLE
  BEGIN ATOMIC
    SELECT (finding).* FROM (SELECT cobol_fdw_check($1, $2) AS finding) AS findings;
  END;

COMMENT ON FUNCTION cobol_check(regclass) IS 'all that is wrong with a table''s files';
COMMENT ON FUNCTION cobol_check(regclass, text) IS 'all that is wrong with another file';

CREATE FUNCTION cobol_encode(anyelement) RETURNS bytea
  AS 'MODULE_PATHNAME' LANGUAGE C STRICT STABLE;

COMMENT ON FUNCTION cobol_encode(anyelement) IS 'the record for a value of a table''s row type';

CREATE FUNCTION cobol_copybook_for(regclass) RETURNS text
  AS 'MODULE_PATHNAME' LANGUAGE C STRICT STABLE PARALLEL SAFE;

COMMENT ON FUNCTION cobol_copybook_for(regclass) IS 'a copybook for the columns of a table or view';
