-- A call of cobol_read in FROM is planned as a scan of its table.
CREATE SCHEMA test_planned_read;
SET search_path = test_planned_read, public;
\pset null NULL

CALL make_table('sale', '01 R. 05 SHOP PIC X. 05 N PIC S9 COMP-3.', hex('C1 9C'));
CALL write_file('one.dat', hex('C1 1C C2 2C C1 3C'));
CALL write_file('two.dat', hex('C3 7C'));

-- It holds from a session's first query.
\c
SET search_path = test_planned_read, public;
SELECT plan($$SELECT sum(n) FROM cobol_read(NULL::sale, 'one.dat') WHERE shop = 'A'$$);
SELECT sum(n) FROM cobol_read(NULL::sale, 'one.dat') WHERE shop = 'A';

-- Beside the table and other calls, with aliases, whole rows and a named argument.
SELECT sale.n, a.m, b FROM sale, cobol_read(NULL::sale, 'one.dat') a (s, m),
  cobol_read(NULL::sale, filename => 'two' || '.dat') b WHERE a.s = sale.shop ORDER BY 2;
SELECT * FROM cobol_read(NULL::sale, 'two.dat') UNION ALL SELECT * FROM cobol_read(NULL::sale, NULL)
UNION ALL SELECT * FROM sale WHERE EXISTS (SELECT FROM cobol_read(NULL::sale, 'one.dat') o
                                           WHERE o.shop = sale.shop) ORDER BY 1;

-- One generic plan serves any name.
SET plan_cache_mode = force_generic_plan;
PREPARE total (text) AS SELECT count(*), sum(n) FROM cobol_read(NULL::sale, $1 || '.dat');
SELECT line FROM plan($$EXECUTE total('two')$$) line WHERE line ~ 'File';
EXECUTE total('one');
EXECUTE total('two');
EXECUTE total(NULL);

-- The privileges are those of each execution's user, also through a view.
CREATE VIEW other AS SELECT * FROM cobol_read(NULL::sale, 'two.dat');
CREATE ROLE regress_cobol_visitor;
GRANT USAGE ON SCHEMA test_planned_read TO regress_cobol_visitor;
GRANT SELECT ON other TO regress_cobol_visitor;
GRANT SELECT (n) ON sale TO regress_cobol_visitor;
SET ROLE regress_cobol_visitor;
CALL fails('SELECT n FROM other');
RESET ROLE;
GRANT SELECT ON sale TO regress_cobol_visitor;
SET ROLE regress_cobol_visitor;
CALL fails('EXPLAIN TABLE other');
CALL fails($$EXECUTE total('one')$$);
RESET ROLE;
GRANT USAGE ON FOREIGN SERVER files TO regress_cobol_visitor;
SET ROLE regress_cobol_visitor;
EXECUTE total('one');
CALL fails($$EXECUTE total('<folder>/one')$$);
RESET ROLE;
BEGIN;
REVOKE EXECUTE ON FUNCTION cobol_read FROM PUBLIC;
SET ROLE regress_cobol_visitor;
CALL fails($$EXECUTE total('one')$$);
ROLLBACK;
DROP OWNED BY regress_cobol_visitor;
DROP ROLE regress_cobol_visitor;

-- Workers read the given file, whatever the table's own input is.
ALTER FOREIGN TABLE sale OPTIONS (DROP filename, ADD program 'exit 1');
BEGIN;
SET LOCAL parallel_setup_cost = 0;
SET LOCAL parallel_tuple_cost = 0;
SET LOCAL min_parallel_table_scan_size = 0;
SET LOCAL max_parallel_workers_per_gather = 1;
CALL write_file('many.dat', hex(repeat('C1 2C', 200000)));
SELECT trim(line) FROM plan($$SELECT sum(n) FROM cobol_read(NULL::sale, 'many.dat')$$) line
WHERE line ~ 'Parallel|File';
SELECT sum(n) FROM cobol_read(NULL::sale, 'many.dat');
COMMIT;

-- The function runs where the name comes from rows or is volatile, and with WITH ORDINALITY.
SELECT source, EXISTS (SELECT FROM plan('SELECT * FROM ' || source) line WHERE line ~ 'Foreign Scan')
FROM unnest(ARRAY[
  $$other$$,
  $$cobol_read(NULL::sale, current_user || '.dat')$$,
  $$cobol_read(NULL::sale, random()::text)$$,
  $$cobol_read(NULL::sale, (SELECT 'one.dat'))$$,
  $$unnest('{a}'::text[]) f, cobol_read(NULL::sale, f)$$,
  $$cobol_read(NULL::sale, 'one.dat') WITH ORDINALITY$$]) source;

-- A table's constraints say nothing of another file.
ALTER FOREIGN TABLE sale ADD CONSTRAINT large CHECK (n > 8);
SET constraint_exclusion = on;
SELECT * FROM other WHERE n = 7;
ALTER FOREIGN TABLE sale DROP CONSTRAINT large;

-- A view keeps its columns when the table gains one.
ALTER FOREIGN TABLE sale ADD record_number bigint;
TABLE other;

-- Other places in which a call can stand.
CREATE TABLE stock AS SELECT 'A' AS shop, 10 AS n;
UPDATE stock SET n = stock.n - sold.n
FROM cobol_read(NULL::sale, 'one.dat') sold WHERE sold.shop = stock.shop AND sold.n > 1;
SELECT stock.n FROM stock JOIN cobol_read(NULL::sale, 'one.dat') sold USING (shop) FOR UPDATE;
CREATE VIEW shown WITH (security_barrier) AS
  SELECT shop, n FROM cobol_read(NULL::sale, 'one.dat') WHERE shop = 'A';
SELECT * FROM shown WHERE n > 1;
DO $$
DECLARE
  file text;
BEGIN
  FOREACH file IN ARRAY '{one.dat, two.dat}'::text[] LOOP
    RAISE INFO '%', (SELECT sum(n) FROM cobol_read(NULL::sale, file));
  END LOOP;
END $$;
