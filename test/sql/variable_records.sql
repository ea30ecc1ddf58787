-- Records with descriptors, records as long as their content says, and lines.
CREATE SCHEMA test_variable_records;
SET search_path = test_variable_records, public;
\pset null NULL

-- Each style of descriptor.
CREATE FUNCTION words(content bytea, options text) RETURNS text[] LANGUAGE plpgsql AS $$
BEGIN
  CALL make_table('framed', '01 WORD PIC X(5).', content, options);
  RETURN ARRAY(SELECT word FROM framed);
END $$;
SELECT options, words(hex(first) || ebcdic('ABC') || hex(second) || ebcdic('D'), options) FROM (VALUES
  ($$record_format 'vb'$$, '00070000', '00050000'),
  ($$record_format 'v', rdw 'gnucobol'$$, '00030000', '00010000'),
  ($$record_format 'vb', rdw 'zowe'$$, '00000003', '00000001'),
  ($$record_format 'vb', rdw 'cobrix'$$, '00000300', '00000100'),
  ($$record_format 'vb', rdw 'little_endian'$$, '03000000', '01000000'),
  ($$record_format 'vb', rdw 'cobrix', length_adjustment '-4'$$, '00000700', '00000500')
) cases (options, first, second);

-- Blocks, and segments that are first (1), middle (3) and last (2).
SELECT rdw(rdw(ebcdic('AB')) || rdw(ebcdic('C'))) || rdw(rdw(ebcdic('D'))) AS blocks \gset
SELECT words(:'blocks', $$record_format 'vb'$$) AS auto,
       words(:'blocks', $$record_format 'vb', blocked 'true'$$) AS blocked;
SELECT words(rdw(hex('00060100 C1C2')) || rdw(hex('00050300 C3')) ||
             rdw(hex('00050200 C4') || rdw(ebcdic('E'))), $$record_format 'vbs'$$) AS spanned;
CALL make_table('t', '01 A PIC X(11).', :'blocks',
                $$record_format 'vb', blocked 'false', include 'record'$$);
SELECT record FROM t;

-- Broken descriptors.
CREATE PROCEDURE refuses(options text, VARIADIC contents text[]) LANGUAGE plpgsql AS $$
DECLARE
  content text;
BEGIN
  FOREACH content IN ARRAY contents LOOP
    CALL fails(format('SELECT words(%L, %L)', hex(content), options));
  END LOOP;
END $$;
CALL refuses($$record_format 'vb', on_error 'skip'$$, '00050000 C1 0005', '00050000 C1 00090000 C2',
  '00050000 C1 00020000', '00050000 C1 00050007 C2', '00050100 C1', '00050000 C1 00050200 C2',
  '00050100 C1 00050000 C2');
CALL refuses($$record_format 'vb'$$, 'C1C2C3C4C5 C1C2C3C4C5', '00000003 C1C2C3 00000002 C4C5');
CALL refuses($$record_format 'vb', blocked 'true'$$, '00090000 C1C2C3C4C5');

-- Short and long records.
CALL make_table('t', '01 R. 05 A PIC XXX. 05 N PIC 999.',
  rdw(ebcdic('ABC123')) || rdw(ebcdic('ABC')) || rdw(ebcdic('A')) || rdw('') || rdw(ebcdic('ABC1')),
  $$record_format 'vb'$$);
SELECT * FROM t LIMIT 4;
CALL fails('TABLE t');
CALL write_file('t.dat', rdw(ebcdic('ABC123')) || rdw(ebcdic('DEF4567')));
CALL fails('TABLE t');
ALTER FOREIGN TABLE t OPTIONS (record_length '7');
TABLE t;

-- DEPENDING ON, with a field after the table.
\set list '01 R. 05 N PIC 9. 05 T PIC XX OCCURS 2 TO 3 DEPENDING ON N. 05 Z PIC X.'
CALL make_table('t', :'list', rdw(ebcdic('3AABBCCZ')) || rdw(ebcdic('2AABBY')) || rdw(ebcdic('0X')),
                $$record_format 'vb'$$);
TABLE t;
CALL write_file('t.dat', rdw(ebcdic('4AABBCCZ')));
CALL fails('TABLE t');
CALL write_file('t.dat', rdw(ebcdic('1AAZ')));
CALL fails('TABLE t');
CALL write_file('t.dat', rdw(ebcdic('3AA')));
CALL fails('TABLE t');
CALL make_table('t', :'list', ebcdic('2AABBYxZ'));
TABLE t;
ALTER FOREIGN TABLE t OPTIONS (odo 'max');
TABLE t;

-- Computed lengths: from counters,
CALL make_table('t', :'list', ebcdic('2AABBY0X3AABBCCZ'),
                $$record_format 'computed', include 'record_offset, record_length'$$);
TABLE t;
CALL write_file('t.dat', ebcdic('2AABBY3AA'));
CALL fails('TABLE t');
ALTER FOREIGN TABLE t OPTIONS (on_error 'skip');
CALL write_file('t.dat', ebcdic('2AABBY?AABBY'));
CALL fails('TABLE t');

-- from rules,
CALL make_table('t', '01 SHORT-R. 05 KIND PIC X. 01 LONG-R. 05 PIC X. 05 AMOUNT PIC 999.',
  ebcdic('L123SL456'), $$record_format 'computed', fillers 'drop', include 'layout',
                         rules 'SHORT-R WHEN KIND = "S"; LONG-R WHEN KIND = "L"'$$);
TABLE t;
CALL write_file('t.dat', ebcdic('L123?L456'));
CALL fails('TABLE t');

-- and from a field.
CALL make_table('t', '01 R. 05 LEN PIC 9. 05 BODY PIC X(4).', ebcdic('3AB15CDEF'),
                $$record_format 'computed', record_length_field 'LEN'$$);
TABLE t;
CALL write_file('t.dat', ebcdic('2AB04CDEF'));
CALL fails('TABLE t');
ALTER FOREIGN TABLE t OPTIONS (length_adjustment '1');
TABLE t;
ALTER FOREIGN TABLE t OPTIONS (SET record_length_field 'BODY');
CALL fails('TABLE t');
ALTER FOREIGN TABLE t OPTIONS (SET record_length_field 'LEN', SET record_format 'fb');
CALL fails('TABLE t');

-- Lines: both endings, a byte order mark, short and empty lines, and widths in bytes.
CALL make_table('t', '01 R. 05 WHO PIC X(4). 05 OWES PIC S99V9.',
  hex('EFBBBF') || utf8(E'ANN 12L\r\n\r\nZOË005\nBO\n') || hex('1A'), $$record_format 'text'$$);
TABLE t;
CALL write_file('t.dat', utf8(E'NAME AND AMOUNT\nANN 123\nEND OF THE FILE'));
CALL fails('TABLE t');
ALTER FOREIGN TABLE t OPTIONS (header_records '1', trailer_records '1');
TABLE t;
SELECT words(ebcdic('AB') || hex('15') || ebcdic('C') || hex('25') || ebcdic('D'),
             $$record_format 'text', encoding 'cp1047'$$);
