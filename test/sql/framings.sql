-- Files that allow more than one framing, and those of systems other than z/OS.
CREATE SCHEMA test_framings;
SET search_path = test_framings, public;
SET client_min_messages = warning;
\pset null NULL
\pset format unaligned

-- The rows of a file, or the first line of its error.
CREATE FUNCTION read(copybook text, content bytea, options text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
  result text;
BEGIN
  CALL make_table('t', copybook, content, options);
  SELECT string_agg(t::text, ' ') INTO result FROM t;
  RETURN replace(replace(result, E'\n', '<LF>'), E'\r', '<CR>');
EXCEPTION WHEN OTHERS THEN
  RETURN SQLSTATE || ' ' || SQLERRM;
END $$;

-- A block of one record, or a record that begins with its own length.
\set vb 'record_format ''vb'''
\set lone 'rdw(rdw(zoned(12, 4))) || rdw(rdw(zoned(34, 4)))'
SELECT read('01 R. 05 A PIC 9(4).', :lone, :'vb');
SELECT read('01 R. 05 LL PIC 9(4) COMP. 05 ZZ PIC 9(4) COMP. 05 A PIC 9(4).', :lone, :'vb');
SELECT read('01 R. 05 A PIC 9(4). 01 S. 05 B PIC X(8).', :lone, :'vb');
SELECT read('01 R. 05 A PIC 9(4). 05 B PIC X(9).', :lone, :'vb');
CALL make_table('t', '01 R. 05 LL PIC 9(4) COMP. 05 B PIC X(9).', :lone, :'vb');
CALL fails('SELECT * FROM t');
-- A counter gives a layout's length too.
SELECT read('01 R. 05 N PIC 9(4) COMP. 05 A PIC X OCCURS 0 TO 9 DEPENDING N.',
            rdw(rdw(hex('0001 C1'))) || rdw(rdw(hex('0002 C1C2'))), :'vb' || $$, occurs 'arrays'$$);

-- A copybook that describes the descriptor.
\set smf '01 R. 05 LEN PIC 9(4) COMP. 05 SEG PIC 9(4) COMP. 05 SYSTEM PIC X(4).'
CALL make_table('t', :'smf', rdw(ebcdic('SYS1')) || rdw(ebcdic('SYS2')), :'vb');
CALL fails('SELECT * FROM t');
SELECT read(:'smf', rdw(ebcdic('SYS1')), $$record_format 'computed', record_length_field 'LEN'$$);
SELECT read(:'smf', rdw(hex('0001 0002')), :'vb' || $$, record_length '8'$$);

-- Blocks of fixed records. A server's option reaches only variable ones.
\set blocks 'rdw(ebcdic(''AAAABBBB'')) || rdw(ebcdic(''CCCC''))'
SELECT read('01 A PIC X(4).', :blocks, $$blocked 'true', include 'record_number, record_offset'$$);
SELECT count(*) FROM t;
SELECT read('01 A PIC X(4).', :blocks, $$record_format 'fb'$$);
SELECT read('01 A PIC X(3).', :blocks, $$blocked 'true'$$);
BEGIN;
ALTER SERVER files OPTIONS (ADD blocked 'true', ADD widths 'characters', ADD line_end 'cr');
SELECT read('01 A PIC X(4).', ebcdic('AAAABBBB'), NULL);
SELECT read('01 A PIC X(4).', hex('0004 C1C1C1C1'), :'vb' || $$, rdw 'halfword'$$);
ROLLBACK;

-- Other systems' descriptors.
\set part '01 R. 05 NO PIC 9. 05 NAME PIC X(6).'
\set microfocus 'hex(rpad(''307E'', 256, ''0'') || ''4005 31626F6C74 20  2002 7878  4004 326E7574 2020'')'
SELECT read(:'part', :microfocus, :'vb' || $$, dialect 'microfocus', include 'record_number'$$);
SELECT read(:'part', :microfocus, :'vb' || $$, encoding 'latin1'$$);
SELECT read(:'part', :microfocus, :'vb' || $$, rdw 'microfocus', blocked 'true'$$);
SELECT read(:'part', :microfocus, :'vb' || $$, rdw 'microfocus', length_adjustment '1'$$);
SELECT read(:'part', hex('03000000 F1C1C2 03000000'), :'vb' || $$, rdw 'fujitsu'$$);
SELECT read(:'part', hex('0003 F1C1C2 0001 F2'), :'vb' || $$, rdw 'halfword'$$);

-- Lengths from an expression: each of these makes the first record 5 bytes and the second 3.
\set lengths '01 R. 05 A-B PIC 9. 05 C PIC 9. 05 BODY PIC X(9).'
SELECT expression, read(:'lengths', ebcdic('23xyz12w'),
                        format($$record_format 'computed', record_length_field %L$$, expression))
FROM unnest(ARRAY['A-B + C', 'A-B*2+1', '1 + 2 * a-b of r', '(C - 1) * 2 + 1', '-1 + C * 2',
                  '9 - (3 - A-B) * 2 - 2', 'C - 3', 'C * 4611686018427387904', 'C + BODY', 'C-1',
                  'C +', '(C', 'C / 2', '4', 'C + 99999999999999999999',
                  'C' || repeat('+1', 64)]) expression;

-- Line ends.
\set text 'record_format ''text'''
\set ticket '01 R. 05 ID PIC X(2). 05 REMARK PIC X(5). 05 DESK PIC X.'
CALL make_table('t', :'ticket', utf8(E'T1ab\ncdX\r\nT2doneY\r\n'), :'text');
CALL fails('SELECT * FROM t');
SELECT read(:'ticket', utf8(E'T1ab\ncdX\r\nT2done Y\r\n'), :'text' || $$, line_end 'crlf'$$);
SELECT read(:'ticket', utf8(E'T1a\rT2b\r'), :'text');
SELECT read(:'ticket', utf8(E'T1a\r\nT2b\n'), :'text' || $$, line_end 'lf'$$);
SELECT read(:'ticket', utf8(E'Title\n\nT1a\n'), :'text' || $$, header_records '2'$$);
SELECT read(:'ticket', utf8(E'T1abcd\nT2abcdeX\n'), $$encoding 'ascii'$$);

-- Binary fields in lines.
\set stock '01 R. 05 NAME PIC X(2). 05 QUANTITY PIC 9(4) COMP.'
CALL make_table('t', :'stock', hex('4141 010D 0A'), :'text');
CALL fails('SELECT * FROM t');
SELECT read(:'stock', hex('4141 0001 000D 0A'), :'text' || $$, line_escape 'null'$$);
SELECT read(:'stock', hex('4141 010D 0A'), :'text' || $$, line_escape 'none', line_end 'lf'$$);

-- Widths.
\set payer '01 R. 05 NAME PIC X(5). 05 BRANCH PIC 9(2). 05 NOTE PIC X(4).'
SELECT read(:'payer', utf8(E'Zoë  12a\n日本😀éx34çççç\nAna  56\nÅ\n'), :'text' || $$, widths 'characters'$$);
SELECT note FROM t WHERE name = 'Zoë' AND branch = 12;
SELECT read(:'payer', utf8(E'Zoë  12abcde\n'), :'text' || $$, widths 'characters'$$);
SELECT read(:'payer', hex('93FA967B 202020 3132 61 0A'),
            :'text' || $$, widths 'characters', encoding 'shift_jis'$$);
SELECT read(:'payer', utf8(E'Zoë 12a\n'), :'text' || $$, widths 'bytes'$$);
-- Unset, the layout's exact bytes or an accent in the last field leave no doubt.
SELECT read(:'payer', utf8(E'Zoë 12abcd\nAna  34é\n'), :'text');
CALL make_table('t', :'payer', utf8(E'Ana  34\nZoë  12a\nBob  56abcé\n'), :'text');
CALL fails('SELECT * FROM t');
SELECT record_number, message FROM cobol_check('t');
ALTER FOREIGN TABLE t OPTIONS (ADD on_error 'skip');
SELECT * FROM t;
SELECT read(:'payer', '', :'text' || $$, widths 'characters', encoding 'ibm-930'$$);

-- The options of lines need lines.
SELECT read(:'payer', '', options)
FROM unnest(ARRAY[$$widths 'bytes'$$, $$line_end 'lf', record_format 'vb'$$, $$line_escape 'none'$$]) options;

-- A column's sign letters need an ASCII encoding.
CALL make_table('t', '01 A PIC S9.', hex('C1'));
ALTER FOREIGN TABLE t ALTER a OPTIONS (ADD zoned_signs 'fujitsu');
CALL fails('TABLE t');

-- An empty file that should be compressed.
SELECT read(:'payer', '', $$compression 'gzip'$$);

DROP SCHEMA test_framings CASCADE;
