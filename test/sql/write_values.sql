-- The bytes that values become. Whatever would not read back is an error.
CREATE SCHEMA test_write_values;
SET search_path = test_write_values, public;
\pset format unaligned
\pset null NULL
SET DateStyle = ISO;

-- Gives the bytes of one field for a value, or the error's SQLSTATE.
CREATE FUNCTION written(clauses text, type text, value text, options text DEFAULT NULL,
                        column_options text DEFAULT NULL) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
  result text;
BEGIN
  EXECUTE format('CREATE FOREIGN TABLE field (a %s %s) SERVER files OPTIONS (copybook_text %L%s)',
                 type, 'OPTIONS (' || column_options || ')', '01 A ' || clauses || '.', ', ' || options);
  EXECUTE format('SELECT upper(encode(cobol_encode(ROW(%L)::field), ''hex''))', value) INTO result;
  DROP FOREIGN TABLE field;
  RETURN result;
EXCEPTION WHEN OTHERS THEN
  RETURN 'error ' || SQLSTATE;
END $$;

-- Lists only the cases that do not give what is expected.
CREATE TABLE cases (clauses text, type text, value text, expected text, options text, column_options text);
INSERT INTO cases (clauses, type, value, expected) VALUES
  ('PIC 9(3)', 'int', '123', 'F1F2F3'),
  ('PIC S9(3)', 'int', '-123', 'F1F2D3'),
  ('PIC S9(3)', 'int', '0', 'F0F0C0'),
  ('PIC S9(3) LEADING', 'int', '-123', 'D1F2F3'),
  ('PIC S9(3) LEADING SEPARATE', 'int', '-123', '60F1F2F3'),
  ('PIC S9(3) TRAILING SEPARATE', 'int', '5', 'F0F0F54E'),
  ('PIC S99 NATIONAL LEADING SEPARATE', 'int', '-12', '002D00310032'),
  ('PIC 99 BLANK WHEN ZERO', 'int', '0', '4040'),
  ('PIC 9(3)', 'int', '1000', 'error 22003'),
  ('PIC 9(3)', 'int', '-1', 'error 22003'),
  ('PIC 9V9', 'numeric', '1.500', 'F1F5'),
  ('PIC 9V9', 'numeric', '1.55', 'error 22003'),
  ('PIC 9V9', 'numeric', 'NaN', 'error 22003'),
  ('PIC 9V9', 'numeric', '1e100', 'error 22003'),
  ('PIC 999PP', 'int', '12300', 'F1F2F3'),
  ('PIC 999PP', 'int', '12301', 'error 22003'),
  ('PIC VPP999', 'numeric', '0.00123', 'F1F2F3'),
  ('PIC S9(4) COMP-3', 'int', '-1234', '01234D'),
  ('PIC S9(4) COMP-3', 'int', '12345', 'error 22003'),
  ('PIC 9(3) COMP-3', 'int', '123', '123F'),
  ('PIC 9(3) COMP-6', 'int', '123', '0123'),
  ('PIC S9(38) COMP-3', 'numeric', '-' || repeat('9', 38), '0' || repeat('9', 38) || 'D'),
  ('PIC S9(3) COMP', 'int', '-2', 'FFFE'),
  ('PIC 99V99 COMP', 'numeric', '12.34', '04D2'),
  ('PIC 9(4) COMP', 'int', '10000', 'error 22003'),
  ('PIC 9(4) COMP-5', 'int', '65535', 'FFFF'),
  ('PIC S9(4) COMP-5', 'int', '32768', 'error 22003'),
  ('PIC S9(18) COMP-5', 'bigint', '-9223372036854775808', '8000000000000000'),
  ('PIC 9(4) COMP-9', 'int', '258', '0201'),
  ('PIC X(16) COMP-X', 'numeric', '170141183460469231731687303715884105727', '7F' || repeat('FF', 15)),
  ('COMP-1', 'float8', '-118.625', 'C276A000'),
  ('COMP-1', 'float8', '0.1', 'error 22003'),
  ('COMP-2', 'float8', '0.1', '401999999999999A'),
  ('COMP-2', 'float8', '0', '0000000000000000'),
  ('COMP-2', 'float8', '1e300', 'error 22003'),
  ('COMP-2', 'float8', 'NaN', 'error 22003'),
  ('COMP-2', 'bigint', '72057594037927935', '4EFFFFFFFFFFFFFF'),
  ('PIC +99.99E+99', 'float8', '-1234', '60F1F24BF3F4C54EF0F2'),
  ('PIC +99.99E+99', 'float8', '12345', 'error 22003'),
  ('PIC X(4)', 'text', 'Aé', 'C1514040'),
  ('PIC X(2)', 'text', 'AB   ', 'C1C2'),
  ('PIC X(2)', 'text', 'ABC', 'error 22001'),
  ('PIC X(2)', 'text', '€', 'error 22P05'),
  ('PIC X(3) JUSTIFIED', 'text', 'A ', '4040C1'),
  ('PIC N(2)', 'text', '日', '65E50020'),
  ('PIC U BYTE-LENGTH 3', 'text', 'é', 'C3A920'),
  ('PIC X(2)', 'bytea', '\x01ff', '01FF'),
  ('PIC X(2)', 'bytea', '\x01', 'error 22P03'),
  ('PIC X(3)', 'int', '12', 'F1F240'),
  ('PIC X', 'boolean', 'true', 'E8'),
  ('PIC 9', 'boolean', 'false', 'F0'),
  ('PIC X(4)', 'char(3)', 'A', 'C1404040'),
  ('PIC 9V99', 'text', '1.50', 'F1F5F0'),
  ('PIC 9V99', 'text', '1.5', 'error 22P03'),
  ('PIC 9V99', 'float8', '1.1', 'F1F1F0'),
  ('PIC 9V99', 'money', '1.25', 'F1F2F5'),
  ('PIC 9(8)', 'date', '2024-02-29', 'F2F0F2F4F0F2F2F9'),
  ('PIC X(10)', 'date', '2024-02-29', 'F2F0F2F460F0F260F2F9'),
  ('PIC X(10)', 'date', 'infinity', 'error 22007'),
  ('PIC S9(7) COMP-3', 'time', '09:30:05', '0093005C'),
  ('PIC X(8)', 'time', '09:30:05.5', 'error 22007'),
  ('PIC X(2)', 'text', NULL, '0000'),
  ('PIC 9(2)', 'int', NULL, '4040'),
  ('PIC 9(2) BLANK WHEN ZERO', 'int', NULL, '0000'),
  ('PIC 9(8)', 'date', NULL, 'F0F0F0F0F0F0F0F0'),
  ('PIC S9(9) COMP-3', 'date', NULL, '000000000C'),
  ('PIC 9(6)', 'time', NULL, '404040404040'),
  ('PIC S9 COMP-3', 'int', NULL, 'error 22P03');
INSERT INTO cases VALUES
  ('PIC S9(3)', 'int', '-123', 'error 22023', $$encoding 'ascii'$$, NULL),
  ('PIC S9(3)', 'int', '-123', '313273', $$dialect 'microfocus'$$, NULL),
  ('PIC S9(3)', 'int', '120', '313230', $$dialect 'gnucobol'$$, NULL),
  ('PIC S9(3)', 'int', '120', '31327B', $$dialect 'gnucobol', zoned_signs 'cp037'$$, NULL),
  ('PIC S9(3)', 'int', '-120', '3132FC', $$encoding 'latin1', zoned_signs 'cp273'$$, NULL),
  ('PIC S9(3)', 'int', '-123', '313253', $$encoding 'ascii', zoned_signs 'fujitsu'$$, NULL),
  ('PIC 9(4) COMP', 'int', '30000', '3075', $$trunc 'bin', byte_order 'little'$$, NULL),
  ('COMP-1', 'real', '-118.625', '0040EDC2', $$dialect 'gnucobol'$$, NULL),
  ('COMP-2', 'float8', '-Infinity', 'FFF0000000000000', $$float_format 'ieee'$$, NULL),
  ('PIC X(9)', 'text', 'A日本B', 'C10E456245660FC240', $$encoding 'ibm-930'$$, NULL),
  ('PIC X(7)', 'text', 'A日本B', 'error 22001', $$encoding 'ibm-930'$$, NULL),
  ('PIC G(3)', 'text', '日本', '456245664040', $$encoding 'ibm-930'$$, NULL),
  ('PIC X(2)', 'text', E'A\u200B', 'error 22P03', NULL, NULL),
  ('PIC X(3)', 'text', 'é', 'C3A920', $$record_format 'text'$$, NULL),
  ('PIC X(3)', 'text', 'éé', 'C3A9C3A920', $$record_format 'text', widths 'characters'$$, NULL),
  ('PIC X(3)', 'text', ' A', 'error 22P03', $$trim 'both'$$, NULL),
  ('PIC X(2)', 'text', '', 'error 22P03', $$null_if 'spaces'$$, NULL),
  ('PIC X(2)', 'text', NULL, 'FFFF', $$null_if 'high_values, spaces'$$, NULL),
  ('PIC S9(3) COMP-3', 'int', NULL, '4040', $$null_if 'spaces, low_values'$$, NULL),
  ('PIC 9(2)', 'int', NULL, 'error 22P03', $$null_if 'none'$$, NULL),
  ('PIC S9(4) COMP', 'int', NULL, 'error 22P03', $$null_if 'high_values'$$, NULL),
  ('PIC S9(4) COMP', 'int', NULL, 'FFFF', NULL, $$null_if 'high_values'$$),
  ('PIC S9(4) COMP', 'int', '-1', 'error 22P03', NULL, $$null_if 'high_values'$$),
  ('PIC 9(3) COMP-3', 'int', NULL, '999F', NULL, $$null_when 'A = 999'$$),
  ('PIC 9(3) COMP-3', 'int', '999', 'error 22P03', NULL, $$null_when 'A = 999'$$),
  ('PIC X(2)', 'text', '01FF', '01FF', NULL, $$conversion 'hex'$$),
  ('PIC X(2)', 'int', '1234', '1234', NULL, $$picture '9(4) COMP-6'$$),
  ('PIC S9(7) COMP-3', 'date', '2024-02-29', '1240229C', NULL, $$format 'CYYMMDD'$$),
  ('PIC 9(7) COMP-3', 'date', '2024-02-29', '2024060F', NULL, $$format 'YYYYDDD'$$),
  ('PIC 9(6)', 'date', '1950-01-02', 'error 22007', NULL, $$format 'YYMMDD'$$),
  ('PIC 9(6)', 'date', '1920-01-02', 'error 22007', NULL, $$format 'YYMMDD'$$),
  ('PIC 9(6)', 'date', '1950-01-02', 'F5F0F0F1F0F2', $$first_year '1930'$$, $$format 'YYMMDD'$$),
  ('PIC 9(6)V99', 'time', '09:30:05.25', 'F0F9F3F0F0F5F2F5', NULL, $$format 'HH24MISSFF2'$$);
-- These are given as the text that they spell.
INSERT INTO cases
SELECT clauses, type, value, upper(encode(ebcdic(expected), 'hex')), NULL, column_options FROM (VALUES
  ('PIC $$,$$9.99CR', 'numeric', '-1234.5', '$1,234.50CR', NULL),
  ('PIC $$,$$9.99CR', 'numeric', '234.5', '  $234.50  ', NULL),
  ('PIC ---9', 'int', '-5', '  -5', NULL),
  ('PIC +++.++', 'numeric', '0.05', '  +.05', NULL),
  ('PIC **,**9.99', 'numeric', '12.5', '****12.50', NULL),
  ('PIC ZZ9V99', 'numeric', '1.5', '  150', NULL),
  ('PIC ZZVZZ', 'numeric', '0.05', '  05', NULL),
  ('PIC ZZZ.ZZ', 'numeric', '0', '      ', NULL),
  ('PIC ***.**', 'numeric', '0', '***.**', NULL),
  ('PIC 990099', 'int', '1234', '120034', NULL),
  ('PIC ZZ/ZZ9', 'int', '34', '    34', NULL),
  ('PIC X(26)', 'timestamp', '1999-12-31 23:59:58.000007', '1999-12-31-23.59.58.000007', NULL),
  ('PIC X(10)', 'date', '2024-02-29', '29.02.2024', $$format 'DD.MM.YYYY'$$),
  ('PIC X(11)', 'date', '2024-02-29', '29-FEB-2024', $$format 'DD-MON-YYYY'$$)
) spelt (clauses, type, value, expected, column_options);
SELECT count(*) FROM cases;
SELECT * FROM cases, written(clauses, type, value, options, column_options) WHERE written IS DISTINCT FROM expected;

CREATE PROCEDURE describe(copybook text, options text DEFAULT NULL, columns text DEFAULT '') LANGUAGE plpgsql AS $$
BEGIN
  SET LOCAL client_min_messages = warning;
  DROP FOREIGN TABLE IF EXISTS t;
  EXECUTE format('CREATE FOREIGN TABLE t (%s) SERVER files OPTIONS (copybook_text %L%s)', columns, copybook, ', ' || options);
END $$;
-- The record for the columns of a JSON object; all others are NULL.
CREATE FUNCTION encoded(columns json) RETURNS bytea LANGUAGE plpgsql AS $$
DECLARE
  result bytea;
BEGIN
  EXECUTE 'SELECT cobol_encode(json_populate_record(NULL::t, $1))' INTO result USING columns;
  RETURN result;
END $$;
\pset tuples_only on

-- An error gives the row, the column and the value.
CALL describe('01 R. 05 N PIC S9(3) COMP-3. 05 B PIC S9(4) COMP.');
CALL fails($$SELECT cobol_encode(ROW(n, 1)::t) FROM generate_series(998, 1000) n$$);
CALL fails($$SELECT encoded('{"n": 1}')$$);
CALL fails('SELECT cobol_encode(1)');

-- What has no column, and a FILLER that is NULL, gets its VALUE or what INITIALIZE gives.
CALL describe($$01 R. 05 A PIC X. 05 FILLER PIC X(3) VALUE ALL '-+'. 05 B PIC S9(3) COMP-3 VALUE -7.
  05 C PIC S99. 05 D PIC ZZ9. 05 E PIC X/X. 05 G VALUE HIGH-VALUES. 10 H PIC 9 OCCURS 2.
  05 I PIC X(2) VALUE X'01'. 05 J PIC 9(4) COMP. 05 K PIC X(2) JUSTIFIED VALUE 'K'.$$, $$record_length '24'$$, 'a text, filler text');
SELECT encoded('{"a": "A"}'), encoded('{"a": "A", "filler": "B"}');
CALL describe($$01 R. 05 A PIC X. 05 B PIC X VALUE 'LONG'.$$, NULL, 'a text');
CALL fails($$SELECT encoded('{"a": "A"}')$$);
CALL describe($$01 R. 05 A PIC X. 05 B PIC X VALUE 'LONG'.$$);
SELECT encoded('{"a": "A", "b": "B"}');

-- Counters are worked out, or must cover the values.
\set table '01 R. 05 N PIC 9. 05 T PIC X OCCURS 0 TO 3 DEPENDING ON N. 05 Z PIC X.'
CALL describe(:'table', $$record_format 'vb'$$);
SELECT encoded('{"t1": "B", "z": "Z"}'), encoded('{"n": 3, "t": "A", "z": "Z"}'), encoded('{"z": "Z"}');
CALL fails($$SELECT encoded('{"n": 1, "t1": "B"}')$$);
CALL fails($$SELECT encoded('{"n": 4}')$$);
CALL describe(:'table', $$occurs 'arrays'$$);
SELECT encoded('{"t": ["A"], "z": "Z"}'), encoded('{"t": [], "z": "Z"}');
CALL fails($$SELECT encoded('{"t": ["A", "B", "C", "D"]}')$$);
CALL fails($$SELECT encoded('{"n": 2, "t": ["A"]}')$$);
CALL fails($$SELECT encoded('{"t": ["A", "BB"]}')$$);
CALL fails($$SELECT encoded('{"t": [["A"]]}')$$);
CALL describe(:'table', $$occurs 'arrays', odo 'max'$$);
SELECT encoded('{"t": ["A"], "z": "Z"}');
CALL describe('01 R. 05 N PIC 9. 05 T OCCURS 0 TO 3 DEPENDING ON N. 10 M PIC 9.
  10 U PIC X OCCURS 0 TO 2 DEPENDING ON M. 05 Z PIC X.', $$occurs 'arrays', record_format 'vb'$$, 'u text[], z text');
SELECT encoded('{"u": [["A", null], ["B", "C"]], "z": "Z"}');
CALL describe('01 R. 05 A PIC X. 05 T PIC X OCCURS 0 TO 3 DEPENDING ON ELSEWHERE.', $$occurs 'arrays', record_format 'vb', odo 'max'$$);
SELECT encoded('{"a": "A", "t": ["B"]}');
CALL describe('01 R. 05 F PIC X. 05 G OCCURS 0 TO 1. 10 X PIC 9. 05 Z PIC X.', $$record_format 'vb', rules 'G WHEN F = "Y"'$$);
SELECT encoded('{"f": "Y", "z": "Z"}'), encoded('{"f": "N", "z": "Z"}');
CALL fails($$SELECT encoded('{"f": "N", "x": 1}')$$);
CALL describe('01 R. 05 L PIC 99. 05 A PIC X(4).', $$record_format 'computed', record_length_field 'L * 2', length_adjustment '1', record_length '9'$$);
SELECT encoded('{"a": "A"}'), encoded('{"l": 1, "a": "A"}');
CALL fails($$SELECT encoded('{"l": 1, "a": "AB"}')$$);

-- The slack bytes of SYNC are spaces, before a field and at the end of each element. A copy keeps its own.
CALL describe('01 R. 05 A PIC X. 05 B PIC S9(4) COMP SYNC. 05 C PIC X. 05 D PIC S9(9) COMP SYNC. 05 E PIC X.', $$include 'record'$$);
SELECT encoded('{"a": "A", "b": 1, "c": "C", "d": -2, "e": "E"}') = hex('C1 40 0001 C3 404040 FFFFFFFE C5');
SELECT encoded('{"a": "A", "b": 1, "c": "C", "d": 3, "e": "E", "record": "\\xc1aa0001c3bbccddfffffffec5"}')
  = hex('C1 AA 0001 C3 BBCCDD 00000003 C5');
\set element '10 K PIC X. 10 B PIC S9(9) COMP SYNC. 10 M PIC XX.'
CALL describe('01 R. 05 A PIC X. 05 T OCCURS 2. ' || :'element' || ' 05 Z PIC X.', $$occurs 'arrays'$$);
SELECT encoded('{"a": "A", "k": ["K", "L"], "b": [1, 2], "m": ["MM", "NN"], "z": "Z"}')
  = hex('C1 D2 4040 00000001 D4D4 404040 D3 4040 00000002 D5D5 404040 E9');
CALL describe('01 R. 05 N PIC 9. 05 T OCCURS 0 TO 2 DEPENDING ON N. ' || :'element' || ' 05 Z PIC X.',
              $$occurs 'arrays', record_format 'vb'$$);
SELECT encoded('{"k": ["K"], "b": [1], "m": ["MM"], "z": "Z"}') = hex('F1 D2 4040 00000001 D4D4 404040 E9');

-- VARCHARs and null indicators.
\set unload 'EXEC SQL DECLARE T TABLE (V VARCHAR(4), N DECIMAL(3)) END-EXEC. 01 R. 10 V. 49 V-LEN PIC S9(4) COMP. 49 V-TEXT PIC X(4). 10 N PIC S9(3) COMP-3.'
CALL describe(:'unload');
SELECT encoded('{"v_text": "AB", "n": 1}'), encoded('{"v_len": 3, "v_text": "AB", "n": 1}'), encoded('{"n": 1}');
CALL fails($$SELECT encoded('{"v_len": 1, "v_text": "AB", "n": 1}')$$);
CALL describe(:'unload', $$record_format 'vb', varchar 'unpadded', null_indicators 'before'$$);
SELECT encoded('{"v_text": "AB"}'), encoded('{"n": 1}');
CALL describe('01 R. 05 N PIC S9 COMP-3. 05 I PIC S9(4) COMP.', NULL, $$n int OPTIONS (null_when 'I < 0')$$);
SELECT encoded('{"n": 1}'), encoded('{}');

-- Groups and level 88 names are other ways to give the same bytes.
CALL describe($$01 R. 05 G. 10 K PIC X. 88 IS-OPEN VALUE 'O'. 10 N PIC 9 COMP-3.$$, $$include 'groups, conditions'$$);
SELECT encoded('{"is_open": true, "n": 1}'), encoded('{"g": "\\xc12f"}');
CALL fails($$SELECT encoded('{"k": "X", "is_open": true, "n": 1}')$$);
CALL fails($$SELECT encoded('{"g": "\\xc12f", "n": 3}')$$);

-- Views.
\set views '01 H. 05 H-KIND PIC X. 05 H-DAY PIC 9. 01 D. 05 D-KIND PIC X. 05 D-SUM PIC S9(3) COMP-3.'
CALL describe(:'views', $$record_format 'vb'$$);
SELECT encoded('{"d_kind": "D", "d_sum": 5}'), encoded('{"h_kind": "H", "h_day": 1, "d_kind": "H"}');
CALL fails($$SELECT encoded('{"h_kind": "H", "d_kind": "D"}')$$);
CALL describe(:'views', $$record_format 'vb', rules 'H WHEN H-KIND = "H"; D WHEN H-KIND = "D"'$$);
SELECT encoded('{"h_kind": "D", "d_kind": "D", "d_sum": 5}'), encoded('{"h_kind": "H"}');
CALL fails($$SELECT encoded('{"d_kind": "X", "d_sum": 5}')$$);
CALL describe(:'views', $$rules 'H WHEN H-KIND = "H"; D WHEN H-KIND = "D"', layout 'H'$$);
SELECT encoded('{"h_kind": "H", "h_day": 1}');
CALL fails($$SELECT encoded('{"h_kind": "D"}')$$);
CALL describe('01 R. 05 T OCCURS 2. 10 K PIC X. 10 A PIC X. 10 B REDEFINES A PIC 9 COMP-3.', $$occurs 'arrays', rules 'A WHEN K = "A"; B WHEN OTHER'$$);
SELECT encoded('{"k": ["A", "B"], "a": ["Z", null], "b": [null, 7]}');

-- A copy changes only what differs from its record.
CALL describe('01 R. 05 S PIC S9. 05 BAD PIC 9 COMP-3. 05 N PIC 9. 05 T PIC X OCCURS 0 TO 3 DEPENDING ON N. 05 Z PIC X.',
              $$record_format 'vb', record_length '9', odo 'slide', occurs 'arrays', include 'record'$$);
\set old '"s": 1, "z": "Z", "record": "\\\\xf1aaf2c1c2e9ee"'
SELECT encoded(format('{%s, %s}', :'old', changes)::json) FROM (VALUES
  ('"n": 2, "t": ["A", "B"]'), ('"n": 2, "t": ["A", "X"], "bad": 5'), ('"n": 1, "t": ["A", "B"]'),
  ('"n": 2, "t": ["A", "B", "C"]'), ('"t": []')) changed (changes);
CALL describe(:'table', $$include 'record'$$);
SELECT encoded('{"n": 1, "t": "A", "t1": "B", "z": "Z", "record": "\\xf2c1c2e9ee"}');
CALL fails($$SELECT encoded('{"record": "\\xf2c1c2e9"}')$$);
CALL describe(:'table', $$include 'record', odo 'max'$$);
SELECT encoded('{"n": 1, "t": "A", "t1": "B", "z": "Z", "record": "\\xf2c1c2eee9"}');
CALL describe(:'unload', $$include 'record'$$);
SELECT encoded('{"v_len": 3, "v_text": "X", "n": 1, "record": "\\x0003c1c2c3ee001c"}');
CALL describe(:'unload', $$include 'record', record_format 'vb', varchar 'unpadded', null_indicators 'after'$$);
SELECT encoded('{"v_len": 3, "n": 2, "record": "\\x0003c1c2c30000006f"}');
CALL describe(:'views', $$include 'record', record_format 'vb', rules 'H WHEN H-KIND = "H"; D WHEN H-KIND = "D"'$$);
SELECT encoded('{"h_kind": "D", "d_kind": "D", "d_sum": 6, "record": "\\xc4005c"}');
CALL fails($$SELECT encoded('{"h_day": 1, "d_kind": "D", "d_sum": 5, "record": "\\xc4005c"}')$$);

-- A copy that changes its type keeps the new view's value, though the old view becomes NULL.
CALL describe('01 R. 05 K PIC X. 05 A PIC X(4). 05 B REDEFINES A PIC 9(4).',
              $$include 'record', rules 'A WHEN K = "A"; B WHEN K = "B"'$$);
SELECT encoded('{"k": "B", "b": 1234, "record": "\\xc1f1f2f3f4"}');

-- A copy that grows does not make values of its NULLs.
CALL describe('01 R. 05 A PIC X. 05 B PIC S9 COMP-3. 05 C PIC X. 05 D PIC X.', $$include 'record', record_format 'vb'$$);
SELECT encoded('{"a": "A", "b": 1, "d": "D", "record": "\\xc1"}');
CALL fails($$SELECT encoded('{"a": "A", "c": "C", "d": "D", "record": "\\xc1"}')$$);

-- A function's call of cobol_encode follows the table through a transaction.
CALL describe('01 R. 05 A PIC X.');
CREATE FUNCTION encoded_again(r t) RETURNS bytea LANGUAGE plpgsql AS 'BEGIN RETURN cobol_encode(r); END';
BEGIN;
SELECT encoded_again(ROW('1'));
ALTER FOREIGN TABLE t OPTIONS (ADD encoding 'latin1');
SELECT encoded_again(ROW('1'));
ALTER FOREIGN TABLE t OPTIONS (SET copybook_text '01 R. 05 A PIC 99.'), ALTER a TYPE int;
SELECT encoded_again(ROW(1));
ROLLBACK;
DROP FUNCTION encoded_again;

-- A copybook for any table.
CREATE TYPE colour AS ENUM ('red', 'yellow');
CREATE TABLE "Order Lines" (id int, "Date" date, qty smallint, big bigint, price numeric(9,2), rate numeric(3,3), weight real,
  name varchar(20), "name!" char(2), "2" boolean, shade colour, at timestamp(3), a_name_that_is_longer_than_cobol_allows uuid);
SELECT cobol_copybook_for('"Order Lines"');
INSERT INTO "Order Lines" VALUES (-2147483648, '2024-02-29', 32767, 9223372036854775807, -9999999.99, 0.125, 0.1,
  'Zoë', 'A', false, 'yellow', '2024-02-29 23:59:59.999', 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11');
CALL describe(cobol_copybook_for('"Order Lines"'));
SELECT back.* FROM "Order Lines" l, cobol_decode(NULL::t, cobol_encode(ROW(l.*)::t)) back;
CREATE VIEW unbounded AS SELECT 1 AS id, ''::text AS remark;
CALL fails($$SELECT cobol_copybook_for('unbounded')$$);
