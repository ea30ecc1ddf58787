-- What the planner knows of a file, ANALYZE, EXPLAIN and progress.
CREATE SCHEMA test_planner;
SET search_path = test_planner, public;
\pset null NULL

CREATE FUNCTION estimate(query text) RETURNS numeric LANGUAGE plpgsql AS $$
DECLARE
  explained json;
BEGIN
  EXECUTE 'EXPLAIN (FORMAT json) ' || query INTO explained;
  RETURN explained->0->'Plan'->>'Plan Rows';
END $$;

-- A quarter of the records are in region B, and a tenth have no amount.
\set sale '01 R. 05 REGION PIC X. 05 AMOUNT PIC 9(4). 05 NOTE PIC X(3).'
CREATE VIEW sale_records AS
  SELECT ebcdic(CASE WHEN n % 4 = 0 THEN 'B' ELSE 'A' END) ||
         CASE WHEN n % 10 = 0 THEN ebcdic('    ') ELSE zoned(n, 4) END || ebcdic('abc') AS bytes
  FROM generate_series(1, 2000) n;
CALL make_table('sales', :'sale', '');
CALL write_records('sales.dat', 'TABLE sale_records');
SELECT estimate('TABLE sales');

ANALYZE sales;
SELECT reltuples FROM pg_class WHERE oid = 'sales'::regclass;
SELECT attname, null_frac, n_distinct, most_common_vals, most_common_freqs
FROM pg_stats WHERE schemaname = current_schema AND tablename = 'sales' ORDER BY attname;
SELECT estimate($$SELECT * FROM sales WHERE region = 'B'$$);

-- A sample smaller than the file gives the same count, whether the file is read whole or not.
CALL make_table('variable', :'sale', '', $$record_format 'vb'$$);
CALL write_records('variable.dat', 'SELECT rdw(bytes) FROM sale_records');
SET default_statistics_target = 1;
ANALYZE sales, variable;
RESET default_statistics_target;
SELECT estimate('TABLE sales') AS fixed, estimate('TABLE variable') AS variable;

-- Estimates follow the file's size.
CALL write_records('sales.dat', 'TABLE sale_records LIMIT 500');
SELECT estimate('TABLE sales');

SELECT plan($$SELECT amount FROM sales WHERE region = 'B' AND 100000 / amount > 200$$);
SELECT plan($$SELECT amount FROM sales WHERE region = 'B' AND 100000 / amount > 200$$, 'ANALYZE, VERBOSE');
SELECT plan($$SELECT region, sum(amount) FROM sales WHERE amount > 400 GROUP BY 1$$, 'ANALYZE');
SELECT plan('SELECT count(*) FROM variable');
SELECT jsonb_pretty(explained::jsonb->0->'Plan' #- '{Disabled}')
FROM plan('SELECT note FROM sales WHERE amount = 1', 'FORMAT json') explained;

CALL make_table('faulty', '01 N PIC 9.', ebcdic('1?3'), $$on_error 'skip'$$);
SELECT plan('TABLE faulty', 'ANALYZE');
ANALYZE faulty;
SELECT reltuples FROM pg_class WHERE oid = 'faulty'::regclass;
ALTER FOREIGN TABLE faulty OPTIONS (DROP on_error);
CALL fails('ANALYZE faulty');

-- Plain EXPLAIN needs no file and runs no program.
ALTER FOREIGN TABLE faulty OPTIONS (SET filename 'absent.dat', slice '2/8', encoding 'ascii');
SELECT plan('TABLE faulty');
ALTER FOREIGN TABLE faulty OPTIONS (DROP filename, ADD program 'exit 1');
SELECT plan('TABLE faulty');

-- A running scan shows its progress, and one that has ended does not.
CREATE VIEW progress AS
  SELECT relid::regclass, type, bytes_total, bytes_processed BETWEEN 1 AND bytes_total AS under_way
  FROM pg_stat_progress_copy WHERE pid = pg_backend_pid();
BEGIN;
DECLARE scan CURSOR FOR TABLE sales;
MOVE scan;
TABLE progress;
COMMIT;
TABLE progress;
