-- cobol_load does what INSERT ... SELECT would.
CREATE SCHEMA test_load;
SET search_path = test_load, public;
\pset null NULL

CALL make_table('sale', '01 R. 05 SHOP PIC XX. 05 N PIC S9(5) COMP-3.', '');
CALL write_records('sale.dat', $$SELECT ebcdic('AB') || packed(n, 5) FROM generate_series(1, 2500) n$$);
CALL write_file('few.dat', hex('C1C1 00001C C2C2 00002C 0000 00003D'));
CALL write_file('it''s empty.dat', '');

-- Columns match by name, and take assignment casts. The others get their defaults.
CREATE TABLE t (gone int, n numeric(7, 1), "Day" date DEFAULT '2025-01-31', shop varchar(2),
                id bigint GENERATED ALWAYS AS IDENTITY, twice int GENERATED ALWAYS AS (2 * n) STORED);
ALTER TABLE t DROP gone;
CREATE UNIQUE INDEX ON t (n);
SELECT cobol_load('sale', 't');
SELECT count(*), sum(n), sum(twice), bool_and(id = n) AS in_order, min("Day" - '2025-01-01') FROM t;
SET enable_seqscan = off;
SELECT n, shop, id, twice FROM t WHERE n IN (1, 1001, 2500) ORDER BY n;
RESET enable_seqscan;

-- Rows share WAL records.
CREATE TABLE plain (n int, shop text);
CREATE FUNCTION wal_records(query text) RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
  plan json;
BEGIN
  EXECUTE 'EXPLAIN (ANALYZE, WAL, FORMAT json) ' || query INTO plan;
  RETURN plan->0->'Plan'->>'WAL Records';
END $$;
SELECT wal_records($$SELECT cobol_load('sale', 'plain')$$) < 100 AS loaded,
       wal_records('INSERT INTO plain SELECT n, shop FROM sale') < 100 AS inserted;

-- Other files, and NULL.
TRUNCATE plain;
SELECT cobol_load('sale', 'plain', 'few.dat'), cobol_load('sale', 'plain', 'it''s empty.dat'),
       cobol_load(NULL, 'plain'), cobol_load('sale', NULL);
TABLE plain;
CALL fails($$SELECT cobol_load('sale', 'plain', 'absent.dat')$$);

-- Values that are too long for a page.
CALL make_table('long', '01 BODY PIC X(9000).', hex(repeat('818283', 120000)));
CREATE TABLE bodies (body text);
ALTER TABLE bodies ALTER body SET STORAGE EXTERNAL;
SELECT cobol_load('long', 'bodies');
SELECT count(*) FROM bodies WHERE body = repeat('abc', 3000);

-- Constraints. A load that fails leaves nothing.
CALL fails($$SELECT cobol_load('sale', 't')$$);
CREATE TABLE checked (n int CHECK (n < 2400));
CALL fails($$SELECT cobol_load('sale', 'checked')$$);
SELECT count(*) FROM checked;
CREATE TABLE filled (shop text NOT NULL);
CALL fails($$SELECT cobol_load('sale', 'filled', 'few.dat')$$);
CREATE TABLE referring (n int REFERENCES t (n));
CALL fails($$SELECT cobol_load('sale', 'referring', 'few.dat')$$);
SELECT cobol_load('sale', 'referring');
CREATE TABLE deferring (shop text UNIQUE DEFERRABLE INITIALLY DEFERRED);
BEGIN;
SELECT cobol_load('sale', 'deferring');
COMMIT;

-- Triggers.
CREATE FUNCTION tell() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  RAISE INFO '% % %: % rows', TG_WHEN, TG_LEVEL, NEW, (SELECT count(*) FROM plain);
  IF TG_NAME = 'd' THEN RAISE INFO 'sum %', (SELECT sum(n) FROM added); END IF;
  RETURN CASE WHEN NEW.n > 0 THEN NEW END;
END $$;
CREATE TRIGGER a BEFORE INSERT ON plain EXECUTE FUNCTION tell();
CREATE TRIGGER c AFTER INSERT ON plain FOR EACH ROW WHEN (NEW.n > 1) EXECUTE FUNCTION tell();
CREATE TRIGGER d AFTER INSERT ON plain REFERENCING NEW TABLE added EXECUTE FUNCTION tell();
TRUNCATE plain;
SELECT cobol_load('sale', 'plain', 'few.dat');
CREATE TRIGGER b BEFORE INSERT ON plain FOR EACH ROW EXECUTE FUNCTION tell();
TRUNCATE plain;
SELECT cobol_load('sale', 'plain', 'few.dat');

-- A volatile default sees the rows before its own.
CREATE TABLE counted (n int, before bigint);
CREATE FUNCTION so_far() RETURNS bigint LANGUAGE sql RETURN (SELECT count(*) FROM counted);
ALTER TABLE counted ALTER before SET DEFAULT so_far();
SELECT cobol_load('sale', 'counted', 'few.dat');
TABLE counted;

-- Partitions, views and rules.
CREATE TABLE parted (n int, shop text) PARTITION BY RANGE (n);
CREATE TABLE low PARTITION OF parted FOR VALUES FROM (MINVALUE) TO (2);
CREATE TABLE high (shop text, n int);
ALTER TABLE parted ATTACH PARTITION high FOR VALUES FROM (2) TO (MAXVALUE);
SELECT cobol_load('sale', 'parted');
SELECT tableoid::regclass, count(*), sum(n), min(shop) FROM parted GROUP BY 1 ORDER BY 2;
CALL fails($$SELECT cobol_load('sale', 'low')$$);
CREATE VIEW positive AS SELECT n FROM checked WHERE n > 0 WITH CHECK OPTION;
CALL fails($$SELECT cobol_load('sale', 'positive', 'few.dat')$$);
CREATE RULE divert AS ON INSERT TO filled DO INSTEAD INSERT INTO checked VALUES (length(NEW.shop));
SELECT cobol_load('sale', 'filled', 'few.dat');
TABLE checked;

-- Privileges, which may be on columns, and row security.
CREATE ROLE regress_cobol_loader;
GRANT USAGE ON SCHEMA test_load TO regress_cobol_loader;
CREATE TABLE guarded (n int, note text);
SET ROLE regress_cobol_loader;
CALL fails($$SELECT cobol_load('sale', 'guarded')$$);
RESET ROLE;
GRANT INSERT (n) ON guarded TO regress_cobol_loader;
SET ROLE regress_cobol_loader;
CALL fails($$SELECT cobol_load('sale', 'guarded')$$);
RESET ROLE;
GRANT SELECT (n) ON sale TO regress_cobol_loader;
SET ROLE regress_cobol_loader;
SELECT cobol_load('sale', 'guarded');
CALL fails($$SELECT cobol_load('sale', 'guarded', 'few.dat')$$);
RESET ROLE;
GRANT SELECT ON sale TO regress_cobol_loader;
ALTER TABLE guarded ENABLE ROW LEVEL SECURITY;
CREATE POLICY small ON guarded WITH CHECK (n < 100);
SET ROLE regress_cobol_loader;
CALL fails($$SELECT cobol_load('sale', 'guarded', 'few.dat')$$);
CALL fails($$SELECT cobol_load('sale', 'guarded')$$);
RESET ROLE;
DROP OWNED BY regress_cobol_loader;
DROP ROLE regress_cobol_loader;

-- As with INSERT, a read-only transaction may fill only a temporary table.
CREATE TEMPORARY TABLE scratch (n int);
BEGIN READ ONLY;
CALL fails($$SELECT cobol_load('sale', 'guarded')$$);
SELECT cobol_load('sale', 'scratch');
COMMIT;

CALL fails($$SELECT cobol_load('t', 'guarded')$$);
CALL fails($$SELECT cobol_load('sale', 'bodies')$$);
CALL fails($$SELECT cobol_load('sale', 1)$$);
CREATE TABLE numbered (n int GENERATED ALWAYS AS IDENTITY);
CALL fails($$SELECT cobol_load('sale', 'numbered')$$);
