-- cobol_probe: the options that a file's bytes suggest.
CREATE SCHEMA test_probe;
SET search_path = test_probe, public;
SET client_min_messages = warning;
\pset null NULL
\pset format unaligned

-- Probes a file, and gives the suggestions to the table t.
CREATE FUNCTION probe(copybook text, content bytea, options text DEFAULT NULL)
RETURNS TABLE (option text, value text, reason text) LANGUAGE plpgsql AS $$
BEGIN
  CALL make_table('t', copybook, content, options);
  FOR option, value, reason IN SELECT * FROM cobol_probe('t') LOOP
    RETURN NEXT;
    CONTINUE WHEN value IS NULL;
    EXECUTE format('ALTER FOREIGN TABLE t OPTIONS (%s %I %L)',
                   CASE WHEN options ~ ('\m' || option || '\M') THEN 'SET' ELSE 'ADD' END,
                   option, value);
  END LOOP;
END $$;

-- The same in one line.
CREATE FUNCTION advice(copybook text, content bytea, options text DEFAULT NULL) RETURNS text
LANGUAGE sql AS $$
  SELECT string_agg(option || '=' || coalesce(value, '?'), ' ') FROM probe(copybook, content, options)
$$;

-- The values of an expression for n from 1 to 30, end to end.
CREATE FUNCTION thirty(expression text) RETURNS bytea LANGUAGE plpgsql AS $$
DECLARE
  content bytea;
BEGIN
  EXECUTE format('SELECT string_agg(%s, NULL) FROM generate_series(1, 30) n', expression) INTO content;
  RETURN content;
END $$;

-- Thirty sales, whose amounts add up to 465 * 37 = 17205.
\set sales '01 R. 05 ID PIC 9(4). 05 NAME PIC X(8). 05 AMOUNT PIC S9(5) COMP-3.'
CREATE FUNCTION sale(n integer) RETURNS bytea LANGUAGE sql
  RETURN zoned(n, 4) || ebcdic(rpad('Shop ' || n, 8)) || packed(n * 37, 5);
\set total 'SELECT count(*), sum(amount) FROM t;'

SELECT * FROM probe(:'sales', thirty('sale(n)'));
:total

-- Descriptors, blocks, padding and line ends.
SELECT * FROM probe(:'sales', thirty('rdw(sale(n))'));
:total
SELECT advice(:'sales', thirty('rdw(rdw(sale(n)) || rdw(sale(0)))'));
:total
SELECT advice(:'sales', thirty('int4send(19) || sale(n)'));
:total
SELECT advice(:'sales', thirty($$sale(n) || ebcdic('     ')$$));
:total
SELECT advice(:'sales', thirty($$sale(n) || hex('0D0A')$$));
:total

-- Headers and trailers. A last record that may only be bad is not skipped.
SELECT advice(:'sales', ebcdic('HEADER') || thirty('sale(n)') || ebcdic('THE END'));
:total
SELECT advice(:'sales', ebcdic('HEADER 20240131') || thirty('sale(n)') || ebcdic('TRAILER 0000030'));
:total
SELECT * FROM probe(:'sales', thirty('sale(n)') || ebcdic('    Shop 31    ')) WHERE value IS NULL;

-- The table's own options are undone where they are wrong, and its code page is kept.
SELECT advice(:'sales', thirty('sale(n)'),
              $$record_format 'vb', length_adjustment '2', header_bytes '7', record_length '9',
                compression 'gzip', encoding 'cp273', comp3_validation 'unchecked'$$);
:total

-- Compression under a plain name, and a program's output.
CALL shell('gzip -c t.dat > packed.dat && head -c 40 packed.dat > cut.dat');
SELECT advice(:'sales', pg_read_binary_file(test_folder() || '/packed.dat'));
:total
CALL run($$ALTER FOREIGN TABLE t OPTIONS (DROP filename, DROP compression,
                                         ADD program 'cat "<folder>/packed.dat"')$$);
SELECT * FROM cobol_probe('t') LIMIT 2;
SELECT * FROM probe(:'sales', pg_read_binary_file(test_folder() || '/cut.dat'));

-- Files without data are passed over, compressed ones too.
CALL shell('mkdir days && : > days/1 && gzip < days/1 > days/2.gz && cp packed.dat days/3.gz');
ALTER FOREIGN TABLE t OPTIONS (SET filename 'days');
SELECT option, value FROM cobol_probe('t') LIMIT 2;
ALTER FOREIGN TABLE t OPTIONS (SET filename 'days/9*', allow_empty 'true');
SELECT reason FROM cobol_probe('t') LIMIT 1;
CALL shell('rm -r days');

-- A copybook that another binary_size would make invalid.
SELECT advice('01 R. 05 N PIC 99 COMP. 05 A PIC 9(4). 05 B REDEFINES A PIC 9(4) COMP SYNC.',
              thirty('int2send(n::smallint) || zoned(n, 4)'));

-- Signs, blanks and bad values.
SELECT * FROM probe(:'sales', thirty('sale(n)') || overlay(sale(31) PLACING hex('00001F') FROM 13)
                                                || overlay(sale(32) PLACING hex('404040') FROM 13))
OFFSET 3;
:total
SELECT * FROM probe(:'sales', thirty('sale(n)') || overlay(sale(31) PLACING hex('0000A1') FROM 13))
WHERE option IS NULL;

-- Tables whose descriptors were stripped, tables of full size, and a length in the record.
\set legs '01 R. 05 N PIC 9. 05 LEG PIC X(3) OCCURS 0 TO 3 DEPENDING N. 05 AMOUNT PIC S9(5) COMP-3.'
SELECT advice(:'legs', thirty($$zoned(n % 4, 1) || ebcdic(repeat('AMS', n % 4)) || packed(n * 37, 5)$$));
:total
SELECT advice(:'legs',
              thirty($$zoned(n % 4, 1) || ebcdic(rpad(repeat('AMS', n % 4), 9)) || packed(n * 37, 5)$$));
:total
SELECT advice('01 R. 05 LEN PIC 99. 05 AMOUNT PIC 9(4). 05 NOTE PIC X(9).',
              thirty($$zoned(4 + n % 7, 2) || zoned(n * 37, 4) || ebcdic(repeat('x', n % 7))$$));
:total

-- Several records need no rules, unless only the rules give their lengths.
\set kinds '01 A. 05 KIND PIC X. 05 AMOUNT PIC S9(5) COMP-3. 01 B. 05 FILLER PIC X. 05 DAY PIC 9(8).'
\set either 'CASE n % 3 WHEN 0 THEN hex(''C1'') || packed(n, 5) ELSE hex(''C2'') || zoned(n, 8) END'
SELECT advice(:'kinds', thirty(format('rdw(%s)', :'either')));
SELECT reason FROM probe(:'kinds', thirty(:'either')) LIMIT 1;
SELECT advice(:'kinds', thirty(:'either'), $$rules 'A WHEN KIND = "A"; B WHEN OTHER'$$);
:total

-- Files from other machines.
\set plain '01 R. 05 NAME PIC X(8). 05 AMOUNT PIC 9(4).'
SELECT advice(:'plain', thirty($$utf8('Zoë    ' || to_char(n * 37, 'FM0000')) || hex('0D0A')$$));
:total
SELECT advice('01 R. 05 NAME PIC X(4). 05 AMOUNT PIC 9(4) COMP. 05 SMALL PIC 99 COMP.',
              thirty($$utf8('Shop') || int2send((n * 37)::int2) || substr(int4send(n), 4)$$));
:total
SELECT advice('01 R. 05 NAME PIC X(4). 05 N PIC 9(4) COMP. 05 AMOUNT PIC 9(4) COMP-5.',
              thirty($$utf8('Shop') || int2send(n::int2)
                       || substr(int4send(n * 37), 4) || substr(int4send(n * 37), 3, 1)$$));
:total
SELECT advice('01 R. 05 ID PIC 9(4). 05 N PIC 9(4) COMP.',
              thirty($$zoned(n, 4) || substr(int4send(n * n * 15), 3)$$));

-- The descriptors of other systems, and blocks of fixed records.
SELECT advice(:'sales', thirty($$hex('000F') || sale(n)$$));
:total
SELECT advice(:'sales', thirty($$hex('0F000000') || sale(n) || hex('0F000000')$$));
:total
SELECT advice(:'sales', hex(rpad('307E', 256, '0')) || thirty($$hex('400F') || sale(n) || hex('000000')$$));
:total
SELECT advice(:'sales', thirty('rdw(sale(n) || sale(0))'));
:total

-- IMS segments with their own lengths, and an unload with a prefix that the copybook lacks.
SELECT advice('01 R. 05 LL PIC 9(4) COMP. 05 ZZ PIC XX. 05 ID PIC 9(4). 05 NAME PIC X(8). 05 AMOUNT PIC S9(5) COMP-3.',
              thirty('rdw(rdw(sale(n)))'));
:total
SELECT reason FROM probe(:'sales', rdw(hex('0080 0000 0000')) || thirty($$rdw(hex('0280 0023') || ebcdic('SALESEG ') || sale(n))$$),
                         $$record_format 'vb'$$) LIMIT 1;

-- Lines with widths in characters or bytes, with a line feed in a field, and with escapes.
\set payer '01 R. 05 NAME PIC X(8). 05 AMOUNT PIC 9(4). 05 NOTE PIC X(8).'
SELECT advice(:'payer', utf8(E'Ana     1204rent\nZoë     1204rent\n'));
:total
SELECT advice(:'payer', utf8(E'Ana     1204rent\nZoë    1204rent\n'));
:total
SELECT * FROM probe('01 R. 05 A PIC X(3). 05 B PIC X(8).', utf8(E'Anarent\néarent\n')) WHERE value IS NULL;
SELECT advice(:'payer', utf8(E'Ana     1204call\nmom\r\nBob     1204all done\r\n'));
:total
SELECT advice(:'plain', thirty($$utf8('Zoe     ' || to_char(n * 37, 'FM0000')) || hex('0D')$$));
:total
SELECT advice('01 R. 05 AMOUNT PIC 9(4) COMP. 05 NAME PIC X(12).',
              thirty($$hex('0000 00') || substr(int4send(n), 4) || utf8(E'washer\n')$$));
:total
SELECT * FROM probe(:'sales', thirty('sale(n)'), $$record_format 'text', widths 'bytes'$$) WHERE value IS NULL;

-- Db2 unloads.
\set vendor '01 R. 05 NAME. 49 LEN PIC S9(4) COMP. 49 TXT PIC X(12). 05 AMOUNT PIC S9(5) COMP-3.'
SELECT advice(:'vendor', thirty($$rdw(int2send((n % 9)::int2) || ebcdic(repeat('x', n % 9)) || packed(n * 37, 5))$$));
:total
\set staff 'EXEC SQL DECLARE T TABLE (ID DECIMAL(3) NOT NULL, AMOUNT DECIMAL(5)) END-EXEC. 01 R. 05 ID PIC S999 COMP-3. 05 AMOUNT PIC S9(5) COMP-3.'
SELECT advice(:'staff', thirty($$packed(n, 3) || hex('00') || packed(n * 37, 5)$$) || hex('031C FF 000000'));
:total
SELECT advice(:'staff', thirty($$packed(n, 3) || packed(n * 37, 5) || hex('00')$$) || hex('031C 000000 FF'));
:total

-- A default that a scan needs to be told, and a layout that only a dialect gives.
SELECT advice(:'legs', thirty($$rdw(zoned(n % 3, 1) || ebcdic(repeat('AMS', n % 3)) || packed(n * 37, 5) || hex('40'))$$));
:total
SELECT advice('01 R. 05 NAME PIC X(4). 05 AMOUNT PIC S9(18) COMP SYNC. 05 ID PIC 9(4).',
              thirty($$utf8('Shop') || hex('00000000') || int8send(n * 37) || utf8('0001')$$));
:total

-- Letters are not taken for signs, unless every sign is Fujitsu's.
\set signed '01 R. 05 NAME PIC X(4). 05 AMOUNT PIC S9(3).'
SELECT * FROM probe(:'signed', thirty($$ebcdic('Shop12C')$$) || ebcdic('Shop12X')) WHERE value IS NULL;
SELECT advice(:'signed', thirty($$utf8('Shop12@Shop11X')$$));
:total

-- Floats give their format away only sometimes.
\set rates '01 R. 05 ID PIC 9(4). 05 RATE COMP-2.'
SELECT advice(:'rates', thirty('zoned(n, 4) || float8send(n * 1.01)'));
SELECT advice(:'rates', thirty($$zoned(n, 4) || hex('434D28F5C28F5C29')$$));
SELECT advice(:'rates', thirty($$zoned(n, 4) || hex('4110000000000000')$$));

-- Double-byte text would read as nonsense in code page 037.
SELECT * FROM probe(:'plain', thirty($$hex('0E 4562 4566 0F 4040') || zoned(n, 4)$$)) WHERE value IS NULL;

-- A text-mode transfer, even where it leaves valid numbers: 01 23 4C has become 01 83 3C.
SELECT * FROM probe(:'sales', thirty($$utf8('0001Shop 1  ') || hex('01833C 0A')$$));
SELECT reason FROM probe(:'sales', thirty($$utf8('0001Shop 1  ') || hex('12942A')$$)) LIMIT 1;
SELECT reason FROM probe(:'sales', thirty($$utf8('0001Shop 1  ') || hex('12C2942A')$$)) LIMIT 1;

-- Noise has line feeds too, but is not taken for text.
SELECT reason LIKE '%text-mode%' AS blames_transfer
FROM probe(:'sales', thirty($$substr(sha256(int4send(n)), 1, 14) || hex('0A')$$)) LIMIT 1;

-- Another file's copybook, a file that was cut short, and too little to go by.
SELECT * FROM probe('01 R. 05 NAME PIC X(12). 05 AMOUNT PIC 999.', thirty('sale(n)'));
SELECT reason FROM probe('01 R. 05 A PIC X(10).',
                         thirty($$ebcdic(rpad('Shop ' || n, 11) || 'OPEN')$$)) LIMIT 1;
SELECT reason FROM probe(:'sales', substr(thirty('sale(n)'), 1, 445)) LIMIT 1;
SELECT reason FROM probe(:'sales', substr(thirty('rdw(sale(n))'), 1, 565)) LIMIT 1;
SELECT reason FROM probe(:'sales', hex('F1F2')) LIMIT 1;
SELECT reason FROM probe(:'sales', '') LIMIT 1;
SELECT advice(:'sales', sale(1));

-- Bytes that the copybook lacks, and bytes that the data lacks.
SELECT reason FROM probe(:'sales', thirty($$overlay(sale(n) PLACING ebcdic('EUR') FROM 13 FOR 0)$$)) LIMIT 1;
SELECT reason FROM probe(:'sales', thirty($$rdw(overlay(sale(n) PLACING hex('0000') FROM 5 FOR 0))$$)) LIMIT 1;
SELECT reason FROM probe(:'sales', thirty($$overlay(sale(n) PLACING '' FROM 12 FOR 1)$$)) LIMIT 1;
SELECT reason FROM probe('01 R. 05 ID PIC 9(4). 05 FILLER PIC XX. 05 AMOUNT PIC S9(5) COMP-3.',
                         thirty('zoned(n, 4) || packed(n * 37, 5)')) LIMIT 1;
-- A FILLER has made room for a new field, so the length is as it was.
SELECT reason FROM probe(:'sales' || ' 05 FILLER PIC X(5).',
                         thirty($$overlay(sale(n) PLACING ebcdic('EUR') FROM 13 FOR 0) || ebcdic('  ')$$)) LIMIT 1;
-- No value is bad, and the rest could be padding, but the dates are out of line.
SELECT reason FROM probe('01 R. 05 ID PIC 9(4). 05 DAY PIC X(10). 05 FILLER PIC X(6).',
                         thirty($$zoned(n, 4) || ebcdic('  ' || to_char(date '2024-01-01' + n, 'YYYY-MM-DD      '))$$))
 WHERE option IS NULL;
-- Each element of a table has grown.
SELECT reason FROM probe('01 R. 05 T OCCURS 3. 10 ID PIC 9(4). 10 AMOUNT PIC S9(5) COMP-3.',
                         thirty($$(SELECT string_agg(zoned(n, 4) || hex('C1') || packed(n * i, 5), NULL)
                                     FROM generate_series(1, 3) i)$$)) LIMIT 1;

-- Files in which bytes are lost in record 20, or added to record 8.
SELECT reason FROM probe(:'sales', overlay(thirty('sale(n)') PLACING '' FROM 20 * 15 + 2 FOR 3)) LIMIT 1;
SELECT reason FROM probe(:'sales', overlay(thirty('sale(n)') PLACING hex('4040') FROM 8 * 15 + 2 FOR 0)) LIMIT 1;
SELECT reason FROM probe(:'sales', overlay(thirty('rdw(sale(n))') PLACING '' FROM 20 * 19 + 1 FOR 3)) LIMIT 1;

-- The file's own words settle the code page. D0 is ü in German pages, as 81 is in those of DOS.
SELECT reason FROM probe(:'plain', thirty($$hex('D4D0 9393 8599 4040') || zoned(n, 4)$$)) WHERE option = 'encoding';
SELECT reason FROM probe(:'plain', thirty($$hex('4D81 6C6C 6572 2020') || utf8('0001')$$)) WHERE option = 'encoding';
SELECT advice(:'sales', overlay(sale(1) PLACING hex('D0') FROM 6));

-- The caller needs SELECT on the whole table, whose columns need not bind.
CREATE ROLE regress_cobol_prober;
GRANT USAGE ON SCHEMA test_probe TO regress_cobol_prober;
ALTER FOREIGN TABLE t ADD COLUMN stray text;
GRANT SELECT (id, name, amount, stray) ON t TO regress_cobol_prober;
RESET client_min_messages;
SET ROLE regress_cobol_prober;
CALL fails($$SELECT cobol_probe('t')$$);
RESET ROLE;
GRANT SELECT ON t TO regress_cobol_prober;
SET ROLE regress_cobol_prober;
SELECT option, value FROM cobol_probe('t') LIMIT 1;
-- Words may come from fields without a column, so this role is shown none.
SELECT reason FROM cobol_probe('t') WHERE option = 'encoding';
RESET ROLE;
CALL fails($$SELECT cobol_probe('pg_class')$$);
ALTER FOREIGN TABLE t OPTIONS (DROP filename);
CALL fails($$SELECT cobol_probe('t')$$);

SET client_min_messages = warning;
DROP SCHEMA test_probe CASCADE;
DROP ROLE regress_cobol_prober;
