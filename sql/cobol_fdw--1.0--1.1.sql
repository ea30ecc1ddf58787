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

CREATE FUNCTION cobol_load(source regclass, target regclass, filename text DEFAULT NULL)
  RETURNS bigint
  AS 'MODULE_PATHNAME' LANGUAGE C;

COMMENT ON FUNCTION cobol_load(regclass, regclass, text)
  IS 'inserts a table''s rows into another, and counts them';
