-- INSERT, COPY FROM and TRUNCATE: record formats, appends, transactions and refusals.
CREATE SCHEMA test_write_files;
SET search_path = test_write_files, public;
\pset format unaligned
\pset null NULL
\pset tuples_only on
SET client_min_messages = warning;
CALL shell('mkdir out');
CALL run($$CREATE SERVER outbox FOREIGN DATA WRAPPER cobol_fdw OPTIONS (directory '<folder>/out', updatable 'true')$$);
CREATE PROCEDURE describe(name text, file text, options text DEFAULT NULL, copybook text DEFAULT '01 R. 05 A PIC X(3).')
LANGUAGE plpgsql AS $$
BEGIN
  EXECUTE format('DROP FOREIGN TABLE IF EXISTS %I', name);
  EXECUTE format('CREATE FOREIGN TABLE %I () SERVER outbox OPTIONS (copybook_text %L, filename %L%s)', name, copybook, file, ', ' || options);
END $$;
CREATE FUNCTION on_disk(name text) RETURNS bytea LANGUAGE sql
  RETURN pg_read_binary_file(test_folder() || '/out/' || name, 0, 1000000, true);
CREATE FUNCTION files() RETURNS text LANGUAGE sql
  RETURN (SELECT string_agg(name, ' ' ORDER BY name) FROM pg_ls_dir(test_folder() || '/out') name);

-- Writes ABC and D after some bytes, and shows the file unless it reads back wrongly.
CREATE PROCEDURE append(before bytea, options text) LANGUAGE plpgsql AS $$
BEGIN
  CALL write_file('out/f', before);
  CALL describe('t', 'f', options);
  INSERT INTO t VALUES ('ABC'), ('D');
  COMMIT;
  RAISE INFO '% %', encode(on_disk('f'), 'hex'), (SELECT array_agg(a) FROM t);
END $$;
CALL append('', $$record_length '4'$$);
CALL append('', $$blocked 'true'$$);
CALL append('', $$blocked 'true', block_size '9'$$);
CALL append('', $$record_format 'computed'$$);
CALL append('', $$record_format 'vb'$$);
CALL append('', $$record_format 'vb', rdw 'gnucobol'$$);
CALL append('', $$record_format 'vb', rdw 'zowe'$$);
CALL append('', $$record_format 'vb', rdw 'cobrix', length_adjustment '-4'$$);
CALL append('', $$record_format 'vb', rdw 'little_endian'$$);
CALL append('', $$record_format 'vb', rdw 'fujitsu'$$);
CALL append('', $$record_format 'vb', rdw 'halfword'$$);
CALL append('', $$record_format 'vb', rdw 'microfocus'$$);
CALL append('', $$record_format 'vb', blocked 'true'$$);
CALL append('', $$record_format 'vb', blocked 'true', block_size '10'$$);
CALL append('', $$record_format 'text'$$);
CALL append('', $$record_format 'text', line_end 'crlf'$$);
CALL append('', $$record_format 'text', encoding 'cp037'$$);
-- An append keeps the file's blocks and line ends, and first ends its last line.
CALL append(rdw(rdw(ebcdic('X')) || rdw(ebcdic('Y'))), $$record_format 'vb'$$);
CALL append(utf8(E'X\r\nY'), $$record_format 'text'$$);
CALL append(utf8(E'X\rY\r'), $$record_format 'text'$$);
CALL append(utf8(E'X\r\nY\x1A'), $$record_format 'text'$$);
CALL append(hex('E725'), $$record_format 'text', encoding 'cp037'$$);
CALL append(hex('58000A'), $$record_format 'text', line_escape 'null'$$);
CALL write_file('out/f', hex('C1C2C3C4'));
CALL describe('t', 'f');
CALL fails($$INSERT INTO t VALUES ('A')$$);
CALL write_file('out/f', rdw(ebcdic('ABC')) || hex('0007'));
CALL describe('t', 'f', $$record_format 'vb'$$);
CALL fails($$INSERT INTO t VALUES ('A')$$);
TRUNCATE t;
SELECT on_disk('f');

-- What a format cannot hold.
CALL describe('t', 'f', $$record_format 'text'$$);
CALL fails($$INSERT INTO t VALUES ('A'), (E'B\nC')$$);
CALL describe('t', 'f', $$record_format 'text', line_escape 'null'$$);
INSERT INTO t VALUES (E'B\nC');
SELECT on_disk('f'), a = E'B\nC' FROM t;
CALL describe('t', 'g', $$record_format 'vb', rdw 'zowe', blocked 'true', block_size '10'$$);
CALL fails($$INSERT INTO t VALUES ('A')$$);
CALL describe('t', 'g', $$block_size '10'$$);
CALL fails($$INSERT INTO t VALUES ('A')$$);
CALL describe('t', 'g', NULL, '01 R. 05 A PIC X(6) COMP.');
CALL fails($$INSERT INTO t SELECT hex('0006 0000 C1C2') FROM generate_series(1, 20)$$);
-- A record longer than z/OS allows is spanned.
CALL describe('t', 'g', $$record_format 'vb'$$, '01 R. 05 A PIC X(70000).');
INSERT INTO t VALUES (repeat('A', 69999) || 'B');
SELECT substr(on_disk('g'), 1, 4), substr(on_disk('g'), 32761, 4), substr(on_disk('g'), 65521, 4), length(a), right(a, 2) FROM t;

-- Compression. An empty file is a valid stream, and zeros after the last member are dropped.
CALL shell($$printf 'X\n' | gzip > out/z.gz && head -c 9 /dev/zero >> out/z.gz && printf 'Y\032' | bzip2 > out/z.bz2$$);
CALL describe('gz', 'z.gz', $$record_format 'text'$$);
CALL describe('bz', 'z.bz2', $$record_format 'text'$$);
CALL describe('zs', 'z.zst', $$record_format 'text'$$);
TRUNCATE zs;
SELECT count(*), substr(on_disk('z.zst'), 1, 4) FROM zs;
INSERT INTO gz VALUES ('A');
INSERT INTO bz SELECT * FROM gz;
INSERT INTO zs SELECT * FROM bz;
SELECT array_agg(a) FROM zs;
CALL shell('gzip -dc out/z.gz > out/f && bzip2 -dc out/z.bz2 >> out/f');
SELECT on_disk('f');
CALL shell('rm out/*');

-- A transaction sees its own rows, however it reads them. The file changes when it commits.
CALL describe('t', 'a.dat');
CALL describe('everything', '*');
CALL describe('hidden', '.*', $$allow_empty 'true'$$);
BEGIN;
INSERT INTO t VALUES ('1');
INSERT INTO t SELECT a || '+' FROM t;
DECLARE earlier CURSOR FOR SELECT * FROM t;
SAVEPOINT s;
INSERT INTO t VALUES ('2');
FETCH ALL FROM earlier;
ROLLBACK;
SELECT files();
BEGIN;
INSERT INTO t VALUES ('1');
SAVEPOINT s;
INSERT INTO t VALUES ('2');
TRUNCATE t;
INSERT INTO t VALUES ('3');
SELECT array_agg(a) FROM t;
ROLLBACK TO s;
CALL fails($$INSERT INTO t SELECT n FROM generate_series(1, 1000) n$$);
COPY t FROM STDIN;
4
\.
SELECT array_agg(a), on_disk('a.dat') FROM everything;
SELECT count(*) FROM hidden;
SELECT array_agg(a) FROM cobol_read(NULL::t, './a.dat');
SELECT filename, size FROM cobol_files('everything');
SELECT count(*) FROM cobol_check('t');
ANALYZE t;
SELECT reltuples FROM pg_class WHERE oid = 't'::regclass;
INSERT INTO t SELECT '5' FROM generate_series(1, 200000);
SET LOCAL parallel_setup_cost = 0;
SET LOCAL parallel_tuple_cost = 0;
SET LOCAL min_parallel_table_scan_size = 0;
SET LOCAL parallel_leader_participation = off;
SELECT count(*) > 0 FROM plan('SELECT min(a), count(a) FROM t') line WHERE line ~ 'Gather';
SELECT min(a), count(a) FROM t;
COMMIT;
SELECT files(), length(on_disk('a.dat'));
-- Rows that are written early in a statement are not read by it.
INSERT INTO t SELECT '6' FROM generate_series(1, 100000) UNION ALL SELECT a FROM t;
SELECT count(*) FROM t;
COPY t FROM STDIN;
A
LONG
B
\.

-- COMMIT fails if another program has been at the file.
BEGIN;
TRUNCATE t;
CALL write_file('out/a.dat', ebcdic('NEW'));
COMMIT;
SELECT a, files() FROM t;
BEGIN;
INSERT INTO t VALUES ('A');
PREPARE TRANSACTION 'files';
-- The file keeps its mode.
CALL shell('chmod 0460 out/a.dat');
INSERT INTO t VALUES ('B');
CALL shell('stat -c %a out/a.dat > out/mode');
SELECT convert_from(on_disk('mode'), 'UTF8');

-- Tables that share a file add to it in order, here under rules that go by a record's place.
\set feed '01 H. 05 DAY-NO PIC 9. 01 D. 05 SUM-OF PIC 99. 01 T. 05 HOW-MANY PIC 999.'
\set rules 'record_format ''text'', rules ''H WHEN FIRST; T WHEN LAST; D WHEN OTHER'', layout '
CALL describe('head', 'feed', :'rules' || $$'H'$$, :'feed');
CALL describe('body', 'feed', :'rules' || $$'D'$$, :'feed');
CALL describe('tail', 'feed', :'rules' || $$'T'$$, :'feed');
BEGIN;
INSERT INTO head VALUES (1);
INSERT INTO body VALUES (2), (3);
COMMIT;
BEGIN;
INSERT INTO head VALUES (1);
INSERT INTO body VALUES (2), (3);
INSERT INTO tail VALUES (2);
COMMIT;
SELECT translate(convert_from(on_disk('feed'), 'UTF8'), E'\n', '/');
CALL fails('INSERT INTO body VALUES (4)');
CALL describe('whole', 'feed', replace(:'rules', 'layout', 'include ''record'''), :'feed');
CALL describe('copy', 'copy', replace(:'rules', 'layout', 'include ''record'''), :'feed');
INSERT INTO copy TABLE whole;
SELECT on_disk('copy') = on_disk('feed'), (SELECT array_agg(cobol_encode(whole)) FROM whole);

-- RETURNING and triggers see a row as it will be read. Constraints are checked.
CALL describe('t', 'r.dat', $$record_format 'vb', include 'record, record_number'$$,
              '01 R. 05 N PIC 9. 05 E PIC X OCCURS 0 TO 2 DEPENDING ON N.');
INSERT INTO t (e, record_number) VALUES ('A ', 7), ('B', 7) RETURNING *;
CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  RAISE INFO '% %: % rows', TG_WHEN, NEW, (SELECT count(*) FROM t);
  NEW.e := lower(NEW.e);
  RETURN CASE WHEN NEW.e <> 'x' THEN NEW END;
END $$;
CREATE TRIGGER before BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION note();
CREATE TRIGGER after AFTER INSERT ON t FOR EACH ROW EXECUTE FUNCTION note();
INSERT INTO t (e) VALUES ('C'), ('X'), ('D');
DROP FUNCTION note CASCADE;
-- Columns that the statement does not list leave a record as it is.
INSERT INTO t (record) VALUES (ebcdic('2AB')) RETURNING *;
INSERT INTO t (record, e1) VALUES (ebcdic('2AB'), 'Z') RETURNING *;
ALTER FOREIGN TABLE t ALTER e SET NOT NULL, ADD CHECK (n < 2);
CALL fails('INSERT INTO t (n) VALUES (0)');
CALL fails($$INSERT INTO t (n, e) VALUES (2, 'A')$$);
EXPLAIN (COSTS off) INSERT INTO t (e) VALUES ('A');

-- Constraints are about the row as it reads back.
CALL describe('t', 'checked', $$include 'record'$$);
ALTER FOREIGN TABLE t ADD CHECK (a <> 'A'), ALTER a SET NOT NULL;
CALL fails($$INSERT INTO t (a) VALUES ('A ')$$);
CALL fails($$INSERT INTO t (record) VALUES ('\xc14040')$$);
INSERT INTO t (record) VALUES ('\xc24040');

-- What a trigger sets reaches a copy.
CREATE FUNCTION mask() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN NEW.a := 'XXX'; RETURN NEW; END$$;
CREATE TRIGGER mask BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION mask();
INSERT INTO t (record) VALUES ('\xc34040');
SELECT on_disk('checked');
CALL shell('rm out/checked');

-- A generated column is written like any other, also over a copy that lists its inputs.
CREATE FOREIGN TABLE doubled (n int, twice int GENERATED ALWAYS AS (2 * n) STORED, record bytea OPTIONS (source 'record'))
  SERVER outbox OPTIONS (copybook_text '01 R. 05 N PIC 9. 05 TWICE PIC 9.', filename 'doubled');
INSERT INTO doubled (n) VALUES (1) RETURNING *;
COPY doubled (n) FROM STDIN;
2
\.
INSERT INTO doubled (n, record) VALUES (3, ebcdic('11'));
CALL fails('INSERT INTO doubled (n) VALUES (5)');
INSERT INTO doubled (record) VALUES (ebcdic('47'));
SELECT on_disk('doubled') = ebcdic('12243647');
CREATE FOREIGN TABLE added (a int, b int, c int GENERATED ALWAYS AS (a + b) STORED, record bytea OPTIONS (source 'record'))
  SERVER outbox OPTIONS (copybook_text '01 R. 05 A PIC 9. 05 B PIC 9. 05 C PIC 9.', filename 'added');
CALL fails($$INSERT INTO added (a, record) VALUES (4, ebcdic('123'))$$);

-- Rows are routed to partitions, whose columns may be in another order.
CREATE TABLE sales (kind text, n int) PARTITION BY LIST (kind);
CREATE FOREIGN TABLE sales_a PARTITION OF sales FOR VALUES IN ('A') SERVER outbox
  OPTIONS (copybook_text '01 R. 05 KIND PIC X. 05 N PIC 9.', filename 'sales.a');
CREATE FOREIGN TABLE sales_b (n int, kind text) SERVER outbox
  OPTIONS (copybook_text '01 R. 05 KIND PIC X. 05 N PIC 9.', filename 'sales.b');
ALTER TABLE sales ATTACH PARTITION sales_b FOR VALUES IN ('B');
INSERT INTO sales VALUES ('A', 1), ('B', 2), ('A', 3) RETURNING tableoid::regclass, *;
COPY sales FROM STDIN;
B	4
\.
CALL fails($$INSERT INTO sales VALUES ('A', 5), ('B', 10)$$);
CALL fails($$INSERT INTO sales_a VALUES ('B', 5)$$);
SELECT on_disk('sales.a'), on_disk('sales.b');
-- A failing COPY gives the row's number in its input, whichever partitions took the earlier rows.
CREATE TABLE sales_c PARTITION OF sales FOR VALUES IN ('C');
COPY sales (n, kind) FROM STDIN;
1	A
2	C
3	B
4	C
50	B
6	A
\.
-- Rows that WHERE leaves out are counted, and a header is not.
COPY sales FROM STDIN (FORMAT csv, HEADER) WHERE n > 1;
kind,n
A,1
B,2
A,30
B,4
\.
-- The server's own errors and constraints name the line.
COPY sales_a FROM STDIN;
A	1
A	x
\.
COPY sales_a FROM STDIN;
A	1
B	2
\.
-- The count goes on from batch to batch.
CALL run($$COPY (SELECT 'A', CASE n WHEN 2500 THEN 10 ELSE 1 END FROM generate_series(1, 5000) n) TO '<folder>/out/rows'$$);
CALL fails($$COPY sales FROM '<folder>/out/rows'$$);
SELECT on_disk('sales.a'), on_disk('sales.b');
TRUNCATE sales;
SELECT on_disk('sales.a'), on_disk('sales.b');
DROP TABLE sales;
-- The columns that a statement lists are followed into such a partition, so a copy keeps the others.
CREATE TABLE copies (kind text, m int, n int, record bytea) PARTITION BY LIST (kind);
CREATE FOREIGN TABLE copies_a (gone int, record bytea OPTIONS (source 'record'), n int, m int, kind text) SERVER outbox
  OPTIONS (copybook_text '01 R. 05 KIND PIC X. 05 M PIC 9. 05 N PIC 9.', filename 'copies.a');
ALTER FOREIGN TABLE copies_a DROP gone;
ALTER TABLE copies ATTACH PARTITION copies_a FOR VALUES IN ('A');
INSERT INTO copies (kind, m, record) VALUES ('A', 7, ebcdic('A12')) RETURNING *;
COPY copies (record, n, kind) FROM STDIN;
\\xc1f3f4	8	A
\.
SELECT on_disk('copies.a') = ebcdic('A72A38');
DROP TABLE copies;
CALL describe('t', 'none.dat');
INSERT INTO t SELECT 'A' WHERE false;
SELECT on_disk('none.dat');

-- Refusals.
CALL fails($$UPDATE t SET a = 'A'$$);
CALL fails('DELETE FROM t');
CREATE PROCEDURE refused(file text, options text DEFAULT NULL) LANGUAGE plpgsql AS $$
BEGIN
  CALL describe('t', file, options, '01 R. 05 A PIC X OCCURS 2.');
  CALL fails('TRUNCATE t');
END $$;
CALL shell('mkdir out/sub && ln -s .. out/up && ln -s ../f out/outer && ln -s a.dat out/inner && mkfifo out/pipe && touch f');
CALL refused('f', $$updatable 'false'$$);
CALL refused('f', $$unnest 'A'$$);
CALL refused('f', $$slice '1/1'$$);
CALL refused('f', $$trailer_records '1'$$);
CALL refused('*.dat');
CALL refused('sub');
CALL refused('missing/f');
CALL refused('../f');
CALL refused('up/f');
CALL refused('outer');
CALL refused('inner');
CALL refused('pipe');
CALL refused(test_folder() || '/out/f');
CREATE FOREIGN TABLE elsewhere () SERVER files OPTIONS (copybook_text '01 A PIC X.', filename 'f', updatable 'true');
CALL fails($$INSERT INTO elsewhere VALUES ('A')$$);
CALL fails($$COPY elsewhere FROM '/dev/null'$$);
SELECT table_name, is_insertable_into FROM information_schema.tables
WHERE table_schema = current_schema AND table_name IN ('elsewhere', 'gz', 't') ORDER BY 1;

-- A role that may only insert learns nothing of the file, and a table's owner needs USAGE.
CREATE ROLE regress_cobol_writer;
CALL write_file('out/f', rdw(ebcdic('ABC')) || ebcdic('SECRET'));
CALL describe('t', 'f', $$record_format 'vb'$$);
GRANT USAGE ON SCHEMA test_write_files TO regress_cobol_writer;
GRANT INSERT ON t TO regress_cobol_writer;
SET ROLE regress_cobol_writer;
CALL fails($$INSERT INTO t VALUES ('A')$$);
CALL fails('TRUNCATE t');
CALL fails($$SELECT cobol_encode(ROW('A')::t)$$);
RESET ROLE;
ALTER FOREIGN TABLE t OWNER TO regress_cobol_writer;
CALL fails('TRUNCATE t');

DROP SERVER outbox CASCADE;
DROP OWNED BY regress_cobol_writer;
DROP ROLE regress_cobol_writer;
CALL shell('rm -r out f');
