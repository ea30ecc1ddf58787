-- Columns of other types than the copybook gives. What does not fit is an error.
CREATE SCHEMA test_column_types;
SET search_path = test_column_types, public;
\pset null NULL

SET lc_monetary = 'C';
SET intervalstyle = postgres;

-- Reads one field into a column of a type, and gives the value or the error's SQLSTATE and message.
CREATE FUNCTION read_as(type text, picture text, bytes bytea) RETURNS text
LANGUAGE plpgsql AS $$
DECLARE
  result text;
BEGIN
  EXECUTE format('CREATE FOREIGN TABLE one (a %s) SERVER files OPTIONS (copybook_text %L)',
                 type, '01 R. 05 A ' || picture || '.');
  EXECUTE 'SELECT format(''%L'', a) FROM cobol_decode(NULL::one, $1)' INTO STRICT result USING bytes;
  DROP FOREIGN TABLE one;
  RETURN result;
EXCEPTION WHEN OTHERS THEN
  RETURN SQLSTATE || ' ' || SQLERRM;
END $$;

SELECT type, read_as(type, 'PIC S9(5)V99 COMP-3', hex('1234500D')) AS "-12345.00"
FROM unnest('{smallint, integer, bigint, numeric, "numeric(5)", "numeric(8,3)", "numeric(6,2)", real,
              float8, text, varchar(9), varchar(8), char(12), bytea, jsonb, boolean}'::text[]) type;

-- Nothing is rounded, wrapped or cut.
SELECT type, picture, read_as(type, picture, bytes) FROM (VALUES
  ('integer', 'PIC 9V9', ebcdic('15')),
  ('numeric(3,1)', 'PIC 9V99', ebcdic('125')),
  ('numeric(3,1)', 'PIC 9V99', ebcdic('120')),
  ('smallint', 'PIC S9(5) COMP-3', hex('32767C')),
  ('smallint', 'PIC S9(5) COMP-3', hex('32768C')),
  ('smallint', 'PIC S9(5) COMP-3', hex('32768D')),
  ('integer', 'PIC 9(10)', ebcdic('2147483648')),
  ('bigint', 'PIC S9(19) COMP-3', hex('9223372036854775808D')),
  ('bigint', 'PIC S9(19) COMP-3', hex('9223372036854775808C')),
  ('integer', 'COMP-1', hex('434D2000')),
  ('integer', 'COMP-1', hex('C276A000')),
  ('numeric', 'COMP-1', hex('C276A000')),
  ('text', 'COMP-2', hex('C276A00000000000')),
  ('real', 'COMP-1', hex('7FFFFFFF')),
  ('varchar(3)', 'PIC X(5)', ebcdic('ABC  ')),
  ('varchar(3)', 'PIC X(5)', ebcdic('ABCD ')),
  ('char(3)', 'PIC X(5)', ebcdic('ABCD ')),
  ('name', 'PIC X(70)', ebcdic(repeat('A', 70))),
  ('"char"', 'PIC XX', ebcdic('AB')),
  ('money', 'PIC 9V999', ebcdic('1255')),
  ('money', 'PIC 9V999', ebcdic('1250')),
  ('money', 'PIC X(6)', ebcdic('$1.255')),
  ('interval(0)', 'PIC X(10)', ebcdic('01:02:03.5')),
  ('interval(1)', 'PIC X(10)', ebcdic('01:02:03.5')),
  ('timetz(0)', 'PIC X(13)', ebcdic('01:02:03.5+01')),
  ('timestamptz(0)', 'PIC X(21)', ebcdic('2024-01-01 01:02:03.5')),
  ('numeric(3,1)[]', 'PIC X(8)', ebcdic('{1,2.50}')),
  ('numeric(3,1)[]', 'PIC X(8)', ebcdic('{1,2.55}'))
) cases (type, picture, bytes);

-- Any other type goes through its input function.
CREATE TYPE colour AS ENUM ('RED', 'GREEN');
SELECT type, string, read_as(type, format('PIC X(%s)', length(string) + 2), ebcdic(string || '  '))
FROM (VALUES
  ('integer', '-42'), ('integer', '4x'), ('numeric(3,1)', '1.25'), ('float8', '1e3'),
  ('boolean', 'Y'), ('boolean', '?'), ('colour', 'GREEN'), ('colour', 'BLUE'),
  ('uuid', '00112233445566778899AABBCCDDEEFF'), ('inet', '192.0.2.1'), ('jsonb', '{"a": 1}'),
  ('integer[]', '{1,2}'), ('integer', ''), ('bit(3)', '1010')
) cases (type, string);

-- Domains are checked, NULL too.
CREATE DOMAIN positive AS integer CHECK (VALUE > 0);
CREATE DOMAIN required AS text NOT NULL;
CREATE DOMAIN price AS numeric(4,2);
CREATE DOMAIN pair AS integer[] CHECK (cardinality(VALUE) = 2);
SELECT type, picture, read_as(type, picture, bytes) FROM (VALUES
  ('positive', 'PIC S9', hex('C7')),
  ('positive', 'PIC S9', hex('D7')),
  ('positive', 'PIC S9', hex('40')),
  ('required', 'PIC X', hex('00')),
  ('price', 'PIC 999V9', ebcdic('0995')),
  ('price', 'PIC 999V9', ebcdic('1000')),
  ('positive[]', 'PIC 9 OCCURS 2', ebcdic('12')),
  ('positive[]', 'PIC 9 OCCURS 2', ebcdic('10')),
  ('pair', 'PIC 9 OCCURS 2', ebcdic('12')),
  ('pair', 'PIC 9 OCCURS 3', ebcdic('123')),
  ('colour[]', 'PIC X(5) OCCURS 2', ebcdic('RED  GREEN')),
  ('varchar(1)[]', 'PIC XX OCCURS 2', ebcdic('A BC'))
) cases (type, picture, bytes);

-- An input function's refusal is a conversion error like any other.
CALL make_table('paint', '01 R. 05 SHADE PIC X(5). 05 COATS PIC 9.', ebcdic('RED  1BLUE 2GREEN0'));
ALTER FOREIGN TABLE paint ALTER shade TYPE colour;
CALL fails('SELECT shade FROM paint');
SELECT record_number, field, value, message FROM cobol_check('paint');
ALTER FOREIGN TABLE paint OPTIONS (on_error 'null');
TABLE paint;
ALTER FOREIGN TABLE paint OPTIONS (SET on_error 'skip');
SELECT count(*) FROM paint;

-- A domain's constraint, like NOT NULL, stops the query whatever on_error says.
ALTER FOREIGN TABLE paint ALTER coats TYPE positive;
CALL fails('SELECT coats FROM paint');

-- A row type, or a domain inside another type, refuses a value and leaves nothing behind.
CREATE TYPE spot AS (x integer, y integer);
CREATE FUNCTION divides(n integer) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
  RETURN (SELECT 6 % n = 0 FROM pg_class LIMIT 1);
END $$;
CREATE DOMAIN divisor AS integer CHECK (divides(VALUE));
CALL make_table('nested', '01 R. 05 A PIC X(5). 05 B PIC X(5).',
                ebcdic('(1,2){2,3}' || '(1,x){1,0}' || '(3,4){6,1}'), $$on_error 'null'$$);
ALTER FOREIGN TABLE nested ALTER a TYPE spot, ALTER b TYPE divisor[];
TABLE nested;
SELECT record_number, field, message FROM cobol_check('nested');

-- That takes a rollback, which another table's workers rule out.
CREATE TABLE spread WITH (parallel_workers = 1) AS SELECT generate_series(1, 10000) AS n;
BEGIN;
SET LOCAL parallel_setup_cost = 0;
SELECT count(a), (SELECT count(*) FROM spread) FROM nested;
ROLLBACK;

-- A type can change its mind between the batch and the row.
CALL make_table('days', '01 R. 05 A PIC X(19).',
                ebcdic('01/02/2024 00:00+00' || '13/02/2024 00:00+00'));
ALTER FOREIGN TABLE days ALTER a TYPE timestamptz;
BEGIN;
SET LOCAL datestyle = 'ISO, MDY';
DECLARE days CURSOR FOR TABLE days;
MOVE days;
SET LOCAL datestyle = 'ISO, DMY';
FETCH days;
ROLLBACK;
