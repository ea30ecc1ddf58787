-- Filters and aggregates inside the scan give the answers of a heap table with the same values.
CREATE SCHEMA test_pushdown;
SET search_path = test_pushdown, public;
\pset null NULL

SET datestyle = ISO;
CREATE TABLE heap AS
  SELECT n AS id, (ARRAY['', 'a', 'A', 'AB', 'A B', 'A%', '1', 'b'])[n % 8 + 1] AS word,
         nullif(n % 7, 6)::smallint AS small, ((n * 37 % 201 - 100) / 4.0)::numeric(5,2) AS amount,
         (n % 5 - 2) * 4000000000000000000 AS big, (n % 3 - 1) * (1e37 - n) AS huge,
         nullif(date '2024-02-20' + n % 15, '2024-02-22') AS day,
         (n % 4 * 0.5)::float8 AS ratio, n % 8 IN (2, 3) AS capital
  FROM generate_series(1, 3000) n;

-- Signs are spelt in several ways, and some zeros are negative.
CALL write_records('scan.dat', $$
  SELECT int4send(id) || ebcdic(rpad(word, 3)) || coalesce(zoned(small, 1), hex('40')) ||
         hex(lpad(abs(amount * 100)::integer::text, 5, '0') ||
             substr(CASE WHEN amount < 0 THEN 'DB' WHEN amount > 0 THEN 'CF' ELSE 'CD' END, id % 2 + 1, 1)) ||
         int8send(big) || packed(huge, 37) || ebcdic(coalesce(to_char(day, 'YYYYMMDD'), '00000000')) ||
         float8send(ratio)
  FROM heap$$);
CREATE FOREIGN TABLE scan (id integer, word text, small smallint, amount numeric(5,2), big bigint,
                           huge numeric, day date, ratio float8, capital boolean)
  SERVER files OPTIONS (filename 'scan.dat', comp3_validation 'hardware', float_format 'ieee',
    copybook_text $$01 R. 05 ID PIC S9(9) COMP. 05 WORD PIC XXX. 88 CAPITAL VALUE 'A', 'AB'.
      05 SMALL PIC 9. 05 AMOUNT PIC S999V99 COMP-3. 05 BIG PIC S9(18) COMP-5.
      05 HUGE PIC S9(37) COMP-3. 05 DAY PIC 9(8). 05 RATIO COMP-2.$$);
ANALYZE scan;

-- Runs a query, whose table is written as @, with each of the fast paths on and off.
CREATE FUNCTION compare(query text, label text, OUT rows integer, OUT pushed boolean, OUT agrees boolean)
LANGUAGE plpgsql SET cobol_fdw.pushdown = on SET cobol_fdw.simd = on AS $$
DECLARE
  sorted CONSTANT text := format('SELECT ARRAY(SELECT r::text FROM (%s) r ORDER BY 1)', query);
  expected text[];
  actual text[];
BEGIN
  EXECUTE replace(sorted, '@', 'heap') INTO expected;
  rows := cardinality(expected);
  pushed := EXISTS (SELECT FROM plan(replace(query, '@', 'scan')) line WHERE line ~ label);
  agrees := true;
  FOR mode IN 0 .. 2 LOOP
    PERFORM set_config('cobol_fdw.pushdown', (mode <> 1)::text, true),
            set_config('cobol_fdw.simd', (mode <> 2)::text, true);
    EXECUTE replace(sorted, '@', 'scan') INTO actual;
    agrees := agrees AND actual = expected;
  END LOOP;
END $$;

SELECT * FROM compare('SELECT * FROM @', 'Pushed Down');

SELECT condition, result.* FROM unnest(ARRAY[
  'id = 7', '7 > id', 'id <> 7', 'id BETWEEN 10 AND 19', 'id < 2.5', 'id = 2.5', 'id < 5000000000',
  'small IN (1, 2)', 'small IN (1, NULL)', 'small NOT IN (1, 2)', 'small NOT IN (1, NULL)',
  $$small = ANY ('{}')$$, $$small <> ALL ('{}')$$, 'small IS NULL', 'small IS NOT NULL',
  'NOT (small > 2)', 'small = (SELECT 3)',
  'amount = 0', 'amount < 0', 'amount >= 24.75', 'amount > 24.749', 'amount = 0.251',
  'amount IN (0.25, -0.250, 0.3)', $$amount < 'NaN'$$, $$amount > '-Infinity'$$, 'amount < 1e100',
  'big <= -8000000000000000000', 'huge > 9999999999999999999999999999999999990', 'huge = 0',
  $$word = 'A'$$, $$word = 'A '$$, $$word = ''$$, $$word <> 'a'$$, $$word = 'Ω'$$, $$word = 'ABCD'$$,
  $$word < 'A'$$, $$word >= 'a'$$, $$word IN ('a', 'b', 'ZZZZ')$$, $$word LIKE 'A%'$$,
  $$word LIKE 'A %'$$, $$word LIKE 'A\%'$$, $$word NOT LIKE 'A%'$$, $$word LIKE '_B'$$,
  $$day = '2024-02-29'$$, $$day > '2024-02-29'$$, $$day < 'infinity'$$, 'day IS NULL',
  $$day < timestamp '2024-02-21 12:00'$$,
  'ratio > 0.5', 'capital', 'NOT capital',
  $$small = 1 OR word = 'b'$$, $$NOT (small = 1 AND word = 'b')$$,
  $$(small < 2 OR small IS NULL) AND (amount > 0 OR NOT capital)$$, 'id % 2 = 0', 'small = id'
]) condition, compare('SELECT id, amount FROM @ WHERE ' || condition, 'Pushed Down Filter') result;

-- A condition that could raise an error is left to the executor, which may stop before its row.
SELECT condition, result.* FROM unnest(ARRAY[
  '100 / (id + 1) = 0', $$word ~ 'a'$$, $$word::char(3) = 'A '$$, 'amount::integer = 1',
  'id < 3 OR ascii(word) = 98', 'id < 3 + 0 * random()'
]) condition, compare('SELECT id FROM @ WHERE ' || condition, 'Pushed Down Filter') result;

SELECT query, result.* FROM unnest(ARRAY[
  'count(*) FROM @', 'count(small), count(day), count(word) FROM @',
  'sum(small), sum(id), sum(big), sum(amount), sum(ratio) FROM @',
  'avg(small), avg(id), avg(big), avg(amount), avg(ratio) FROM @',
  'sum(huge), avg(huge) FROM @ WHERE huge > 0', 'sum(big), avg(big) FROM @ WHERE big > 0',
  'word, sum(amount), avg(amount), sum(id), avg(id) FROM @ GROUP BY 1',
  'min(amount), max(amount), min(huge), max(big), min(small) FROM @',
  'min(word), max(word), min(day), max(day), max(ratio) FROM @',
  'count(*), sum(amount), avg(id), min(word) FROM @ WHERE capital AND word = ''b''',
  'word, count(*) FROM @ WHERE capital AND word = ''b'' GROUP BY 1',
  'word, count(*), sum(amount) FROM @ GROUP BY 1',
  'small, sum(small), avg(small) FROM @ GROUP BY 1', 'amount, count(*) FROM @ GROUP BY 1',
  'day, capital, max(id) FROM @ GROUP BY 1, 2', 'sum(id) + 1 FROM @ GROUP BY word HAVING min(id) > 4',
  'word, sum(id) FROM @ WHERE word = ''A'' GROUP BY 1', 'word FROM @ GROUP BY 1 HAVING avg(id) > 1500',
  'word, rank() OVER (ORDER BY sum(id)) FROM @ GROUP BY 1',
  'count(DISTINCT word) FROM @', 'sum(id + 1) FROM @', 'count(*) FILTER (WHERE capital) FROM @',
  'stddev(amount) FROM @', 'sum(id) FROM @ WHERE id % 2 = 0', 'sum(id) FROM @ GROUP BY ROLLUP (word)',
  'sum(id) FROM @ GROUP BY lower(word)', '''a''::text, count(*) FROM @ GROUP BY ROLLUP (1)',
  'a, b, count(*) FROM (SELECT small a, small b FROM @) x GROUP BY ROLLUP (a, b)',
  'count(DISTINCT g) FROM @, LATERAL unnest(ARRAY[small + random()]) g'
]) query, compare('SELECT ' || query, 'Pushed Down Aggregates') result;

-- A small table's keys filter the scan, and groups are joined in place of rows.
CREATE TABLE wanted AS SELECT n * 150 AS key, (ARRAY['a', 'AB', NULL])[n % 3 + 1] AS name FROM generate_series(1, 30) n;
ANALYZE wanted;
SELECT query, result.* FROM unnest(ARRAY[
  'id, amount FROM @ JOIN wanted ON key = id', 'id FROM @ WHERE id IN (SELECT key FROM wanted WHERE key < 500)',
  'sum(amount) FROM @ WHERE EXISTS (SELECT FROM wanted WHERE key = id AND name = ''a'')',
  'id FROM @ WHERE word IN (SELECT name FROM wanted WHERE key = 150)',
  'id, key FROM @ LEFT JOIN wanted ON key = id', 'id FROM @ WHERE NOT EXISTS (SELECT FROM wanted WHERE key = id)',
  'count(*) FILTER (WHERE id > 1 / (SELECT 0)) FROM @ JOIN wanted ON key + 7 = small'
]) query, compare('SELECT ' || query, 'Join Keys') result;
SET enable_hashjoin = off;
SET enable_nestloop = off;
SELECT * FROM compare('SELECT sum(amount) FROM @ JOIN wanted a ON a.name = word JOIN wanted b ON b.name = word', 'Pushed Down Aggregates');
RESET enable_hashjoin;
RESET enable_nestloop;

-- More keys than the planner expects, and than fit in memory.
INSERT INTO wanted SELECT n, 'b' FROM generate_series(1, 400) n;
SET work_mem = '64kB';
SELECT * FROM compare('SELECT id FROM @ JOIN wanted ON key = id', '');
RESET work_mem;

-- The second file has a partial record, so it cannot be opened.
CALL write_records('part1.dat', $$SELECT int4send(n) FROM generate_series(0, 4999) n$$);
CALL write_records('part2.dat', $$SELECT hex('00')$$);
CREATE FOREIGN TABLE parts () SERVER files
  OPTIONS (filename 'part?.dat', include 'filename, record_number, record_offset', copybook_text '01 N PIC S9(9) COMP.');
CREATE TABLE listed (name, is_loaded) AS VALUES ('part1.dat', false), ('part2.dat', true), (NULL, true);
SELECT count(*) FROM parts;
SELECT count(*) FROM parts JOIN listed ON name = filename WHERE NOT is_loaded;
SELECT count(*) FROM parts WHERE NOT EXISTS (SELECT FROM listed WHERE name = filename AND is_loaded);

-- A plain file is read only where the wanted records are.
ALTER FOREIGN TABLE parts OPTIONS (SET filename 'part1.dat');
SELECT n FROM parts WHERE record_number > 4000.5 AND record_offset <= 16008;
SELECT trim(line) FROM plan('SELECT n FROM parts WHERE record_number BETWEEN 4000 AND 4002', 'ANALYZE') line WHERE line ~ 'Records Read';

-- More groups than the planner expects, and than fit in memory.
ALTER FOREIGN TABLE scan ALTER id SET (n_distinct = 2);
ANALYZE scan;
SET work_mem = '64kB';
SELECT * FROM compare('SELECT id, sum(amount), max(word) FROM @ GROUP BY 1', 'Pushed Down Aggregates');
RESET work_mem;

SET cobol_fdw.pushdown = off;
SELECT plan('SELECT sum(amount) FROM scan WHERE id = 7');
RESET cobol_fdw.pushdown;

-- Over many batches, a filter on a short field remembers what it made of the bytes. That must
-- hide no bad value, no other spelling of a wanted one, and no field that a short record lacks.
CALL make_table('codes', '01 R. 05 FLAG PIC X. 05 CODE PIC S999 COMP-3.', '',
  $$record_format 'vb', comp3_validation 'lenient', on_error 'null'$$);
CALL write_records('codes.dat', $$
  SELECT rdw(CASE WHEN i % 1000 = 1 THEN hex('D5 007C')
                  WHEN i % 1000 = 2 THEN hex('D5 007F')
                  WHEN i % 1000 = 3 THEN hex('D5 0A0C')
                  WHEN i % 1000 = 4 THEN hex('E8 010C')
                  WHEN i = 19999 THEN hex('D5')
                  ELSE hex('D5') || packed(10 + i % 50, 3) END)
  FROM generate_series(1, 20000) i$$);
SELECT count(*) FROM codes WHERE code = 7;
SELECT count(*) FROM codes WHERE code IS NULL;
-- Where it has met all the wanted spellings, a new value or a bad one may still come.
CALL make_table('late', '01 CODE PIC S999 COMP-3.', '', $$comp3_validation 'lenient', on_error 'null'$$);
CALL write_records('late.dat', $$
  SELECT CASE WHEN i = 15000 THEN hex('008C') WHEN i IN (17000, 19000) THEN hex('0A0C')
              WHEN i % 100 = 1 THEN hex('007C') WHEN i % 100 = 2 THEN hex('007F')
              ELSE packed(10 + i % 50, 3) END
  FROM generate_series(1, 20000) i$$);
SELECT count(*), sum(code) FROM late WHERE code = 7;
SELECT count(*), sum(code) FROM late WHERE code < 10 OR code IS NULL;
-- A record that ends before the field is followed by bytes, here 0007, that are not its own.
CALL make_table('cut', '01 R. 05 FLAG PIC X. 05 CODE PIC 9(4) COMP.', '', $$record_format 'vb'$$);
CALL write_records('cut.dat', $$
  SELECT rdw(CASE WHEN i = 42000 THEN hex('D5')
                  WHEN i > 40000 OR i % 100 = 0 THEN hex('D5 0007') ELSE hex('D5 0008') END)
  FROM generate_series(1, 44000) i$$);
SELECT count(*) FROM cut WHERE code = 7;
-- Nor may it take bytes for a value where something else has a say.
ALTER FOREIGN TABLE codes ALTER code OPTIONS (null_when $$FLAG = 'Y'$$);
SELECT count(*) FROM codes WHERE code IS NULL;
ALTER FOREIGN TABLE codes ALTER code OPTIONS (DROP null_when);
ALTER FOREIGN TABLE codes OPTIONS (SET on_error 'stop');
CALL fails('SELECT count(*) FROM codes WHERE code = 7');
