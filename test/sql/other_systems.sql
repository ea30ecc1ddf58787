-- Copybooks and values from Db2 and from other compilers than IBM's.
CREATE SCHEMA test_other_systems;
SET search_path = test_other_systems, public;
\pset null NULL

-- An SQL TYPE is one column, cut to its length.
CALL make_table('memo', $$01 R.
    05 BODY  USAGE SQL TYPE IS CLOB(6).
    05 TOKEN USAGE SQL TYPE IS VARBINARY(3).
    05 FLAGS USAGE SQL TYPE IS BINARY(2).
    05 FILLER PIC X.$$,
  int4send(2) || ebcdic('hi????') || hex('0002 0102FF 0A0B') || ebcdic('.') ||
  int4send(0) || ebcdic('??????') || hex('0003 000000 0000') || ebcdic('!'));
SELECT * FROM columns('memo');
TABLE memo;
CALL write_file('memo.dat', int4send(7) || ebcdic('too lo') || hex('0000 000000 0000 40'));
CALL fails('TABLE memo');

-- Members are included in each library's words.
CALL write_file('TOWN.cpy', utf8('           05 TOWN PIC X(4).'));
CALL make_table('places', E'       01 R.\n           EXEC SQL INCLUDE TOWN END-EXEC.\n'
                          '       ++INCLUDE TOWN\n-INC TOWN\n           05 N PIC 9.',
  ebcdic('BathYorkHull7'));
TABLE places;

-- In ASCII, only the queries that read a COMP-5 field must know the machine.
CALL make_table('native', '01 R. 05 TAG PIC XX. 05 N PIC S9(4) COMP-5.', hex('4142 0100'),
  $$encoding 'latin1'$$);
SELECT tag FROM native;
CALL fails('SELECT n FROM native');
ALTER FOREIGN TABLE native OPTIONS (dialect 'microfocus');
TABLE native;

-- A bare PIC N under a double-byte encoding has two readings.
CALL make_table('city', '01 CITY PIC N(2).', hex('45624566'), $$encoding 'cp930'$$);
CALL fails('TABLE city');
ALTER FOREIGN TABLE city OPTIONS (nsymbol 'dbcs');
SELECT city = U&'\65E5\672C' AS is_japan FROM city;
CALL make_table('city', E'CBL NSYMBOL(DBCS)\n01 CITY PIC N(2).', hex('45624566'),
  $$encoding 'cp930'$$);
SELECT city = U&'\65E5\672C' AS is_japan FROM city;

-- Zoned signs.
SELECT options, bytes, read_field('PIC S99', bytes, options) FROM (VALUES
  (NULL, 'F1 E7'), ($$zoned_validation 'hardware'$$, 'F1 E7'),
  (NULL, 'F1 F7'), ($$zoned_validation 'strict'$$, 'F1 F7'),
  ($$encoding 'ascii'$$, '31 51'), ($$encoding 'ascii', zoned_signs 'fujitsu'$$, '31 51'),
  ($$encoding 'latin1', zoned_signs 'cp273'$$, '31 FC'), ($$zoned_signs 'cp273'$$, 'F1 D0')
) cases (options, bytes);
CALL make_table('german', '01 R. 05 A PIC S99. 05 B PIC X.', utf8(U&'1\00FCx\000A1Ay\000A'),
  $$record_format 'text', widths 'characters', zoned_signs 'cp273'$$);
TABLE german;

-- A counter's sign is held to the same rule.
CALL make_table('counted', '01 R. 05 N PIC 9. 05 T PIC X OCCURS 0 TO 2 DEPENDING ON N.',
  ebcdic('SAB'), $$occurs 'arrays'$$);
CALL fails('SELECT t FROM counted');
ALTER FOREIGN TABLE counted OPTIONS (zoned_validation 'hardware');
TABLE counted;

-- What is no copybook.
CALL shell('mkdir -p library');
CALL fails($$CREATE FOREIGN TABLE t () SERVER files OPTIONS (copybook 'library')$$);
CALL fails($$SELECT * FROM cobol_copybook('IDENTIFICATION DIVISION. PROGRAM-ID. P.')$$);
