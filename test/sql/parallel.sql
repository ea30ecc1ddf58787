-- Parallel scans return each row once, with one NOTICE for all the workers.
CREATE SCHEMA test_parallel;
SET search_path = test_parallel, public;
\pset null NULL

SET parallel_setup_cost = 0;
SET parallel_tuple_cost = 0;
SET min_parallel_table_scan_size = 0;
SET max_parallel_workers_per_gather = 2;

-- Some 6 MB: 30,000 records, of which every 1,000th is a header and has no valid amount.
CALL write_file('ledger.cpy', utf8($$
       01  ENTRY-REC.
           05  KIND        PIC X.
           05  N           PIC S9(9) COMP.
           05  AMOUNT      PIC S9(3) COMP-3.
           05  FILLER      PIC X(193).
       01  HEAD-REC.
           05  FILLER      PIC X.
           05  HEAD-N      PIC S9(9) COMP.
$$));
-- Their padding looks like a chain of descriptors.
CREATE TABLE records AS
  SELECT n, hex(CASE WHEN n % 1000 = 0 THEN 'C8' ELSE 'C5' END) || int4send(n) ||
            CASE WHEN n % 1000 = 0 THEN hex('4040') ELSE packed(n % 10, 3) END ||
            hex(repeat('00080000 C5000000', 24) || '00') AS bytes
  FROM generate_series(0, 29999) n;
CALL write_records('ledger.fb', 'SELECT bytes FROM records ORDER BY n');
CALL write_records('ledger.vb', 'SELECT rdw(substr(bytes, 1, 200 - n % 50)) FROM records ORDER BY n');
CALL write_records('ledger.blocks', $$SELECT rdw(string_agg(rdw(bytes), NULL ORDER BY n))
                                      FROM records GROUP BY n / 100 ORDER BY n / 100$$);
CREATE FOREIGN TABLE ledger (kind text, n integer, amount smallint, record_number bigint) SERVER files
  OPTIONS (copybook 'ledger.cpy', filename 'ledger.fb', record_format 'fb', layout 'ENTRY-REC',
           on_error 'null');

-- The first is aggregated in the scan, and the second above it. Both give 30000, 449985000, 135000.
PREPARE inside AS SELECT count(*), sum(n), sum(amount) FROM ledger;
PREPARE above AS SELECT count(*), sum(n) + (bit_or(n) & 0) AS sum, sum(amount) FROM ledger;
SELECT plan('EXECUTE inside');
SELECT plan('EXECUTE above');
EXECUTE inside;
EXECUTE above;
SELECT kind, count(*), min(n), max(n), avg(n) FROM ledger GROUP BY kind ORDER BY kind;
SELECT n FROM ledger WHERE n % 10000 = 9999 ORDER BY n;

-- Without the leader, and without any worker.
SET parallel_leader_participation = off;
EXECUTE inside;
SELECT trim(line) FROM plan('EXECUTE above', 'ANALYZE') line WHERE line ~ 'Records';
RESET parallel_leader_participation;
SET max_parallel_workers = 0;
EXECUTE inside;
RESET max_parallel_workers;

ALTER FOREIGN TABLE ledger OPTIONS (SET filename 'ledger.vb', SET record_format 'vb');
SELECT trim(line) FROM plan('EXECUTE above') line WHERE line ~ 'Parallel';
EXECUTE inside;
EXECUTE above;
ALTER FOREIGN TABLE ledger OPTIONS (SET filename 'ledger.blocks');
EXECUTE above;

-- Headers, trailers and skipped records.
ALTER FOREIGN TABLE ledger OPTIONS (SET on_error 'skip', header_records '2', trailer_records '3');
SELECT count(*), min(n), max(n) FROM ledger;

-- A rescan of the Gather starts the shared scan again.
ALTER FOREIGN TABLE ledger OPTIONS (DROP on_error, DROP header_records, DROP trailer_records);
SET enable_material = off;
PREPARE rescanned AS
  SELECT * FROM (SELECT count(*) FROM ledger WHERE n % 2 = 0) counted
  RIGHT JOIN (VALUES (1), (2)) twice (k) ON true;
SELECT trim(line) FROM plan('EXECUTE rescanned') line WHERE line ~ 'Loop|Gather';
EXECUTE rescanned;
RESET enable_material;

-- A worker's error reaches the client whole.
SET parallel_leader_participation = off;
CALL fails('SELECT sum(amount) FROM ledger WHERE n BETWEEN 28500 AND 29500');
RESET parallel_leader_participation;

-- Each entry finds its own header, in one file and in several.
CALL shell('mkdir ledgers && cp ledger.fb ledgers/a && cp ledger.fb ledgers/b');
CREATE FOREIGN TABLE entries (n integer, head_n integer, parent_record_number bigint) SERVER files
  OPTIONS (copybook 'ledger.cpy', filename 'ledger.fb', layout 'ENTRY-REC', parent 'HEAD-REC',
           rules 'HEAD-REC WHEN KIND = "H"; ENTRY-REC WHEN OTHER');
PREPARE with_parent AS
  SELECT count(*) FROM entries WHERE head_n = n - n % 1000 AND head_n = parent_record_number;
EXECUTE with_parent;
ALTER FOREIGN TABLE entries OPTIONS (SET filename 'ledgers');
SELECT trim(line) FROM plan('EXECUTE with_parent') line WHERE line ~ 'Parallel';
EXECUTE with_parent;
CALL shell('rm -r ledgers ledger.*');
