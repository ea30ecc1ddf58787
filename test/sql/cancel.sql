-- A statement can be cancelled wherever it spends its time.
CREATE SCHEMA test_cancel;
SET search_path = test_cancel, public;
\pset null NULL

-- 256 GiB of low-values, which take no room.
CALL shell('dd if=/dev/null of=endless.dat bs=1048576 seek=262144 2>/dev/null');
CREATE FOREIGN TABLE endless () SERVER files OPTIONS (filename 'endless.dat', record_format 'fb',
  encoding 'cp037', copybook_text '01 R. 05 N PIC S9(4) COMP. 05 T PIC XX.');
CREATE FOREIGN TABLE rejected () SERVER files OPTIONS (filename 'endless.dat', record_format 'fb',
  encoding 'cp037', copybook_text '01 N PIC S999 COMP-3.', on_error 'skip');
CREATE FOREIGN TABLE skipped () SERVER files OPTIONS (filename 'endless.dat', record_format 'fb',
  encoding 'cp037', copybook_text '01 A PIC X. 01 B PIC X.', layout 'A',
  rules 'A WHEN A = "A"; SKIP WHEN OTHER');
CREATE FOREIGN TABLE stalled () SERVER files
  OPTIONS (copybook_text '01 A PIC X.', program 'sleep 600');

-- This count comes from the file's size.
SELECT count(*) FROM endless;

\set VERBOSITY terse
SET max_parallel_workers_per_gather = 0;
SET jit = off;
SET LOCAL statement_timeout = 50 \; SELECT * FROM endless WHERE n = 1;
SET LOCAL statement_timeout = 50 \; SELECT * FROM endless WHERE n + 1 = 0;
SET LOCAL statement_timeout = 50 \; SELECT t, sum(n) FROM endless GROUP BY t;
SET LOCAL statement_timeout = 50 \; SELECT * FROM rejected;
SET LOCAL statement_timeout = 50 \; SELECT * FROM skipped;
SET LOCAL statement_timeout = 50 \; SELECT * FROM stalled;
SET LOCAL statement_timeout = 50 \; SELECT * FROM cobol_check('endless');
SET LOCAL statement_timeout = 50 \; SELECT * FROM cobol_read(NULL::skipped, 'endless.dat');
SET LOCAL statement_timeout = 50 \; ANALYZE stalled;
SET max_parallel_workers_per_gather = 2;
SET LOCAL statement_timeout = 50 \; SELECT sum(n) FROM endless;

-- A cancel inside an input function is not taken for a bad value.
CREATE DOMAIN slow AS text CHECK (pg_sleep(600) IS NULL);
CALL make_table('tolerant', '01 A PIC X.', ebcdic('A'), $$on_error 'null'$$);
ALTER FOREIGN TABLE tolerant ALTER a TYPE slow;
SET LOCAL statement_timeout = 50 \; TABLE tolerant;

SELECT * FROM endless LIMIT 1;
CALL shell('rm endless.dat');
