-- The extension, a server, and the helpers that the other tests use.
CREATE EXTENSION cobol_fdw;

-- Tests write their own files, in a folder that any server can write to.
CREATE FUNCTION test_folder() RETURNS text LANGUAGE sql STABLE SECURITY DEFINER
  RETURN current_setting('data_directory') || '/cobol_fdw_regress';

-- Runs a shell command in that folder.
CREATE PROCEDURE shell(command text) LANGUAGE plpgsql AS $$
BEGIN
  EXECUTE format('COPY (SELECT WHERE false) TO PROGRAM %L',
                 'mkdir -p cobol_fdw_regress && cd cobol_fdw_regress && ' || command);
END $$;

CREATE PROCEDURE write_file(name text, content bytea) LANGUAGE plpgsql AS $$
DECLARE
  object oid := lo_from_bytea(0, content);
BEGIN
  PERFORM lo_export(object, test_folder() || '/' || name);
  PERFORM lo_unlink(object);
END $$;

-- Writes the values of a query's one column, end to end.
CREATE PROCEDURE write_records(name text, query text) LANGUAGE plpgsql AS $$
DECLARE
  content bytea;
BEGIN
  EXECUTE format('SELECT string_agg(bytes, NULL) FROM (%s) records (bytes)', query) INTO content;
  CALL write_file(name, content);
END $$;

-- Makes a table, or makes it anew, with the columns of a copybook. Its file is <name>.dat.
CREATE PROCEDURE make_table(name text, copybook text, content bytea, options text DEFAULT NULL)
LANGUAGE plpgsql AS $$
BEGIN
  CALL write_file(name || '.dat', content);
  IF to_regclass(name) IS NOT NULL THEN
    EXECUTE format('DROP FOREIGN TABLE %I', name);
  END IF;
  EXECUTE format('CREATE FOREIGN TABLE %I () SERVER files OPTIONS (copybook_text %L, filename %L%s)',
                 name, copybook, name || '.dat', ', ' || options);
END $$;

-- Bytes from hexadecimal digits, which spaces may group.
CREATE FUNCTION hex(digits text) RETURNS bytea LANGUAGE sql IMMUTABLE
  RETURN decode(replace(digits, ' ', ''), 'hex');

-- Reads one field, and gives the value or the error's SQLSTATE.
CREATE FUNCTION read_field(clauses text, digits text, options text DEFAULT NULL) RETURNS text
LANGUAGE plpgsql AS $$
DECLARE
  result text;
BEGIN
  CALL make_table('one', '01 A ' || clauses || '.', hex(digits), options);
  SELECT a INTO STRICT result FROM one;
  RETURN result;
EXCEPTION WHEN OTHERS THEN
  RETURN 'error ' || SQLSTATE;
END $$;

CREATE FUNCTION utf8(string text) RETURNS bytea LANGUAGE sql STABLE
  RETURN convert_to(string, 'UTF8');

-- ASCII text in code page 037.
CREATE FUNCTION ebcdic(string text) RETURNS bytea LANGUAGE plpgsql IMMUTABLE AS $$
DECLARE
  code_page CONSTANT bytea := hex(
    '00010203372d2e2f1605250b0c0d0e0f101112133c3d322618193f271c1d1e1f'
    '405a7f7b5b6c507d4d5d5c4e6b604b61f0f1f2f3f4f5f6f7f8f97a5e4c7e6e6f'
    '7cc1c2c3c4c5c6c7c8c9d1d2d3d4d5d6d7d8d9e2e3e4e5e6e7e8e9bae0bbb06d'
    '79818283848586878889919293949596979899a2a3a4a5a6a7a8a9c04fd0a107');
  bytes bytea := utf8(string);
BEGIN
  FOR place IN 0 .. length(bytes) - 1 LOOP
    bytes := set_byte(bytes, place, get_byte(code_page, get_byte(bytes, place)));
  END LOOP;
  RETURN bytes;
END $$;

-- A whole number as PIC S9(digits) COMP-3.
CREATE FUNCTION packed(value numeric, digits integer) RETURNS bytea LANGUAGE sql IMMUTABLE
  RETURN decode(lpad(abs(value)::text, digits | 1, '0')
                || CASE WHEN value < 0 THEN 'd' ELSE 'c' END, 'hex');

-- A whole number as PIC 9(digits).
CREATE FUNCTION zoned(value numeric, digits integer) RETURNS bytea LANGUAGE sql IMMUTABLE
  RETURN decode(regexp_replace(lpad(value::text, digits, '0'), '.', 'f\&', 'g'), 'hex');

-- Data behind IBM's record descriptor; a block descriptor looks the same.
CREATE FUNCTION rdw(data bytea) RETURNS bytea LANGUAGE sql IMMUTABLE
  RETURN int2send((length(data) + 4)::smallint) || hex('0000') || data;

CREATE FUNCTION without_folder(message text) RETURNS text LANGUAGE sql STABLE
  RETURN replace(message, test_folder(), '<folder>');

-- Runs a statement in which <folder> stands for the test folder.
CREATE PROCEDURE run(statement text) LANGUAGE plpgsql AS $$
BEGIN
  EXECUTE replace(statement, '<folder>', test_folder());
END $$;

-- The same for a statement that must fail. Its error is shown with the SQLSTATE.
CREATE PROCEDURE fails(statement text) LANGUAGE plpgsql AS $$
DECLARE
  detail text;
  hint text;
  context text;
BEGIN
  BEGIN
    CALL run(statement);
  EXCEPTION WHEN OTHERS OR query_canceled THEN
    GET STACKED DIAGNOSTICS
      detail = PG_EXCEPTION_DETAIL, hint = PG_EXCEPTION_HINT, context = PG_EXCEPTION_CONTEXT;
    -- From 17 on, ANALYZE has a search_path of its own, so its hint qualifies both names.
    hint := regexp_replace(hint, 'public\.(cobol_inspect\('')\w+\.', '\1');
    context := regexp_replace(context, '\n?(SQL (statement|expression)|PL/pgSQL|parallel worker).*', '');
    RAISE INFO '%', without_folder(concat_ws(E'\n', SQLSTATE || ' ' || SQLERRM,
      'DETAIL:  ' || nullif(detail, ''), 'HINT:  ' || nullif(hint, ''),
      'CONTEXT:  ' || nullif(context, '')));
    RETURN;
  END;
  RAISE 'the statement did not fail';
END $$;

-- A plan without what differs between machines and between versions of PostgreSQL.
CREATE FUNCTION plan(query text, options text DEFAULT 'VERBOSE false') RETURNS SETOF text
LANGUAGE plpgsql AS $$
DECLARE
  line text;
BEGIN
  FOR line IN EXECUTE
    format('EXPLAIN (COSTS false, SUMMARY false, TIMING false, BUFFERS false, %s) %s', options, query)
  LOOP
    CONTINUE WHEN line ~ '^ *(Disabled|Batches|Buckets|Sort Method|Storage|Query Identifier):';
    RETURN NEXT regexp_replace(without_folder(line), '(rows=\d+)\.00', '\1');
  END LOOP;
END $$;

CREATE FUNCTION columns(regclass) RETURNS TABLE (name name, type text) LANGUAGE sql STABLE AS $$
  SELECT attname, format_type(atttypid, atttypmod)
  FROM pg_attribute WHERE attrelid = $1 AND attnum > 0 AND NOT attisdropped ORDER BY attnum
$$;

CALL shell('rm -rf ../cobol_fdw_regress/*');
CALL run($$CREATE SERVER files FOREIGN DATA WRAPPER cobol_fdw OPTIONS (directory '<folder>')$$);
