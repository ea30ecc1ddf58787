-- cobol_inspect: one record field by field, and the hint that leads to it.
CREATE SCHEMA test_inspect;
SET search_path = test_inspect, public;
\pset null NULL

-- The file ends in a part of a record, so a scan refuses it.
\set simple '01 R. 05 TAG PIC XX. 05 AMT PIC S9(3)V99 COMP-3.'
CALL make_table('t', :'simple', hex('4040 00125D  C2C2 D561C1  C3C3 00'));
SELECT * FROM cobol_inspect('t', 0);
SELECT * FROM cobol_inspect('t', 1);
SELECT * FROM cobol_inspect('t', 2);
CALL fails($$SELECT cobol_inspect('t', 3)$$);
CALL fails($$SELECT cobol_inspect('t', 9223372036854775807)$$);
CALL fails($$SELECT cobol_inspect('t', -1)$$);
CALL fails($$SELECT cobol_inspect('pg_class', 0)$$);
SELECT count(*) FROM cobol_inspect('t', NULL);

-- Compressed data that breaks off, a program, a slice, and a file that seems to be ASCII.
CALL shell('gzip -c t.dat | head -c -8 > torn.gz');
SELECT path, value FROM cobol_inspect('t', 0, 'torn.gz');
CALL fails($$SELECT cobol_inspect('t', 7, 'torn.gz')$$);
ALTER FOREIGN TABLE t OPTIONS (slice '2/2');
SELECT path, hex FROM cobol_inspect('t', 0);
CALL run($$ALTER FOREIGN TABLE t OPTIONS (DROP filename, DROP slice, program 'head -c 10 "<folder>/t.dat"')$$);
CALL fails('TABLE t');
SELECT path, hex FROM cobol_inspect('t', 1);
CALL fails($$SELECT cobol_decode(NULL::t, hex('C2C2 D561C1'))$$);
CALL make_table('t', '01 A PIC X(12).', utf8('Hello, worldHello, again'));
SELECT hex FROM cobol_inspect('t', 1);

-- Only the wanted record of a plain fixed file is read: this one has 100 GB.
CALL shell('truncate -s 100G sparse.dat');
CALL make_table('t', '01 A PIC 9(9) COMP.', '');
SELECT hex, value FROM cobol_inspect('t', 25000000000, 'sparse.dat');
CALL shell('rm sparse.dat');

-- A value is as its column reads it, and a field without a column is read too.
CALL make_table('t', '01 R. 05 DAY PIC 9(8). 05 FEE PIC S9 COMP-3. 05 RATE COMP-1. 05 NOTE PIC X(90).',
                ebcdic('20240229') || hex('40 41180000') || ebcdic(repeat('abc', 30)));
ALTER FOREIGN TABLE t DROP rate, ALTER day TYPE date, ALTER day OPTIONS (format 'YYYYMMDD'),
  ALTER fee OPTIONS (null_if 'spaces'), ALTER fee SET NOT NULL;
SET datestyle = iso;
SELECT path, picture, length(characters), left(value, 12), problem FROM cobol_inspect('t', 0);

-- Tables: the elements in use, the fields that follow them, and a bad counter.
\set legs '01 R. 05 N PIC 9. 05 LEG OCCURS 0 TO 3 DEPENDING N. 10 TOWN PIC XX. 10 KM PIC 9. 05 Z PIC X.'
CALL make_table('t', :'legs', rdw(ebcdic('2AM4BE?z')) || rdw(ebcdic('7AM4z')) || rdw(ebcdic('0'))
                              || rdw(ebcdic('3AM1BE2CA3zextra')) || hex('FFFF'),
                $$record_format 'vb', occurs 'arrays'$$);
SELECT * FROM cobol_inspect('t', 0);
SELECT * FROM cobol_inspect('t', 1);
SELECT * FROM cobol_inspect('t', 2);
SELECT * FROM cobol_inspect('t', 3) WHERE path IS NULL;
CALL fails($$SELECT cobol_inspect('t', 4)$$);

-- Views: the one in use, even in a record that is no row, and all of them where no rule is met.
\set kinds '01 H. 05 KIND PIC X. 05 DAY PIC 99 OCCURS 2. 01 D. 05 FILLER PIC X. 05 AMT PIC 9(4).'
CALL make_table('t', :'kinds', utf8(E'title\nH0102\nD0150\nX0001\nend\n'),
                $$record_format 'text', rules 'H WHEN KIND = "H"; D WHEN KIND = "D"', layout 'D',
                  parent 'H', header_records '1', trailer_records '1'$$);
SELECT n, path, characters, value, problem FROM generate_series(1, 3) n, cobol_inspect('t', n);
SELECT n, characters FROM unnest('{0, 4}'::int[]) n, cobol_inspect('t', n) WHERE path = 'H.KIND';
CALL make_table('unruled', :'kinds', ebcdic('H01  '));
SELECT path, value, problem FROM cobol_inspect('unruled', 0);

-- A rule that looks back at a parent, and characters of several bytes.
CALL make_table('after', :'kinds' || ' 01 E. 05 FILLER PIC X. 05 WORD PIC XX. 05 REST PIC X.',
                utf8(E'H0102\nD0150\nH0202\nDéa!\n'),
                $$record_format 'text', widths 'characters', parent 'H',
                  rules 'H WHEN KIND = "H"; D WHEN DAY OF PARENT (1) = 1; E WHEN OTHER'$$);
SELECT n, path, position, length, value FROM unnest('{1, 3}'::int[]) n, cobol_inspect('after', n);

-- A Db2 unload.
CALL make_table('staff', 'EXEC SQL DECLARE T TABLE (NAME VARCHAR(4), PAY DECIMAL(3)) END-EXEC.
                          01 R. 05 NAME. 49 LEN PIC S9(4) COMP. 49 TXT PIC X(4). 05 PAY PIC S999 COMP-3.',
                hex('00 0002 C1C2C3C4 FF 0000'), $$null_indicators 'before'$$);
SELECT path, position, hex, value FROM cobol_inspect('staff', 0);

-- The hint runs as it is, whatever the names. Among several files, one must be named.
CALL shell('mkdir days');
CALL write_file('days/a.dat', hex('C1C1 00001C'));
CALL write_file('days/it''s [1].dat', hex('C1C1 00001C C2C2 D561C1'));
CREATE FOREIGN TABLE "Day's feed" () SERVER files OPTIONS (copybook_text :'simple', filename 'days');
CREATE FUNCTION follow_hint(query text) RETURNS SETOF text LANGUAGE plpgsql AS $$
DECLARE
  hint text;
BEGIN
  EXECUTE query;
EXCEPTION WHEN data_exception THEN
  GET STACKED DIAGNOSTICS hint = PG_EXCEPTION_HINT;
  hint := substring(hint FROM 'SELECT.*(?=;)');
  RETURN NEXT hint;
  RETURN QUERY EXECUTE format('SELECT hex FROM (%s) fields WHERE problem IS NOT NULL',
                              coalesce(hint, 'SELECT NULL hex, NULL problem'));
END $$;
SELECT follow_hint($$SELECT sum(amt) FROM "Day's feed"$$);
SELECT follow_hint($$SELECT sum(amt) FROM cobol_read(NULL::"Day's feed", 'days/it*')$$);
SET search_path = pg_catalog;
SELECT test_inspect.follow_hint($$SELECT sum(amt) FROM test_inspect."Day's feed"$$);
SET search_path = test_inspect, public;
CALL fails($$SELECT cobol_inspect('"Day''s feed"', 0)$$);
CALL fails($$SELECT cobol_inspect('t', 0, '../postgresql.conf')$$);
CREATE FOREIGN TABLE holiday () SERVER files
  OPTIONS (copybook_text :'simple', filename 'days/z*', allow_empty 'true');
CALL fails($$SELECT cobol_inspect('holiday', 0)$$);

-- A domain's constraint, and a JSON column over the same field.
CREATE DOMAIN large AS numeric CHECK (VALUE > 5);
ALTER FOREIGN TABLE holiday ALTER amt TYPE large, ADD doc jsonb OPTIONS (source 'json');
SELECT path, value, problem FROM cobol_inspect('holiday', 0, 'days/a.dat');
SELECT path, value, problem FROM cobol_inspect('holiday', 1, 'days/it*');

-- Column privileges are not enough, and the hint is kept from a role that could not follow it.
CREATE ROLE regress_cobol_inspector;
GRANT USAGE ON SCHEMA test_inspect TO regress_cobol_inspector;
CALL make_table('people', '01 R. 05 AGE PIC 99. 05 SECRET PIC XX. 05 PAY PIC 99.', ebcdic('17ab50??cd60'));
ALTER FOREIGN TABLE people DROP secret, ALTER pay OPTIONS (null_when 'AGE < 18');
GRANT SELECT (age, pay) ON people TO regress_cobol_inspector;
SET ROLE regress_cobol_inspector;
CALL fails($$SELECT cobol_inspect('people', 0)$$);
SELECT follow_hint('TABLE people');
RESET ROLE;

-- A role that may only select sees no other fields, records or files than a query could show.
GRANT SELECT ON people, t, "Day's feed" TO regress_cobol_inspector;
SET ROLE regress_cobol_inspector;
SELECT path, hex, value FROM cobol_inspect('people', 0);
SELECT follow_hint('TABLE people');
SELECT follow_hint($$TABLE "Day's feed"$$);
CALL fails($$SELECT cobol_inspect('people', 0, 'people.dat')$$);
CALL fails($$SELECT cobol_inspect('t', 0)$$);
CALL fails($$SELECT cobol_inspect('t', 4)$$);
RESET ROLE;
-- JSON shows no FILLER, and the column record is never a parent's.
CALL make_table('documents', '01 R. 05 A PIC X. 05 FILLER PIC X.', ebcdic('ab'),
                $$fillers 'drop', include 'json'$$);
ALTER FOREIGN TABLE documents DROP a;
ALTER FOREIGN TABLE t DROP day, ADD record bytea;
GRANT SELECT ON documents TO regress_cobol_inspector;
SET ROLE regress_cobol_inspector;
SELECT path, value FROM cobol_inspect('documents', 0);
SELECT path, value FROM cobol_inspect('t', 1);
RESET ROLE;

-- A role that may read the file itself sees all of it.
GRANT USAGE ON FOREIGN SERVER files TO regress_cobol_inspector;
SET ROLE regress_cobol_inspector;
SELECT path, hex, value FROM cobol_inspect('people', 0);
CALL fails($$SELECT cobol_inspect('people', 0, '<folder>/people.dat')$$);
RESET ROLE;

CALL shell('rm -r days');
SET client_min_messages = warning;
DROP SCHEMA test_inspect CASCADE;
DROP OWNED BY regress_cobol_inspector;
DROP ROLE regress_cobol_inspector;
