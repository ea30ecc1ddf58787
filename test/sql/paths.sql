-- Who may name which files, and that a relative path never leaves the server's directory.
CREATE SCHEMA test_paths;
SET search_path = test_paths, public;
\pset null NULL

CALL shell('mkdir -p vault/inside vault/inside-not');
CALL write_file('vault/inside/ok.cpy', utf8('01 R. 05 A PIC XX.'));
CALL write_file('vault/inside/ok.dat', ebcdic('OK'));
CALL write_file('vault/inside/copies.cpy', utf8($$COPY '../secret.cpy'.$$));
CALL write_file('vault/secret.cpy', utf8('01 R. 05 A PIC XX.'));
CALL write_file('vault/secret.dat', ebcdic('NO'));
CALL write_file('vault/inside-not/secret.dat', ebcdic('NO'));
CALL shell('cd vault/inside && mkdir sub links && mkfifo pipe && ln -s ../ok.dat sub/near.dat &&
  ln -s ../secret.dat far.dat && ln -s ../secret.cpy FAR.cpy && ln -s .. up &&
  ln -s ../../secret.dat links/far.dat && ln -s "$PWD/../secret.dat" absolute.dat');

CREATE ROLE regress_cobol_analyst;
CREATE ROLE regress_cobol_reader;
GRANT ALL ON SCHEMA test_paths TO regress_cobol_analyst, regress_cobol_reader;
CALL run($$CREATE SERVER vault FOREIGN DATA WRAPPER cobol_fdw
           OPTIONS (directory '<folder>/vault/inside')$$);
CREATE SERVER nowhere FOREIGN DATA WRAPPER cobol_fdw;
GRANT USAGE ON FOREIGN DATA WRAPPER cobol_fdw TO regress_cobol_analyst;
GRANT USAGE ON FOREIGN SERVER vault, nowhere TO regress_cobol_analyst;

SET ROLE regress_cobol_analyst;
CREATE FOREIGN TABLE t () SERVER vault OPTIONS (copybook 'ok.cpy', filename 'ok.dat');
TABLE t;

-- Options that need a privileged role.
CALL fails($$CREATE SERVER mine FOREIGN DATA WRAPPER cobol_fdw OPTIONS (directory '<folder>')$$);
CALL fails($$ALTER FOREIGN TABLE t OPTIONS (SET filename '<folder>/vault/secret.dat')$$);
CALL fails($$ALTER FOREIGN TABLE t OPTIONS (SET copybook '<folder>/vault/secret.cpy')$$);
CALL fails($$ALTER FOREIGN TABLE t OPTIONS (DROP filename, ADD program 'true')$$);
CALL fails($$IMPORT FOREIGN SCHEMA s FROM SERVER vault INTO test_paths
             OPTIONS (copybook '<folder>/vault/secret.cpy')$$);
CALL fails($$SELECT cobol_read(NULL::t, '<folder>/vault/secret.dat')$$);

-- A relative path needs a directory.
CALL fails($$CREATE FOREIGN TABLE u () SERVER nowhere OPTIONS (copybook 'PG_VERSION')$$);
CREATE FOREIGN TABLE u () SERVER nowhere OPTIONS (copybook_text '01 A PIC X.', filename 'PG_VERSION');
CALL fails('TABLE u');
CALL fails($$SELECT cobol_read(NULL::u, 'PG_VERSION')$$);

-- What a statement gives, or its SQLSTATE.
CREATE FUNCTION outcome(query text, preparation text DEFAULT 'SELECT') RETURNS text
LANGUAGE plpgsql AS $$
DECLARE
  result text;
BEGIN
  EXECUTE preparation;
  EXECUTE query INTO result;
  RETURN result;
EXCEPTION WHEN OTHERS THEN
  RETURN 'error ' || SQLSTATE;
END $$;

-- Outside the directory, a file that exists and one that does not look the same.
SELECT path, outcome('TABLE t', format('ALTER FOREIGN TABLE t OPTIONS (SET filename %L)', path)) AS scan,
       outcome(format('SELECT a FROM cobol_read(NULL::t, %L)', path)) AS cobol_read
FROM unnest('{./ok.dat, sub/near.dat, ../secret.dat, ../absent.dat, sub/../../secret.dat,
              ../inside-not/secret.dat, far.dat, absolute.dat, up/secret.dat, up/absent.dat,
              ../*.dat, ../absent*, f*.dat, u*/secret.dat, .?/secret.dat, links, .., pipe}'::text[]) path;
CALL fails($$SELECT cobol_read(NULL::t, '../secret.dat')$$);
CALL fails($$SELECT cobol_read(NULL::t, 'pipe')$$);

SELECT option, outcome('SELECT 1', format('CREATE FOREIGN TABLE v () SERVER vault OPTIONS (%s);
                                           DROP FOREIGN TABLE v', option))
FROM unnest(ARRAY[$$copybook_text 'COPY ok.'$$, $$copybook '../secret.cpy'$$, $$copybook 'FAR.cpy'$$,
  $$copybook 'copies.cpy'$$, $$copybook_text 'COPY FAR.'$$, $$copybook_text 'COPY "../secret.cpy".'$$,
  $$copybook_text 'COPY secret OF "..".'$$, $$copybook 'pipe'$$, $$copybook 'sub'$$]) option;
CALL fails($$CREATE FOREIGN TABLE v () SERVER vault
             OPTIONS (copybook_text 'COPY "<folder>/vault/secret.cpy".')$$);
CALL fails($$CREATE FOREIGN TABLE v () SERVER nowhere OPTIONS (copybook_text 'COPY PG_VERSION.')$$);
CALL fails($$SELECT cobol_copybook('COPY ok.')$$);
CALL fails($$SELECT cobol_copybook('01 A PIC X.', '{"directory": "/"}')$$);

-- A reader of the table needs no USAGE, but one who names another file does.
ALTER FOREIGN TABLE t OPTIONS (SET filename 'ok.dat');
GRANT SELECT ON t TO regress_cobol_reader;
SET ROLE regress_cobol_reader;
PREPARE reading AS TABLE t;
EXECUTE reading;
CALL fails($$SELECT cobol_read(NULL::t, 'ok.dat')$$);

-- The owner's USAGE is checked at every scan, even a superuser's.
RESET ROLE;
REVOKE USAGE ON FOREIGN SERVER vault FROM regress_cobol_analyst;
CALL fails('EXECUTE reading');
SELECT query, outcome(query) FROM unnest(ARRAY[
  $$SELECT cobol_layout('t')$$, $$SELECT cobol_check('t')$$, $$SELECT cobol_decode(NULL::t, '')$$,
  $$SELECT cobol_read(NULL::t, 'ok.dat')$$, 'ANALYZE t']) query;
GRANT USAGE ON FOREIGN SERVER vault TO regress_cobol_analyst;

-- Each of the two roles allows its own options.
GRANT pg_read_server_files TO regress_cobol_analyst;
SET ROLE regress_cobol_analyst;
CALL run($$ALTER FOREIGN TABLE u OPTIONS (SET filename '<folder>/vault/secret.dat')$$);
TABLE u;
SELECT * FROM cobol_read(NULL::t, test_folder() || '/vault/secret.dat');
CALL fails($$ALTER FOREIGN TABLE t OPTIONS (DROP filename, ADD program 'true')$$);
RESET ROLE;
GRANT pg_execute_server_program TO regress_cobol_analyst;
SET ROLE regress_cobol_analyst;
ALTER FOREIGN TABLE t OPTIONS (DROP filename, ADD program 'true');
TABLE t;

RESET ROLE;
DROP OWNED BY regress_cobol_analyst, regress_cobol_reader;
DROP ROLE regress_cobol_analyst, regress_cobol_reader;
CALL shell('rm -r vault');
