-- What moves later fields: unpadded VARCHARs, null indicators, optional groups and inner counters.
CREATE SCHEMA test_moving_fields;
SET search_path = test_moving_fields, public;
\pset null NULL

-- A Db2 unload, read with its DCLGEN. The second row's NAME and the third's PAY are NULL.
SELECT $$
           EXEC SQL DECLARE STAFF TABLE
           ( NO    SMALLINT NOT NULL,
             NAME  VARCHAR(5),
             PAY   DECIMAL(3, 0)
           ) END-EXEC.
       01  DCLSTAFF.
           10  STAFF-NO        PIC S9(4) USAGE COMP.
           10  NAME.
               49  NAME-LEN    PIC S9(4) USAGE COMP.
               49  NAME-TEXT   PIC X(5).
           10  PAY             PIC S9(3) USAGE COMP-3.
$$ AS dclgen \gset
CALL make_table('staff', :'dclgen',
  rdw(hex('0001 00 0003 C19595 00 120C')) || rdw(hex('0002 FF 0000 00 007D')) ||
  rdw(hex('0003 00 0005 C299A49596 FF 0000')),
  $$record_format 'vb', null_indicators 'before', varchar 'unpadded'$$);
TABLE staff;
SELECT staff_no FROM staff WHERE pay IS NULL OR name_text = 'Ann';
SELECT path, position, length FROM cobol_layout('staff');

-- Without the option, the first short record says what is wrong, whichever columns are read.
ALTER FOREIGN TABLE staff OPTIONS (DROP varchar);
CALL fails('SELECT count(*) FROM staff');
SELECT record_number, message FROM cobol_check('staff');
ALTER FOREIGN TABLE staff OPTIONS (on_error 'null');
TABLE staff;

-- As DSNTIAUL writes it: fixed records, and a question mark after each NULL.
CALL make_table('staff', :'dclgen',
  hex('0001 0003 C195950000 00 120C 00') || hex('0002 0000 0000000000 6F 0000 6F'),
  $$null_indicators 'after'$$);
TABLE staff;

-- A length that is out of range spoils its text and all that follows, and is listed once.
CALL make_table('staff', :'dclgen',
  rdw(hex('0001 0009 C19595 00 120C 00')) || rdw(hex('0002 0001 C1 00 120C')),
  $$record_format 'vb', null_indicators 'after', varchar 'unpadded'$$);
SELECT staff_no FROM staff;
CALL fails('SELECT pay FROM staff');
SELECT record_number, field, position, message FROM cobol_check('staff');

-- An unload that has none of its indicators listed is too long.
CALL make_table('staff', :'dclgen', rdw(hex('0001 00 0003 C195950000 00 120C')), $$record_format 'vb'$$);
CALL fails('TABLE staff');

-- A record that ends before its VARCHAR, or whose last field that is, raises no question.
CALL make_table('t', '01 R. 05 A PIC X. 05 V. 49 L PIC S9(4) COMP. 49 T PIC X(4). 05 Z PIC X.',
  rdw(ebcdic('a')), $$record_format 'vb'$$);
TABLE t;
CALL make_table('t', '01 R. 05 A PIC X. 05 V. 49 L PIC S9(4) COMP. 49 T PIC X(4).',
  rdw(hex('81 0001 82')), $$record_format 'vb'$$);
TABLE t;
CALL fails($$CALL make_table('t', '01 A PIC X.', ebcdic('a'), 'varchar ''unpadded'''); TABLE t$$);

-- Conditions and groups see only the used bytes of an unpadded VARCHAR.
CALL make_table('t', '01 R. 05 V. 49 L PIC S9(4) COMP. 49 T PIC X(4). 05 Z PIC X.',
  hex('0001 81 82' || '0002 8182 83'), $$record_format 'computed', varchar 'unpadded', include 'groups'$$);
ALTER FOREIGN TABLE t ALTER z OPTIONS (null_when 'T(1:2) = "ab"');
SELECT v, t.t, z FROM t;

-- A table that was written at its full size. Setting odo, to either value, ends the question.
CALL make_table('t', '01 R. 05 N PIC 9. 05 X PIC XX OCCURS 0 TO 2 DEPENDING ON N. 05 AMT PIC 9(4).',
  rdw(ebcdic('2aabb1234')) || rdw(ebcdic('1aa005678')), $$record_format 'vb'$$);
CALL fails('SELECT count(*) FROM t');
ALTER FOREIGN TABLE t OPTIONS (odo 'max');
SELECT amt FROM t;
ALTER FOREIGN TABLE t OPTIONS (SET odo 'slide');
SELECT amt FROM t;

-- Where a dialect has chosen full tables, it is a short record that raises the question. The unused
-- elements of the last table need not be there.
CALL make_table('t', $$01 R. 05 N PIC 9. 05 X PIC XX OCCURS 0 TO 2 DEPENDING ON N. 05 Z PIC X(4).
                       05 Y PIC X OCCURS 0 TO 2 DEPENDING ON N.$$,
  rdw(utf8('1aa..WXYZy')) || rdw(utf8('1aaWXYZy')), $$record_format 'vb', dialect 'gnucobol', rdw 'ibm'$$);
CALL fails('SELECT count(*) FROM t');
ALTER FOREIGN TABLE t OPTIONS (odo 'max');
SELECT z FROM t;

-- A line of text can be too long for its counters too, but spaces at its end say nothing.
CALL make_table('t', '01 R. 05 N PIC 9. 05 X PIC XX OCCURS 0 TO 2 DEPENDING ON N. 05 AMT PIC 9(4).',
  utf8(E'1aa1234  \n1aa005678\n'), $$record_format 'text', on_error 'skip'$$);
SELECT amt FROM t;

-- With several types of record, each is held to its own length.
CALL make_table('t', $$01 H. 05 K PIC X(6). 01 D. 05 FILLER PIC X. 05 N PIC 9.
                       05 X PIC X OCCURS 0 TO 3 DEPENDING ON N. 05 Z PIC X.$$,
  rdw(ebcdic('H0head')) || rdw(ebcdic('D1aZ')) || rdw(ebcdic('D1a  Z')),
  $$record_format 'vb', rules 'H WHEN K(1:1) = "H"; D WHEN OTHER'$$);
SELECT record_number FROM cobol_check('t');

-- Without rules, a length that no other type of record has is held against the type in doubt.
CALL make_table('t', '01 H PIC XX. 01 D. 05 V. 49 L PIC S9(4) COMP. 49 T PIC X(3). 05 Z PIC X.',
  rdw(ebcdic('HH')) || rdw(hex('0001 81 E9')) || rdw(hex('0001 810000 E9')), $$record_format 'vb'$$);
SELECT record_number FROM cobol_check('t');

-- A record is not passed over because a rule read a field that may have moved.
CALL make_table('t', '01 R. 05 NAME PIC X(3). 05 K PIC X. 05 REST PIC XX.', utf8(E'AnnA\nZoëA\nBobB\n'),
  $$record_format 'text', rules 'R WHEN K = "A"; SKIP WHEN OTHER'$$);
CALL fails('SELECT count(*) FROM t');
CALL make_table('t', '01 R. 05 K PIC X. 05 NAME PIC X(3). 05 REST PIC X(3).', utf8(E'AAnn\nBZoë.\n'),
  $$record_format 'text', rules 'R WHEN K = "A"; SKIP WHEN OTHER'$$);
SELECT count(*) FROM t;

-- Each box has its own counter.
\set boxes '01 R. 05 N PIC 9. 05 BOX OCCURS 0 TO 2 DEPENDING ON N. 10 M PIC 9. 10 ITEM PIC X OCCURS 0 TO 3 DEPENDING ON M. 10 SEAL PIC X. 05 Z PIC X.'
CALL make_table('t', :'boxes', ebcdic('2' || '1a.' || '3bcd!' || 'Z' || '0Y' || '2' || '0.' || '0!' || 'X'),
  $$record_format 'computed'$$);
TABLE t;
CREATE FOREIGN TABLE arrays () SERVER files
  OPTIONS (copybook_text :'boxes', filename 't.dat', record_format 'computed', occurs 'arrays');
TABLE arrays;
CREATE FOREIGN TABLE items () SERVER files
  OPTIONS (copybook_text :'boxes', filename 't.dat', record_format 'computed', unnest 'ITEM');
TABLE items;

-- A bad inner counter is named with its subscript.
CALL make_table('t', :'boxes', rdw(ebcdic('2' || '1a.' || '7bcd!' || 'Z')) || rdw(ebcdic('2' || '1a.')),
  $$record_format 'vb', occurs 'arrays'$$);
CALL fails('SELECT z FROM t');
SELECT record_number, field, position, message FROM cobol_check('t');
CALL fails($$SELECT cobol_copybook('01 R. 05 A OCCURS 2. 10 N PIC 9. 05 B PIC X OCCURS 0 TO 2 DEPENDING ON N.')$$);

-- Optional groups. One rule may read a field of an earlier group.
\set parties '01 R. 05 KIND PIC X. 05 PERSON OCCURS 0 TO 1 DEPENDING ON KIND. 10 AGE PIC 99. 05 GUARDIAN PIC X OCCURS 0 TO 1. 05 FIRM OCCURS 0 TO 1 DEPENDING ON ELSEWHERE. 10 STAFF PIC 9(3). 05 TOWN PIC XX.'
CALL make_table('t', :'parties', ebcdic('P41AB' || 'P09gCD' || 'F250EF' || '-GH'),
  $$record_format 'computed', include 'layout',
    rules 'PERSON WHEN KIND = "P"; GUARDIAN WHEN AGE < 18; FIRM WHEN KIND = "F"; FIRM WHEN KIND = "G"'$$);
TABLE t;
CALL fails($$ALTER FOREIGN TABLE t OPTIONS (SET rules 'PERSON WHEN TOWN = "AB"; FIRM WHEN KIND = "F"'); TABLE t$$);
CALL fails($$ALTER FOREIGN TABLE t OPTIONS (SET rules 'PERSON WHEN KIND = "P"; FIRM WHEN OTHER'); TABLE t$$);
CALL fails($$ALTER FOREIGN TABLE t OPTIONS (DROP rules); TABLE t$$);

-- Widths in characters move fields too, and counters with them.
CALL make_table('t', '01 R. 05 NAME PIC X(3). 05 N PIC 9. 05 C PIC X OCCURS 0 TO 2 DEPENDING ON N. 05 Z PIC 99.',
  utf8(E'Zoë1é12\nAnn2ab34\nÉ  0\n'), $$record_format 'text', widths 'characters'$$);
TABLE t;
SELECT name FROM t WHERE z = 12;
