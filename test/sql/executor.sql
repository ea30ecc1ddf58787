-- The scan under the executor: rescans, cached plans, cursors, savepoints, rows and partitions.
CREATE SCHEMA test_executor;
SET search_path = test_executor, public;
\pset null NULL

CALL write_file('numbers.cpy', utf8('01 R. 05 N PIC 9(5). 05 TWICE PIC S9(5) COMP-3. 05 TAG PIC X.'));
CREATE PROCEDURE write_numbers(name text, first integer, last integer) LANGUAGE plpgsql AS $$
BEGIN
  CALL write_records(name, format($sql$SELECT zoned(n, 5) || packed(2 * n, 5) || hex('C' || n %% 3 + 1)
                                       FROM generate_series(%s, %s) n$sql$, first, last));
END $$;
CALL write_numbers('numbers.dat', 1, 5000);
CREATE FOREIGN TABLE numbers () SERVER files OPTIONS (copybook 'numbers.cpy', filename 'numbers.dat');

-- Rows come in file order, across batches.
SELECT count(*) FROM (SELECT n, row_number() OVER () FROM numbers) numbered WHERE n = row_number;

-- Rescans with new parameters: after a whole scan, in the middle of one, and of an aggregate.
SELECT k, (SELECT twice FROM numbers WHERE n = k),
       (SELECT n FROM numbers WHERE n > k LIMIT 1) AS next,
       (SELECT sum(n) FROM numbers WHERE n <= k)
FROM unnest('{4000, 2, NULL, 5000}'::integer[]) k;
SELECT k, tag, count FROM generate_series(1, 2) k,
  LATERAL (SELECT tag, count(*) FROM numbers WHERE n <= 2 * k GROUP BY tag) counts ORDER BY 1, 2;
SELECT k, shifted FROM generate_series(1, 2) k
  LEFT JOIN LATERAL (SELECT n + k AS shifted FROM numbers WHERE n = 10) s ON true;
SELECT a.n, b.n FROM numbers a JOIN numbers b ON a.twice = b.n WHERE a.n > 2498 ORDER BY 1;
SELECT n FROM numbers WHERE n = (SELECT max(n) FROM numbers);

-- Whole rows, system columns and dropped columns.
SELECT numbers, to_json(numbers), tableoid::regclass FROM numbers LIMIT 1;
SELECT count(*) FROM numbers WHERE numbers = ROW(2, 4, 'C')::numbers;
BEGIN;
ALTER FOREIGN TABLE numbers DROP twice, ADD again integer OPTIONS (field 'TWICE');
SELECT numbers, * FROM numbers WHERE again = 4;
SELECT tag, sum(again) FROM numbers WHERE n < 3 GROUP BY tag ORDER BY tag;
ROLLBACK;

-- As the other side of a change, and with row locks.
CREATE TABLE copied AS SELECT * FROM numbers WHERE n <= 3;
UPDATE copied SET tag = numbers.tag FROM numbers WHERE numbers.n = copied.twice RETURNING copied.*;
SELECT n FROM copied JOIN numbers USING (n) ORDER BY n FOR UPDATE;

-- A generic plan takes new parameters, and sees a new file and a new copybook.
ALTER FOREIGN TABLE numbers
  ALTER n OPTIONS (DROP place), ALTER twice OPTIONS (DROP place), ALTER tag OPTIONS (DROP place);
SET plan_cache_mode = force_generic_plan;
PREPARE lookup (integer) AS SELECT * FROM numbers WHERE n = $1;
PREPARE totals (text) AS SELECT count(*), sum(twice) FROM numbers WHERE tag = $1;
PREPARE size AS SELECT count(*) FROM numbers;
SELECT plan('EXECUTE lookup(7)');
EXECUTE lookup(7);
EXECUTE lookup(NULL);
EXECUTE totals('A');
EXECUTE size;
BEGIN;
CALL write_numbers('numbers.dat', 6, 9);
EXECUTE size;
CALL write_file('numbers.cpy', utf8('01 R. 05 TWICE PIC 9(5). 05 N PIC S9(5) COMP-3. 05 TAG PIC X.'));
EXECUTE lookup(14);
EXECUTE totals('A');
CALL write_file('numbers.cpy', utf8('01 R. 05 TWICE PIC X(5). 05 N PIC S9(5) COMP-3. 05 TAG PIC X.'));
EXECUTE totals('A');
CALL write_file('numbers.cpy', utf8('01 R. 05 FILLER PIC X(9).'));
CALL fails('EXECUTE lookup(14)');
CALL write_file('numbers.cpy', utf8('01 R. 05 N PIC 9(5). 05 TWICE PIC S9(5) COMP-3. 05 TAG PIC X.'));
CALL write_numbers('numbers.dat', 1, 5000);
COMMIT;
RESET plan_cache_mode;

-- Cursors: two at once, backwards, across a savepoint that opened the file, and past the commit.
BEGIN;
DECLARE plain CURSOR FOR SELECT n FROM numbers;
DECLARE scrolling SCROLL CURSOR FOR SELECT n FROM numbers;
DECLARE held CURSOR WITH HOLD FOR SELECT n FROM numbers;
SAVEPOINT before_fetch;
FETCH plain;
FETCH held;
ROLLBACK TO before_fetch;
MOVE 4997 IN plain;
FETCH LAST FROM scrolling;
FETCH PRIOR FROM scrolling;
FETCH ALL FROM plain;
COMMIT;
FETCH held;
CLOSE held;

-- Scans that fail leave no descriptor behind: there are more of them than a backend may hold.
DO $$ BEGIN
  FOR attempt IN 1 .. 1100 LOOP
    BEGIN
      PERFORM 1 / (n - 1) FROM numbers;
    EXCEPTION WHEN division_by_zero THEN
    END;
  END LOOP;
END $$;
SELECT max(n) FROM numbers;

-- Partitions, with their columns in different places. The absent file is pruned, so never opened.
CALL write_numbers('more.dat', 5001, 5003);
CREATE TABLE parted (tag text, n integer) PARTITION BY RANGE (n);
CREATE FOREIGN TABLE low PARTITION OF parted FOR VALUES FROM (1) TO (5001) SERVER files
  OPTIONS (copybook 'numbers.cpy', filename 'numbers.dat');
CREATE FOREIGN TABLE high () SERVER files OPTIONS (copybook 'numbers.cpy', filename 'more.dat');
ALTER FOREIGN TABLE high DROP twice;
ALTER TABLE parted ATTACH PARTITION high FOR VALUES FROM (5001) TO (6000);
CREATE FOREIGN TABLE absent PARTITION OF parted FOR VALUES FROM (6000) TO (7000) SERVER files
  OPTIONS (copybook 'numbers.cpy', filename 'absent.dat');
SELECT tableoid::regclass, parted FROM parted WHERE n BETWEEN 5000 AND 5001;
SET enable_partitionwise_aggregate = on;
SELECT tag, count(*), max(n) FROM parted WHERE n < 6000 GROUP BY tag ORDER BY tag;
