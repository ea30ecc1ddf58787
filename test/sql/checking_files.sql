-- cobol_files and cobol_check on a directory with a torn, a corrupt and an empty file.
CALL shell('mkdir inbox');
CALL write_file('inbox/a', rdw(ebcdic('1')) || rdw(ebcdic('?')) || hex('0009 0000 F1'));
CALL write_file('inbox/b.gz', 'not gzip');
CALL write_file('inbox/c', '');
CALL write_file('inbox/d', rdw(ebcdic('!')));
CALL shell('touch inbox/e.partial && touch -d "2025-03-31 22:15:00.5 UTC" inbox/*');
CREATE FOREIGN TABLE t () SERVER files
  OPTIONS (copybook_text '01 A PIC 9.', filename 'inbox', record_format 'vb');

SELECT filename, size, modified = '2025-03-31 22:15:00.5 UTC' AS is_dated FROM cobol_files('t');
SELECT * FROM cobol_check('t') \gx
SELECT f.filename, count(c.message)
FROM cobol_files('t') f LEFT JOIN cobol_check('t', f.filename) c ON true GROUP BY 1 ORDER BY 1;
SELECT count(*) FROM cobol_check('t', NULL);
SELECT count(*) FROM cobol_check(NULL);
SELECT (cobol_check('t', filename => (SELECT 'inbox/d'))).field;
CALL fails($$SELECT * FROM cobol_check('t', 'inbox/none')$$);
CALL fails($$SELECT * FROM cobol_check('t', '../outside')$$);

-- The slices share out the files.
BEGIN;
ALTER FOREIGN TABLE t OPTIONS (ADD slice '1/2');
SELECT array_agg(filename) AS first_files FROM cobol_files('t') \gset
ALTER FOREIGN TABLE t OPTIONS (SET slice '2/2');
SELECT cardinality(:'first_files'::text[]) + count(*) AS files,
       bool_or(filename = ANY (:'first_files')) AS overlap FROM cobol_files('t');
ROLLBACK;

-- No match gives no rows, and neither the copybook nor a program is touched.
ALTER FOREIGN TABLE t OPTIONS (SET filename 'inbox/*.none');
SELECT count(*) FROM cobol_files('t');
CALL fails($$SELECT * FROM cobol_check('t')$$);
ALTER FOREIGN TABLE t OPTIONS (ADD allow_empty 'true');
CREATE TABLE loaded (a integer);
SELECT (SELECT count(*) FROM t) AS rows, (SELECT count(*) FROM cobol_check('t')) AS findings,
       cobol_load('t', 'loaded');
DROP TABLE loaded;
ALTER FOREIGN TABLE t OPTIONS (DROP allow_empty, SET filename 'none', SET copybook_text 'wrong');
SELECT count(*) FROM cobol_files('t');
ALTER FOREIGN TABLE t OPTIONS (DROP filename, ADD program 'exit 1');
SELECT count(*) FROM cobol_files('t');

-- LIMIT ends a check, here of a program that never ends, also through a view and a cursor.
ALTER FOREIGN TABLE t OPTIONS (SET copybook_text '01 A PIC 9.', SET program 'yes',
                               SET record_format 'text');
CREATE VIEW findings AS SELECT * FROM cobol_check('t');
SELECT record_number, value FROM findings WHERE record_number > 2000 LIMIT 2;
BEGIN;
DECLARE findings CURSOR FOR SELECT record_number FROM cobol_check('t');
SAVEPOINT first;
FETCH findings;
ROLLBACK TO first;
FETCH findings;
COMMIT;
DROP VIEW findings;

-- Both need SELECT on the whole table, and a file's name needs what it does for cobol_read.
CREATE ROLE regress_checker;
GRANT SELECT (a) ON t TO regress_checker;
SET ROLE regress_checker;
CALL fails($$SELECT * FROM cobol_files('t')$$);
CALL fails($$SELECT * FROM cobol_check('t', 'inbox/d')$$);
RESET ROLE;
GRANT SELECT ON t TO regress_checker;
SET ROLE regress_checker;
CALL fails($$SELECT * FROM cobol_check('t', 'inbox/d')$$);
CALL fails($$SELECT * FROM cobol_check('t', '<folder>/inbox/d')$$);
RESET ROLE;
DROP FOREIGN TABLE t;
DROP ROLE regress_checker;

-- Where no view of a storage is valid, each of their fields is listed.
CALL make_table('t', '01 R. 05 P PIC S999 COMP-3. 05 Z REDEFINES P PIC 99.', ebcdic('12??'));
SELECT record_number, field FROM cobol_check('t');

-- An option that the table or a column sets itself must be of use. A server's need not be.
CALL make_table('t', '01 R. 05 A PIC X(6). 05 P PIC 9 COMP-3.', ebcdic('550102') || hex('1F'),
                $$first_year '1950'$$);
CALL fails($$ALTER FOREIGN TABLE t OPTIONS (ADD nsymbol 'dbcs'); TABLE t$$);
CALL fails($$ALTER FOREIGN TABLE t OPTIONS (ADD zoned_validation 'strict'); TABLE t$$);
CALL fails($$ALTER FOREIGN TABLE t ALTER p OPTIONS (ADD zoned_validation 'strict'); TABLE t$$);
CALL fails($$ALTER FOREIGN TABLE t ALTER a OPTIONS (ADD first_year '1900'); TABLE t$$);
BEGIN;
ALTER SERVER files OPTIONS (ADD nsymbol 'dbcs', ADD zoned_validation 'strict');
TABLE t;
ALTER FOREIGN TABLE t OPTIONS (ADD zoned_validation 'hardware'), ALTER a TYPE date,
  ALTER a OPTIONS (ADD picture '9(6)', ADD format 'YYMMDD', ADD first_year '2000');
SELECT extract(year FROM a) FROM t;
ROLLBACK;
DROP FOREIGN TABLE t;
