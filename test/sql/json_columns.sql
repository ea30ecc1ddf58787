-- Groups and whole records as JSON.
SELECT $$
  01 ORD. 05 ORD-NO PIC 99. 05 FILLER PIC X.
          05 SHIP-TO. 10 TOWN PIC X(4). 10 XMIN PIC 9.
          05 N PIC 9.
          05 LINE-ITEM OCCURS 0 TO 3 DEPENDING ON N. 10 TOWN PIC X. 10 PRICE PIC S9V99 COMP-3.$$
  AS copybook \gset
CALL make_table('t', :'copybook',
  rdw(ebcdic('07 Bath12A') || hex('150C C2 025D')) || rdw(ebcdic('08 "\   0')),
  $$record_format 'vb', include 'json'$$);
SELECT type FROM columns('t') WHERE name = 'json';
SELECT json FROM t;

-- json keeps the copybook's order. A field may be a group, a whole table, or one element.
CREATE FOREIGN TABLE parts (
  whole json OPTIONS (source 'json'), spelt text OPTIONS (source 'json'), ship_to jsonb,
  line_item jsonb, second json OPTIONS (field 'LINE-ITEM(2)'), prices jsonb OPTIONS (field 'PRICE'),
  items jsonb[] OPTIONS (field 'LINE-ITEM'), wrong integer OPTIONS (source 'json'),
  list jsonb[] OPTIONS (source 'json'), parsed jsonb OPTIONS (field 'XMIN')
) SERVER files OPTIONS (copybook_text :'copybook', filename 't.dat', record_format 'vb');
SELECT whole, spelt = whole::text AS same FROM parts;
SELECT ship_to, line_item, second, prices, items, parsed FROM parts \gx
CALL fails('SELECT wrong FROM parts');
CALL fails('SELECT list FROM parts');

-- Under unnest the unnested item is the row's element, and the record is still whole.
ALTER FOREIGN TABLE parts OPTIONS (ADD unnest 'LINE-ITEM');
SELECT line_item, whole->'n' AS n, json_array_length(whole->'line_item') AS elements FROM parts;
DROP FOREIGN TABLE parts;

-- FILLER groups, VARCHARs, and the values that are neither text nor decimal.
CALL make_table('t', $$
  01 R. 05 FILLER. 10 A PIC X. 10 FILLER PIC X.
        05 FILLER OCCURS 2. 10 B PIC 9. 10 C PIC X OCCURS 2.
        05 NOTE. 49 NOTE-LEN PIC S9(4) COMP. 49 NOTE-TEXT PIC X(4).
        05 BIG PIC S9(31)V9(7) COMP-3. 05 THOUSANDS PIC 9PPP. 05 WHOLE PIC 9(4) COMP-5.
        05 F COMP-2. 05 P POINTER. 05 RAW USAGE SQL TYPE IS VARBINARY(3).
        05 NOTHING. 10 FILLER PIC X. 05 UNSET PIC 9. 88 IS-ONE VALUE 1.$$,
  ebcdic('a 1bc2de') || hex('0003 A7 25 05 A8') || packed(-12345678901234567890123456789012345678, 38)
    || hex('F7 FFFF 4118000000000000 0000ABCD 0002 01FF00 40 40'));
ALTER FOREIGN TABLE t ADD j json OPTIONS (source 'json'), ADD b_json jsonb OPTIONS (source 'json'),
                      ADD note_json jsonb OPTIONS (field 'NOTE');
SELECT j, note_json, b_json = j::jsonb AS same FROM t \gx
CALL make_table('t', '01 R. 05 F COMP-2 OCCURS 4.',
  hex('7FF8000000000000 FFF0000000000000 3FB999999999999A 4415AF1D78B58C40'),
  $$float_format 'ieee', include 'json'$$);
SELECT json FROM t;

-- The stored form is the server's own, also past the 32 entries after which it keeps an offset.
CREATE FUNCTION stored(jsonb) RETURNS bytea LANGUAGE internal STRICT AS 'byteasend';
SELECT
  '01 R. 05 E OCCURS 70. 10 TEXT-1 PIC XXX. 10 AMOUNT PIC S9(5) COMP-3.'
    || (SELECT string_agg(format(' 05 F%s PIC %s.', 47 * i % 101, (ARRAY['X', '9V9'])[i % 2 + 1]), '')
        FROM generate_series(1, 40) i) AS copybook,
  (SELECT string_agg(ebcdic(rpad(i % 150 || '', 3)) || packed(i * 37 % 99999 - 500, 5)
                       || CASE WHEN i % 70 = 0 THEN zoned(i, 60) ELSE '' END, NULL)
   FROM generate_series(1, 70 * 50) i) AS content \gset
CALL make_table('t', :'copybook', :'content', $$include 'json', occurs 'arrays'$$);
SELECT count(*), bool_and(stored(json) = stored(json::text::jsonb)) AS is_canonical,
       bool_and((json->'e'->69->>'amount')::integer = amount[70]
                AND json->'e'->33->>'text_1' = text_1[34] AND (json->>'f47')::numeric = f47) AS agrees
FROM t;
DROP FUNCTION stored;

-- Views that are not in use are left out. Those without a rule are read, as their columns are.
CALL make_table('t', $$
  01 HEAD. 05 K PIC X. 05 DAY PIC 99.
  01 ITEM. 05 FILLER PIC X. 05 T PIC X. 05 N REDEFINES T PIC 9.
           05 E OCCURS 2. 10 S PIC X. 10 WORD PIC X. 10 DIGIT REDEFINES WORD PIC 9.$$,
  utf8(E'I1wxd2\nH07\nIzd3d4\n'),
  $$record_format 'text', include 'json',
    rules 'HEAD WHEN K = "H"; ITEM WHEN OTHER; WORD WHEN S = "w"; DIGIT WHEN OTHER'$$);
ALTER FOREIGN TABLE t ADD head jsonb;
SELECT json, head FROM t;
ALTER FOREIGN TABLE t OPTIONS (ADD layout 'ITEM, T', ADD parent 'HEAD');
SELECT json, head FROM t;

-- A bad value is that of its field. A field is read with the options of its own column.
CALL make_table('t', '01 R. 05 N PIC 9. 05 G. 10 P PIC S9 COMP-3 OCCURS 0 TO 2 DEPENDING N.',
  rdw(hex('F2 1C 2C')) || rdw(hex('F2 1C 40')) || rdw(hex('F7')) || rdw(hex('F0 000000')),
  $$record_format 'vb', occurs 'arrays', include 'groups'$$);
ALTER FOREIGN TABLE t DROP r, DROP n, ALTER g TYPE jsonb;
SELECT g FROM t LIMIT 1;
CALL fails('SELECT g FROM t');
SELECT record_number, field, message FROM cobol_check('t');
ALTER FOREIGN TABLE t OPTIONS (ADD on_error 'null');
SELECT g FROM t;
ALTER FOREIGN TABLE t OPTIONS (SET on_error 'skip'), ALTER p OPTIONS (ADD null_if 'spaces');
SELECT g FROM t;
ALTER FOREIGN TABLE t DROP p;
SELECT count(*) FROM t;

-- A number must fit its column, as a check on trunc and byte_order.
CALL make_table('t', '01 R. 05 N PIC 9(4) COMP.', hex('FFFF'), $$include 'json'$$);
CALL fails('SELECT json FROM t');
ALTER FOREIGN TABLE t ALTER n TYPE integer;
SELECT json FROM t;

-- Conditions, groups and top rows, with and without pushdown and workers.
CALL write_records('many.dat', 'SELECT zoned(i, 5) || ebcdic(chr(65 + i % 3)) FROM generate_series(1, 3000) i');
CREATE FOREIGN TABLE many (id integer, g jsonb, json text) SERVER files
  OPTIONS (copybook_text '01 R. 05 ID PIC 9(5). 05 G. 10 K PIC X.', filename 'many.dat');
CREATE VIEW answers AS
  SELECT (SELECT array_agg(g::text || n ORDER BY g) FROM (SELECT g, count(*) n FROM many GROUP BY 1) x) AS groups,
         (SELECT sum(id) FROM many WHERE g->>'k' = 'A') AS sum,
         (SELECT min(json) FROM many WHERE id % 1000 = 7 AND json LIKE '%"C"%') AS sparse,
         (SELECT json FROM many ORDER BY id DESC LIMIT 1) AS top;
TABLE answers \gx
SET cobol_fdw.pushdown = off;
SET parallel_setup_cost = 0;
SET min_parallel_table_scan_size = 0;
TABLE answers \gx
RESET ALL;
DROP FOREIGN TABLE many CASCADE;

-- jsonb must not lose one of two items of the same name.
CALL make_table('t', '01 R. 05 A PIC X. 05 FILLER. 10 A PIC X.', ebcdic('xy'), $$include 'json'$$);
CALL fails('SELECT json FROM t');
ALTER FOREIGN TABLE t ALTER json TYPE json;
SELECT json FROM t;

-- With a picture, a group's text is parsed.
CALL make_table('t', '01 R. 05 G. 10 A PIC X. 10 B PIC XX.', ebcdic('[1]'));
ALTER FOREIGN TABLE t ADD g jsonb, ADD parsed jsonb OPTIONS (field 'G', picture 'X(3)');
SELECT g, parsed FROM t WHERE g->>'a' = '[';
DROP FOREIGN TABLE t;
