\echo Use "CREATE EXTENSION cobol_fdw" to load this file. \quit

CREATE FUNCTION cobol_fdw_handler() RETURNS fdw_handler
  AS 'MODULE_PATHNAME' LANGUAGE C STRICT;

CREATE FUNCTION cobol_fdw_validator(text[], oid) RETURNS void
  AS 'MODULE_PATHNAME' LANGUAGE C STRICT;

CREATE FOREIGN DATA WRAPPER cobol_fdw HANDLER cobol_fdw_handler VALIDATOR cobol_fdw_validator;

CREATE FUNCTION cobol_fdw_add_columns() RETURNS event_trigger
  AS 'MODULE_PATHNAME' LANGUAGE C;

CREATE EVENT TRIGGER cobol_fdw_columns ON ddl_command_end
  WHEN TAG IN ('CREATE FOREIGN TABLE', 'IMPORT FOREIGN SCHEMA')
  EXECUTE FUNCTION cobol_fdw_add_columns();

-- Whatever session_replication_role says.
ALTER EVENT TRIGGER cobol_fdw_columns ENABLE ALWAYS;

CREATE FUNCTION cobol_layout(regclass)
  RETURNS TABLE (level integer, path text, picture text, usage text, "position" integer,
                 length integer, occurs integer, depending_on text, redefines text,
                 column_name text, column_type text)
  AS 'MODULE_PATHNAME' LANGUAGE C STRICT STABLE PARALLEL SAFE ROWS 100;

COMMENT ON FUNCTION cobol_layout(regclass) IS 'the items of a table''s copybook, and their columns';

CREATE FUNCTION cobol_copybook(source text, options jsonb DEFAULT '{}')
  RETURNS TABLE (level integer, path text, picture text, usage text, "position" integer,
                 length integer, occurs integer, depending_on text, redefines text,
                 column_name text, column_type text)
  AS 'MODULE_PATHNAME' LANGUAGE C STRICT STABLE PARALLEL SAFE ROWS 100;

COMMENT ON FUNCTION cobol_copybook(text, jsonb)
  IS 'the items of a copybook, and the columns that they would get';

CREATE FUNCTION cobol_check(regclass)
  RETURNS TABLE (filename text, record_number bigint, field text, "position" integer,
                 length integer, value text, message text)
  AS 'MODULE_PATHNAME' LANGUAGE C STRICT;

COMMENT ON FUNCTION cobol_check(regclass) IS 'every bad value of a table';

CREATE FUNCTION cobol_probe(regclass) RETURNS TABLE (option text, value text, reason text)
  AS 'MODULE_PATHNAME' LANGUAGE C STRICT ROWS 10;

COMMENT ON FUNCTION cobol_probe(regclass) IS 'the options that a table''s data suggests';

CREATE FUNCTION cobol_decode(anyelement, record bytea) RETURNS SETOF anyelement
  AS 'MODULE_PATHNAME' LANGUAGE C STABLE ROWS 1;

COMMENT ON FUNCTION cobol_decode(anyelement, bytea)
  IS 'a table''s rows for one record held in a value';

CREATE FUNCTION cobol_fdw_plan_read(internal) RETURNS internal
  AS 'MODULE_PATHNAME' LANGUAGE C STRICT;

CREATE FUNCTION cobol_read(anyelement, filename text) RETURNS SETOF anyelement
  AS 'MODULE_PATHNAME' LANGUAGE C PARALLEL RESTRICTED SUPPORT cobol_fdw_plan_read;

COMMENT ON FUNCTION cobol_read(anyelement, text) IS 'a table''s rows for another file';

CREATE FUNCTION cobol_load(source regclass, target regclass, filename text DEFAULT NULL)
  RETURNS bigint
  AS 'MODULE_PATHNAME' LANGUAGE C;

COMMENT ON FUNCTION cobol_load(regclass, regclass, text)
  IS 'inserts a table''s rows into another, and counts them';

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
