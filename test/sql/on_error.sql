-- What bad values do to a query under each on_error, and how to find them.
CREATE SCHEMA test_on_error;
SET search_path = test_on_error, public;
\pset null NULL

-- Record 1 has a bad amount, and record 2 a bad amount and a bad count.
CALL make_table('t', '01 R. 05 ID-NO PIC 9. 05 AMOUNT PIC S999 COMP-3. 05 UNITS PIC 99.',
                hex('F0 100C F0F1  F1 1A0C F0F2  F2 4040 C1C2  F3 300C F0F4'));

-- The error as a client gets it.
TABLE t;
\echo :LAST_ERROR_SQLSTATE

-- A query is affected only by the fields that it reads, in the rows that pass.
CREATE PROCEDURE try_queries() LANGUAGE plpgsql AS $$
DECLARE
  query text;
  result text;
BEGIN
  FOREACH query IN ARRAY ARRAY[
    'SELECT count(*) FROM t',
    'SELECT id_no FROM t',
    'SELECT amount FROM t LIMIT 1',
    'SELECT amount FROM t WHERE id_no IN (0, 3)',
    'SELECT sum(amount) FROM t WHERE id_no % 3 = 0',
    'SELECT id_no FROM t WHERE id_no > 2 AND amount > 0',
    'SELECT id_no FROM t WHERE id_no = 3 OR amount > 0',
    'SELECT id_no FROM t WHERE amount = 300',
    'SELECT id_no FROM t WHERE amount IS NULL',
    'SELECT count(units) FROM t']
  LOOP
    BEGIN
      EXECUTE format('SELECT ARRAY(%s)', query) INTO result;
    EXCEPTION WHEN data_exception THEN
      result := SQLERRM;
    END;
    RAISE INFO '%: %', query, result;
  END LOOP;
END $$;
CALL try_queries();
SET cobol_fdw.pushdown = off;
CALL try_queries();
RESET cobol_fdw.pushdown;

SELECT * FROM cobol_check('t');

-- One NOTICE for each scan, about the values that it met.
ALTER FOREIGN TABLE t OPTIONS (on_error 'null');
TABLE t;
SELECT id_no FROM t;
SELECT id_no FROM t WHERE amount IS NULL;
SELECT amount FROM t WHERE amount IS NULL AND units = 2;
SELECT sum(amount), count(amount) FROM t;

ALTER FOREIGN TABLE t ADD errors jsonb, ADD record_sha1 text;
SELECT id_no, jsonb_array_length(errors), errors->0->>'recordHash' = record_sha1 AS same_hash FROM t;
SELECT jsonb_pretty(errors) FROM t WHERE id_no = 2;

-- NOT NULL stops the query even so.
ALTER FOREIGN TABLE t ALTER amount SET NOT NULL;
CALL fails('SELECT amount FROM t');
ALTER FOREIGN TABLE t ALTER amount DROP NOT NULL, DROP record_sha1;

-- Under skip the rows do not depend on the query, only on the table's columns.
ALTER FOREIGN TABLE t OPTIONS (SET on_error 'skip');
TABLE t;
SELECT count(*) FROM t;
SELECT id_no FROM t WHERE id_no < 2;
SELECT count(*) FROM cobol_check('t');
ALTER FOREIGN TABLE t DROP amount;
SELECT id_no FROM t;

-- The kind of field and the name of the condition, for each kind of error.
CALL make_table('kinds', $$01 R. 05 P PIC 9 COMP-3. 05 Z PIC 9. 05 B PIC 9(4) COMP. 05 F COMP-1.
                                 05 T PIC X. 05 V PIC XX. 05 D PIC 9(8).$$,
  hex('1C 4B FFFF 7FFFFFFF DC C1C2') || ebcdic('20230229'),
  $$on_error 'null', include 'errors', encoding 'cp875'$$);
ALTER FOREIGN TABLE kinds ALTER f TYPE real, ALTER v TYPE varchar(1), ALTER d TYPE date;
SELECT "fieldName", converter, exception, message
FROM kinds, jsonb_to_recordset(errors) e ("fieldName" text, converter text, exception text, message text);

-- A framing error stops a query whatever on_error says, and is a row of cobol_check.
CALL write_file('t.dat', hex('F0 100C F0F1 F1'));
CALL fails('TABLE t');
SELECT record_number, field, split_part(message, ':', 1) AS message FROM cobol_check('t');
