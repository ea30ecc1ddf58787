-- What a condition compares a column with, and what is not one of the table's columns at all.
CREATE SCHEMA test_operands;
SET search_path = test_operands, public;
\pset null NULL

CALL make_table('pairs', '01 R. 05 N PIC S9(9) COMP-3. 05 M PIC S9(3) COMP-3.',
                packed(-1, 9) || packed(5, 3) || packed(7, 9) || packed(6, 3));

-- A column of an outer relation has a number that the table lacks, or that is another's.
SELECT count(*) FROM (VALUES (0, 0, 0, 1), (0, 0, 0, 2)) o (a, b, c, d),
  LATERAL (SELECT o.d AS v FROM pairs UNION ALL SELECT 0 FROM pairs) q WHERE q.v = 1;
SELECT count(*) FROM (VALUES (7), (2)) o (a),
  LATERAL (SELECT o.a AS v FROM pairs UNION ALL SELECT n FROM pairs) q WHERE q.v = 7;
SELECT count(*) > 0 AS is_planned FROM plan($$SELECT 1 FROM pg_class o,
  LATERAL (SELECT o.relpages AS v FROM pairs UNION ALL SELECT 0 FROM pairs) q WHERE q.v = 1$$);

-- These functions return a negative integer with nothing in the upper half of its Datum.
SELECT n FROM pairs WHERE n = x'FFFFFFFF'::int;
SELECT n FROM pairs WHERE n IN (x'FFFFFFFF'::int, 3);
SELECT hashtext('b') < -1 AS is_below_both, count(*) FROM pairs WHERE n > hashtext('b');

-- An operand is evaluated only if a row gets to it.
SELECT n FROM pairs WHERE n = 9 AND m > 1 / (SELECT 0);
SELECT n FROM pairs WHERE n < 9 OR m > 1 / (SELECT 0);
SELECT n FROM pairs WHERE n = 7 OR (m = 6 AND m > 1 / (SELECT 0));
CALL fails('SELECT n FROM pairs WHERE n = 7 OR m > 1 / (SELECT 0)');
SELECT n FROM pairs WHERE n = 7 OR m > 1 / (SELECT 1);
SELECT line FROM plan('SELECT n FROM pairs WHERE n < 9 OR m > 1 / (SELECT 0)') AS line
  WHERE line ~ 'Row Filter';

-- A file's name that its column cannot hold is NULL, and so must not rule the file out.
CREATE FOREIGN TABLE named (n integer, file varchar(3) OPTIONS (source 'filename')) SERVER files
  OPTIONS (copybook_text '05 N PIC S9(9) COMP-3. 05 M PIC XX.', filename 'pairs.dat', on_error 'null');
SELECT * FROM named WHERE file IS NULL;
SELECT * FROM named WHERE file IS NOT NULL;

-- The planner must not take NOT NULL on trust.
CALL make_table('blank', '01 R. 05 N PIC 9.', ebcdic('1 '));
ALTER FOREIGN TABLE blank ALTER n SET NOT NULL;
CALL fails('SELECT count(*) FROM blank WHERE n IS NULL');
CALL fails('SELECT count(*) FROM blank WHERE n IS NOT NULL');

-- A type that looks into the catalogs holds nothing after it has refused a value.
CALL make_table('types', '01 R. 05 T PIC X(8).', ebcdic('integer nothing int4(3) text(1) (       '),
                $$on_error 'null'$$);
ALTER FOREIGN TABLE types ALTER t TYPE regtype;
TABLE types;
SET parallel_setup_cost = 0;
SET parallel_tuple_cost = 0;
SET min_parallel_table_scan_size = 0;
SELECT count(t) FROM types;
RESET parallel_setup_cost;

-- cobol_check lists what a domain or NOT NULL refuses.
CREATE DOMAIN positive AS integer CHECK (VALUE > 0);
ALTER FOREIGN TABLE pairs ALTER n TYPE positive;
SELECT record_number, field, value, message FROM cobol_check('pairs');

-- cobol_read reads all of a file, whatever the table's slice.
ALTER FOREIGN TABLE blank ALTER n DROP NOT NULL, OPTIONS (slice '1/2');
SELECT (SELECT count(*) FROM blank) AS slice, count(*) AS whole FROM cobol_read(NULL::blank, 'blank.dat');

SET restrict_nonsystem_relation_kind = 'foreign-table';
CALL fails($$SELECT cobol_check('blank')$$);
CALL fails($$SELECT cobol_probe('blank')$$);
CALL fails($$SELECT cobol_read(NULL::blank, 'blank.dat')$$);
