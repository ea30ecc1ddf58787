-- cobol_decode and cobol_read: a table's rows for other bytes than its own.
CREATE SCHEMA test_row_functions;
SET search_path = test_row_functions, public;
\pset null NULL

CREATE FOREIGN TABLE sale () SERVER files OPTIONS (
  copybook_text '01 R. 05 SHOP PIC XX. 05 AMOUNT PIC S9V99 COMP-3.', include 'record_number');

SELECT * FROM cobol_decode(NULL::sale, hex('C1C2 125D'));
SELECT * FROM cobol_decode(NULL::sale, NULL);

-- A short value reads like a short record.
SELECT bytes, sale.* FROM unnest(ARRAY[hex('C1C2'), hex('C1'), '']) bytes,
  cobol_decode(NULL::sale, bytes) sale;
CALL fails($$SELECT cobol_decode(NULL::sale, hex('C1C2 12'))$$);
CALL fails($$SELECT cobol_decode(NULL::sale, hex('C1C2 125D 00'))$$);
CALL fails($$SELECT cobol_decode(NULL::sale, hex('C1C2 1255'))$$);

-- Many values, from a table and in the select list.
CREATE TABLE messages AS SELECT ebcdic('AB') || packed(n, 3) AS body FROM generate_series(1, 999) n;
SELECT count(*), sum(amount) FROM messages, cobol_decode(NULL::sale, body);
SELECT cobol_decode(NULL::sale, body) FROM messages LIMIT 2;

-- The table's options apply, with one NOTICE for all the calls.
ALTER FOREIGN TABLE sale OPTIONS (on_error 'skip');
INSERT INTO messages VALUES (hex('C1C2 4040')), (hex('C1C2 FFFF'));
SELECT count(*) FROM messages, cobol_decode(NULL::sale, body);
ALTER FOREIGN TABLE sale OPTIONS (DROP on_error), DROP shop;
SELECT * FROM cobol_decode(NULL::sale, hex('C1C2 125D'));

-- One record can give several rows, or none. A stored value may be compressed.
CREATE FOREIGN TABLE digits () SERVER files OPTIONS (unnest 'D', layout 'LIST',
  copybook_text '01 LIST. 05 K PIC X. 05 D PIC 9 OCCURS 9000. 01 OTHERS PIC X.',
  rules 'LIST WHEN K = "L"; SKIP WHEN OTHER');
CREATE TABLE lists AS SELECT k, ebcdic(k || repeat('123', 3000)) AS body FROM unnest('{L, X}'::text[]) k;
SELECT lists.k, count(d), sum(d)
FROM lists LEFT JOIN cobol_decode(NULL::digits, body) ON true GROUP BY 1 ORDER BY 1;

-- File names from a query.
CALL write_file('monday.sales', hex('C1C1 100C C2C2 200C'));
CALL write_file('tuesday.sales', hex('C3C3 300C'));
ALTER FOREIGN TABLE sale ADD filename text;
SELECT day, amount, record_number, filename
FROM unnest('{monday, tuesday, NULL}'::text[]) day, cobol_read(NULL::sale, day || '.sales');
SELECT sum(amount) FROM cobol_read(NULL::sale, '*.sales');
SELECT sum(amount) FROM cobol_read(NULL::sale, test_folder() || '/monday.sales');
CALL fails($$SELECT cobol_read(NULL::sale, 'sunday.sales')$$);
CALL fails($$SELECT cobol_read(NULL::sale, '')$$);

-- The table's own program is not run.
ALTER FOREIGN TABLE sale OPTIONS (program 'exit 1');
SELECT amount FROM cobol_read(NULL::sale, 'tuesday.sales');

CALL fails($$SELECT cobol_decode(NULL::integer, '')$$);
CALL fails($$SELECT cobol_decode(NULL::messages, '')$$);
CALL fails($$SELECT cobol_read(NULL::messages, 'monday.sales')$$);
CALL fails($$SELECT cobol_check('messages')$$);
