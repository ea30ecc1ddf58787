-- Text: code pages, padding, and bytes that are no characters.
CREATE SCHEMA test_text_fields;
SET search_path = test_text_fields, public;
\pset null NULL

SELECT digits, quote_nullable(read_field('PIC X(4)', digits)) AS right,
       quote_nullable(read_field('PIC X(4)', digits, $$trim 'none'$$)) AS none,
       quote_nullable(read_field('PIC X(4)', digits, $$trim 'left'$$)) AS left,
       quote_nullable(read_field('PIC X(4)', digits, $$trim 'both'$$)) AS both
FROM unnest('{40C1C240, 40404040, 00000000, C100C200}'::text[]) digits;

SELECT clauses, digits, encoding, '<' || read_field(clauses, digits, format('encoding %L', encoding)) || '>' AS value
FROM (VALUES
  ('PIC XXX', 'BA9FBB', 'cp037'), ('PIC XXX', 'BA9FBB', 'IBM01140'), ('PIC XX', 'ADBD', 'cp1047'),
  ('PIC XX', 'C0D0', 'cp273'), ('PIC XX', '41E9', 'latin1'), ('PIC XX', '41E9', 'ascii'),
  ('PIC XXX', '41C3A9', 'UTF-8'), ('PIC XX', '41C3', 'UTF-8'), ('PIC X', 'DC', 'cp875'),
  ('PIC X(8)', 'C10E456245660FC2', 'ibm-930'), ('PIC XXX', '0EFEFE', 'ibm-930'),
  ('PIC G(3) DISPLAY-1', '456245664040', 'ibm-930'),
  ('PIC N(3)', '00E903A90020', 'cp037'), ('PIC N', 'D800', 'cp037'),
  ('PIC U(1)', 'C3A92020', 'cp037'), ('PIC XXBX', 'C1C240C3', 'cp037')
) cases (clauses, digits, encoding);

CALL make_table('greek', '01 R. 05 NAME-X PIC XX.', hex('41DC'), $$encoding 'cp875'$$);
CALL fails('TABLE greek');

-- A Db2 VARCHAR is cut to its length.
CALL make_table('notes', '01 R. 05 NOTE. 49 NOTE-LEN PIC S9(4) COMP. 49 NOTE-TEXT PIC X(4).',
  hex('0002') || ebcdic('ABCD') || hex('0000') || ebcdic('ABCD') || hex('0005') || ebcdic('ABCD'));
SELECT * FROM notes LIMIT 2;
CALL fails('TABLE notes');

-- The vector and the scalar code agree with the server on every byte, all along a field.
CALL write_records('bytes.dat', $$
  SELECT overlay(ebcdic(repeat('x', 70)) PLACING set_byte('\x00', 0, byte) FROM byte % 69 + 1)
  FROM generate_series(1, 255) byte$$);
CREATE FOREIGN TABLE bytes (a text, record bytea) SERVER files
  OPTIONS (copybook_text '01 A PIC X(70).', filename 'bytes.dat', encoding 'latin1');
SELECT count(*) FROM bytes WHERE a = convert_from(record, 'LATIN1');
SET cobol_fdw.simd = off;
SELECT count(*) FROM bytes WHERE a = convert_from(record, 'LATIN1');
RESET cobol_fdw.simd;

-- ASCII under the default code page is refused, unless the option says that it is meant.
CALL make_table('plain', '01 R. 05 NAME-X PIC X(20).', utf8('JANE SMITH          JOHN DOE            '));
CALL fails('TABLE plain');
ALTER FOREIGN TABLE plain OPTIONS (encoding 'cp037');
SELECT count(name_x) FROM plain;
ALTER FOREIGN TABLE plain OPTIONS (SET encoding 'ascii');
TABLE plain;
