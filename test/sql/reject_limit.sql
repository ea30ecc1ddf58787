-- reject_limit counts records, not values. Of these ten, 3 has two bad values, and 6 and 8 have one.
CALL make_table('t', '01 R. 05 ID PIC 9. 05 A PIC 9. 05 B PIC 9.',
  ebcdic(replace('011 111 211 3?? 411 511 61? 711 8?1 911', ' ', '')),
  $$on_error 'skip', reject_limit '3'$$);
SET client_min_messages = warning;
SELECT count(*) FROM t;
ALTER FOREIGN TABLE t OPTIONS (SET on_error 'null');
SELECT count(a), count(b) FROM t;
SELECT count(b) FROM t WHERE a IS NULL OR a = 1;

ALTER FOREIGN TABLE t OPTIONS (SET reject_limit '2');
CALL fails('SELECT count(a), count(b) FROM t');
CALL fails('SELECT * FROM t ORDER BY id LIMIT 1');
-- Under 'null' a query meets only the values that it reads, and under 'skip' all of them.
SELECT count(a), count(*) FROM t;
ALTER FOREIGN TABLE t OPTIONS (SET on_error 'skip');
CALL fails('SELECT count(*) FROM t');

-- The rows before the record that is one too many can be had, and none after it.
SELECT array_agg(id) FROM (SELECT id FROM t LIMIT 6) first;
CALL fails('SELECT id FROM t LIMIT 7');
-- That holds too where a condition finds record 8 before the result finds records 3 and 6.
ALTER FOREIGN TABLE t OPTIONS (SET on_error 'null');
SELECT array_agg(id) FROM (SELECT id, b FROM t WHERE a = 1 LIMIT 7) first WHERE b IS NULL;
CALL fails('SELECT id, b FROM t WHERE a = 1 LIMIT 8');
SET cobol_fdw.pushdown = off;
SELECT array_agg(id) FROM (SELECT id, b FROM t WHERE a = 1 LIMIT 7) first WHERE b IS NULL;
CALL fails('SELECT id, b FROM t WHERE a = 1 LIMIT 8');
RESET cobol_fdw.pushdown;

-- Each scan counts for itself. cobol_check has no limit, and cobol_load has.
SELECT sum((SELECT count(a) FROM t WHERE id >= i - i)) FROM generate_series(1, 3) i;
SELECT count(*) FROM cobol_check('t');
CREATE TABLE loaded (a integer, b integer);
CALL fails($$SELECT cobol_load('t', 'loaded')$$);
DROP TABLE loaded;
CALL fails($$SELECT count(*) FROM generate_series(1, 3) i, cobol_decode(NULL::t, ebcdic(i || '?1'))$$);

-- The rows that a barrier view hides do not count for the query's columns.
CREATE VIEW visible WITH (security_barrier) AS SELECT * FROM t WHERE id <> 3;
SELECT count(a), count(b) FROM visible WHERE id > 0;
-- A view that hides rows above its scan reads twice, and counts once.
CREATE VIEW joined WITH (security_barrier) AS
  SELECT t.* FROM t JOIN generate_series(0, 9) id USING (id);
SELECT count(a) FROM joined WHERE id > 0;
CALL fails('SELECT count(a), count(b) FROM joined WHERE id = 0');
DROP VIEW visible, joined;

-- A table cannot use the option under 'stop'. A server's is passed over there.
ALTER FOREIGN TABLE t OPTIONS (DROP on_error);
CALL fails('SELECT id FROM t');
ALTER FOREIGN TABLE t OPTIONS (DROP reject_limit);
BEGIN;
ALTER SERVER files OPTIONS (ADD reject_limit '0');
SELECT count(id) FROM t;
ALTER FOREIGN TABLE t OPTIONS (ADD on_error 'null');
CALL fails('SELECT a FROM t');
ROLLBACK;

-- The elements of a record count once, and so do records that are bad as a whole.
CALL make_table('t', '01 A. 05 K PIC X. 05 E PIC 9 OCCURS 3. 01 B PIC X.',
  utf8(E'a???\na12345\nz\nb\na123\n'),
  $$record_format 'text', rules 'A WHEN K = "a"; B WHEN K = "b"', layout 'A', unnest 'E',
    on_error 'null', reject_limit '3'$$);
SELECT sum(e) FROM t;
ALTER FOREIGN TABLE t OPTIONS (SET reject_limit '2');
CALL fails('SELECT sum(e) FROM t');

-- Workers share the count. One record in 10,000 is bad, so no process would pass the limit alone.
CALL make_table('t', '01 R. 05 A PIC 9. 05 FILLER PIC X(9).',
  decode(repeat(repeat('F1', 99990) || repeat('6F', 10), 40), 'hex'),
  $$on_error 'null', reject_limit '40'$$);
SET parallel_setup_cost = 0;
SET parallel_tuple_cost = 0;
SET min_parallel_table_scan_size = 0;
SET parallel_leader_participation = off;
SELECT line FROM plan('SELECT sum(a) FROM t') line WHERE line ~ 'Workers|Pushed';
SELECT sum(a) FROM t;
ALTER FOREIGN TABLE t OPTIONS (SET reject_limit '39');
\set VERBOSITY terse
SELECT sum(a) FROM t;
SELECT a FROM t OFFSET 400000;
DROP FOREIGN TABLE t;
