-- Dates, times and timestamps.
CREATE SCHEMA test_dates;
SET search_path = test_dates, public;
\pset null NULL

SET datestyle = 'ISO, DMY';
SET timezone = 'UTC';

-- Reads one field into a column, and gives the value or the error's SQLSTATE.
CREATE FUNCTION read_as(type text, pattern text, picture text, bytes bytea) RETURNS text
LANGUAGE plpgsql AS $$
DECLARE
  result text;
BEGIN
  EXECUTE format('CREATE FOREIGN TABLE one (a %s %s) SERVER files OPTIONS (copybook_text %L)',
                 type, 'OPTIONS (format ' || quote_literal(pattern) || ')', '01 A PIC ' || picture);
  EXECUTE 'SELECT a FROM cobol_decode(NULL::one, $1)' INTO STRICT result USING bytes;
  DROP FOREIGN TABLE one;
  RETURN result;
EXCEPTION WHEN OTHERS THEN
  RETURN 'error ' || SQLSTATE;
END $$;

CREATE FUNCTION read_text(type text, pattern text, string text) RETURNS text LANGUAGE sql
  RETURN read_as(type, pattern, format('X(%s)', length(string)), ebcdic(string));

-- Numbers are padded with zeros to the pattern's width.
SELECT type, pattern, picture, bytes, read_as(type, pattern, picture, bytes) FROM (VALUES
  ('date', 'YYYYMMDD', '9(8)', ebcdic('20240229')),
  ('date', 'YYYYMMDD', 'S9(9) COMP-3', hex('019991231C')),
  ('date', 'YYYYMMDD', 'S9(9) COMP', int4send(20000101)),
  ('date', 'DDMMYYYY', 'S9(9) COMP-3', hex('001022003C')),
  ('date', 'YYYYDDD', 'S9(7) COMP-3', hex('2024366C')),
  ('date', 'CYYMMDD', 'S9(7) COMP-3', hex('0991231C')),
  ('date', 'cyymmdd', 'S9(7) COMP-3', hex('1240229C')),
  ('time', 'HH24MISS', 'S9(7) COMP-3', hex('0000905C')),
  ('timestamp', 'YYYYMMDDHH24MISS', '9(14)', ebcdic('20240229235958')),
  ('date', 'YYYYMMDD', '9(8)', ebcdic('00000000')),
  ('date', 'YYYYMMDD', '9(8)', ebcdic('        ')),
  ('date', 'YYYYMMDD', 'S9(9) COMP-3', hex('000000000C')),
  ('date', 'YYYYMMDD', 'S9(9) COMP-3', hex('020240229D')),
  ('date', 'YYYYMMDD', 'S9(9) COMP-3', hex('120240229C'))
) cases (type, pattern, picture, bytes);

-- Impossible dates are never moved to a near one.
SELECT pattern, string, read_text('date', pattern, string) FROM (VALUES
  ('YYYYMMDD', '20230229'), ('YYYYMMDD', '19000229'), ('YYYYMMDD', '20241301'),
  ('YYYYMMDD', '20240100'), ('YYYYMMDD', '20240001'), ('YYYYMMDD', '00000101'),
  ('YYYYMMDD', '99999999'), ('YYYYMMDD', '2024010X'), ('YYYYMMDD', '202401  '),
  ('YYYYDDD', '2023366'), ('YYYYDDD', '2023000')
) cases (pattern, string);

-- Without a pattern: the spellings of ISO and Db2, whatever DateStyle says. With slashes, the day
-- could be either number.
SELECT type, string, read_text(type, NULL, string) FROM (VALUES
  ('date', '2024-02-03'), ('date', '20240203'), ('date', '02/03/2024'), ('date', '03.02.2024'),
  ('date', '0000-00-00'), ('date', '          '), ('date', 'today'), ('date', '2024-02-30'),
  ('time', '13.14.15'), ('time', '13:14:15'), ('time', '25.00.00'), ('time', '01:30 PM'),
  ('time', '000000'),
  ('timestamp', '2024-02-03-13.14.15.123456'), ('timestamp', '2024-02-03 13:14:15'),
  ('timestamp', '2024-02-03T13:14:15.5'), ('timestamp(0)', '2024-02-03-13.14.15.123456'),
  ('timestamp', '2024-02-03-13.14.15.123456789'), ('date', '2024-02-03-13.14.15.123456'),
  ('timestamptz', '2024-02-03 13:14:15+02')
) cases (type, string);

-- Patterns with words and other parts of to_timestamp's language.
SELECT type, pattern, string, read_text(type, pattern, string) FROM (VALUES
  ('date', 'YYMMDD', '390101'), ('date', 'YYMMDD', '690101'), ('date', 'YYMMDD', '700101'),
  ('date', 'DD-MON-YY', '01-JAN-39'), ('date', 'DD-MON-YY', '01-JAN-69'),
  ('date', 'DD-MON-YYYY', '01-JAN-24'), ('time', 'HHMISS', '120000'),
  ('time', 'HH12MISS AM', '000000'), ('date', 'YYYY-MM', '2024-02'),
  ('date', 'DDMONYYYY', '29FEB2024'), ('date', 'DDMONYYYY', '30FEB2024'),
  ('date', 'DDMONYYYY', '00FEB2024'), ('date', 'DDMONYYYY', '29XXX2024'),
  ('date', 'DDMONYYYY', '29FEB    '), ('date', 'DDMONYYYY', '29FEB2024XX'),
  ('date', 'DDMONYYYY', '         '), ('date', 'Month DD, YYYY', 'March 5, 2024'),
  ('date', 'J', '2460370'), ('date', 'IYYY-IW-ID', '2024-01-1'),
  ('time', 'HH12:MI AM', '01:30 PM'), ('time', 'HH12:MI AM', '13:30 PM'),
  ('timestamp', 'DDMONYYYY:HH24:MI:SS', '31MAR2024:02:30:00'),
  ('timestamptz', 'YYYYMMDDHH24MI', '202403310230')
) cases (type, pattern, string);

-- A clock time that the session's zone skips is still that time.
SET timezone = 'Europe/Berlin';
SELECT read_text('timestamp', 'DDMONYYYY:HH24:MI:SS', '31MAR2024:02:30:00');

CALL make_table('due', '01 R. 05 DUE-ON PIC 9(8).', ebcdic('2024022920230229'));
ALTER FOREIGN TABLE due ALTER due_on TYPE date, ALTER due_on OPTIONS (format 'YYYYMMDD');
CALL fails('TABLE due');
ALTER FOREIGN TABLE due OPTIONS (on_error 'null');
TABLE due;

-- first_year places two-digit years, whoever parses the format.
CALL make_table('born', '01 R. 05 A PIC 9(6). 05 B PIC X(13).',
  ebcdic('550314MON 14-MAR-55' || '000229TUE 29-FEB-00' || '251231WED 31-DEC-25'));
ALTER FOREIGN TABLE born ALTER a TYPE date, ALTER a OPTIONS (format 'YYMMDD'),
  ALTER b TYPE date, ALTER b OPTIONS (format 'DY DD-MON-YY');
CALL fails('SELECT a FROM born');
CALL fails('SELECT b FROM born');
ALTER FOREIGN TABLE born OPTIONS (first_year '1926');
TABLE born;
ALTER FOREIGN TABLE born ALTER a OPTIONS (SET format 'YYYYMMDD');
CALL fails('SELECT a FROM born');

-- The input function of timestamptz would put the year 55, and any before 70, in this century.
CALL make_table('stamps', '01 A PIC X(14).', ebcdic('01/02/55 10:30' || '01/02/24 10:30' || '01/02/2055    '),
                $$on_error 'null'$$);
ALTER FOREIGN TABLE stamps ALTER a TYPE timestamptz;
SELECT extract(year FROM a) FROM stamps;
ALTER FOREIGN TABLE stamps OPTIONS (first_year '1920');
SELECT record_number, message FROM cobol_check('stamps');
