-- OCCURS as columns, as arrays and as rows.
CREATE SCHEMA test_repeating_groups;
SET search_path = test_repeating_groups, public;
\pset null NULL

CALL write_file('basket.cpy', utf8($$
       01  BASKET.
           05  BUYER           PIC X.
           05  LINE-COUNT      PIC 9.
           05  BASKET-LINE     OCCURS 0 TO 3 DEPENDING ON LINE-COUNT.
               10  SKU         PIC X.
               10  TAX         PIC 9 OCCURS 2.
           05  TILL            PIC X.
$$));
CALL write_file('basket.dat', rdw(ebcdic('A2' || 'p12q34' || 'X')) || rdw(ebcdic('B0' || 'Y')) ||
                              rdw(ebcdic('C1' || 'r5 ' || 'Z')));
\set basket 'copybook ''basket.cpy'', filename ''basket.dat'', record_format ''vb'''

CREATE FOREIGN TABLE as_columns () SERVER files OPTIONS (:basket);
TABLE as_columns;

CREATE FOREIGN TABLE as_arrays () SERVER files OPTIONS (:basket, occurs 'arrays');
SELECT * FROM columns('as_arrays');
SELECT *, array_dims(tax) FROM as_arrays;
SELECT buyer FROM as_arrays WHERE sku = ARRAY['p', 'q'] OR tax = '{}';

CREATE FOREIGN TABLE lines () SERVER files OPTIONS (:basket, unnest 'BASKET-LINE');
TABLE lines;
SELECT count(*), sum(tax) FROM lines;

CREATE FOREIGN TABLE taxes () SERVER files OPTIONS (:basket, unnest 'TAX', include 'record_number');
TABLE taxes;
SELECT buyer, sku, tax FROM taxes WHERE tax_index = 2 AND basket_line_index = 1;

CREATE FOREIGN TABLE both_ways () SERVER files OPTIONS (:basket, unnest 'BASKET-LINE', occurs 'arrays');
SELECT sku, tax FROM both_ways;

CALL fails($$CREATE FOREIGN TABLE t () SERVER files OPTIONS (copybook 'basket.cpy', unnest 'SKU')$$);
CALL fails($$CREATE FOREIGN TABLE t () SERVER files OPTIONS (copybook 'basket.cpy', unnest 'LINE')$$);

-- A bad element is named by its subscripts. Under skip, its whole record goes.
CALL write_file('basket.dat', rdw(ebcdic('A2' || 'p12q3?' || 'X')) || rdw(ebcdic('C1' || 'r56' || 'Z')));
CALL fails('TABLE as_arrays');
CALL fails('TABLE taxes');
ALTER FOREIGN TABLE as_arrays OPTIONS (on_error 'null');
SELECT tax FROM as_arrays;
ALTER FOREIGN TABLE taxes OPTIONS (on_error 'skip');
SELECT buyer, tax FROM taxes;

-- Nested counters.
CALL make_table('nested', $$01 R. 05 N PIC 9. 05 M PIC 9. 05 T OCCURS 1 TO 3 DEPENDING ON N.
  10 K PIC X. 10 U PIC XX OCCURS 1 TO 4 DEPENDING ON M. 05 Z PIC X.$$,
  ebcdic('21' || 'Aaa' || 'Bbb' || 'Z' || '12' || 'Cccdd' || 'Y'),
  $$record_format 'computed', occurs 'arrays'$$);
TABLE nested;

-- More elements in one record than a batch has rows.
CALL make_table('long', '01 R. 05 D PIC 9 OCCURS 10000.', ebcdic(repeat('0123456789', 2000)),
                $$unnest 'D'$$);
SELECT count(*), sum(d), max(d_index) FROM long WHERE d = (d_index - 1) % 10;

-- Past 1,600 columns a table gets arrays by itself.
SELECT column_type FROM cobol_copybook('01 R. 05 A PIC X OCCURS 1600.') WHERE level = 5;
CALL make_table('wide', '01 R. 05 A PIC X OCCURS 1600. 05 B PIC X.', ebcdic(repeat('A', 1600) || 'B'));
SELECT cardinality(a), b FROM wide;
CALL fails($$CALL make_table('wide', '01 R.' || repeat(' 05 A PIC X.', 1601), '')$$);
