-- Each kind of number, and the options that say how to read it.
CREATE SCHEMA test_numbers;
SET search_path = test_numbers, public;
\pset null NULL

-- Packed.
SELECT clauses, digits,
       read_field(clauses, digits) AS strict,
       read_field(clauses, digits, $$comp3_validation 'lenient'$$) AS lenient,
       read_field(clauses, digits, $$comp3_validation 'unchecked'$$) AS unchecked,
       read_field(clauses, digits, $$comp3_validation 'hardware'$$) AS hardware
FROM (
  SELECT 'PIC S999 COMP-3', unnest('{123C, 123D, 123F, 123A, 123B, 123E, 1234, 1A3C}'::text[])
  UNION ALL SELECT 'PIC 999 COMP-3', unnest('{123F, 123C}'::text[])
  UNION ALL SELECT 'PIC S99 COMP-3', unnest('{012C, 112C}'::text[])
) cases (clauses, digits);

-- Zoned, in EBCDIC and in both ASCII conventions.
SELECT clauses, digits, read_field(clauses, digits) FROM (
  SELECT 'PIC S999', unnest('{F1F2C3, F1F2D3, F1F2F3, F1F2A3, F1F2B3, F1F2E3, 4040D3, 404040, 000000,
                              FFFFFF, F140C3, F1F293, F1FAC3, C1F2F3}'::text[])
  UNION ALL VALUES ('PIC 999', 'F1F2C3'), ('PIC 999', 'F1F2D3'), ('PIC 999 BLANK WHEN ZERO', '404040'),
    ('PIC S999 SIGN LEADING', 'D1F2F3'), ('PIC S99 LEADING SEPARATE', '60F1F2'),
    ('PIC S99 TRAILING SEPARATE', 'F1F24E'), ('PIC S99 TRAILING SEPARATE', 'F1F2F3'),
    ('PIC S99 NATIONAL LEADING SEPARATE', '002D00310032')
) cases (clauses, digits);
SELECT string, read_field('PIC S99V9', encode(utf8(string), 'hex'), $$encoding 'ascii'$$)
FROM unnest(ARRAY['123', '12{', '12C', '12}', '12L', '12p', '12s', '  5', '12z']) string;

-- Binary, scaled and floating-point.
SELECT clauses, digits, options, read_field(clauses, digits, options) FROM (VALUES
  ('PIC S999 COMP', 'FFFE', NULL),
  ('PIC 99V99 COMP', '04D2', NULL),
  ('PIC S9(18) BINARY', '8000000000000000', NULL),
  ('PIC S9(20) COMP', '056BC75E2D630FFFFF', NULL),
  ('PIC 9(4) COMP', '7530', NULL),
  ('PIC 9(4) COMP', 'FFFF', NULL),
  ('PIC 9(4) COMP', 'FFFF', $$trunc 'bin'$$),
  ('PIC 9(18) COMP-5', 'FFFFFFFFFFFFFFFF', NULL),
  ('PIC 9(5) COMP-X', '000102', NULL),
  ('PIC 9(4) COMP-9', '0201', NULL),
  ('PIC 9(4) COMP', '0201', $$byte_order 'little'$$),
  ('PIC 9(4) COMP', '0201', $$byte_order 'mixed'$$),
  ('PIC 9(4) COMP-5', '0201', $$byte_order 'mixed'$$),
  ('PIC S99 COMP', 'FE', $$binary_size '1-2-4-8'$$),
  ('PIC S9(6) COMP', 'FFFFFE', $$binary_size '1-8'$$),
  ('PIC 999 COMP-6', '0123', NULL),
  ('PIC 9(4) COMP-3U', '1234', NULL),
  ('PIC S999PP COMP-3', '123D', NULL),
  ('PIC VPP999', 'F1F2F3', NULL),
  ('COMP-1', 'C276A000', NULL),
  ('COMP-2', '434D200000000000', NULL),
  ('COMP-1', 'C2ED4000', $$float_format 'ieee'$$),
  ('COMP-1', '0040EDC2', $$float_format 'ieee', byte_order 'mixed'$$),
  ('COMP-2', '7FF0000000000000', $$float_format 'ieee'$$)
) cases (clauses, digits, options);

-- Edited.
SELECT picture, string, read_field('PIC ' || picture, encode(ebcdic(string), 'hex'), options) FROM (VALUES
  ('$$,$$9.99CR', '$1,234.50CR', NULL), ('---9', '  -5', NULL), ('**,**9.99', '****12.50', NULL),
  ('ZZ9V99', '  150', NULL), ('990099', '120034', NULL), ('ZZZ', '   ', NULL),
  ('ZZ9.99-', '  1.50-', NULL), ('ZZ9', ' 1X', NULL), ('+99.99E+99', '-12.34E+02', NULL),
  ('Z.ZZ9,99', '1.234,50', $$decimal_point 'comma'$$)
) cases (picture, string, options);

-- Blanks. A table's null_if passes over binary fields, and a column's does not.
CALL make_table('blanks', '01 R. 05 P PIC S999 COMP-3. 05 T PIC XX. 05 Z PIC 99. 05 B PIC S9(4) COMP.',
  hex('4040 4040 4040 4040  0000 0000 0000 0000  FFFF FFFF FFFF FFFF'),
  $$null_if 'spaces, low_values, high_values'$$);
TABLE blanks;
ALTER FOREIGN TABLE blanks ALTER b OPTIONS (null_if 'spaces'), ALTER z OPTIONS (null_if 'none');
SELECT b FROM blanks;
CALL fails('SELECT z FROM blanks');
ALTER FOREIGN TABLE blanks OPTIONS (SET null_if 'spaces');
CALL fails('SELECT p FROM blanks');

-- Each error says where, why, and which option would help.
CALL make_table('faults', $$01 R. 05 UNSIGNED-SIGN PIC S999 COMP-3. 05 DIGIT PIC S999 COMP-3.
  05 PAD PIC S99 COMP-3. 05 ZONE PIC 99. 05 MINUS PIC 99. 05 BIG PIC 9(4) COMP. 05 EDIT PIC Z9.$$,
  hex('123F 1A3C 112C F14B F1D2 FFFF C1F1'));
CALL fails('SELECT unsigned_sign FROM faults');
CALL fails('SELECT digit FROM faults');
CALL fails('SELECT pad FROM faults');
CALL fails('SELECT zone FROM faults');
CALL fails('SELECT minus FROM faults');
CALL fails('SELECT big FROM faults');
CALL fails('SELECT edit FROM faults');

-- The hints are right, and a column's options reach only that column.
ALTER FOREIGN TABLE faults ALTER unsigned_sign OPTIONS (comp3_validation 'lenient'),
  ALTER digit OPTIONS (comp3_validation 'unchecked'), ALTER big TYPE integer;
SELECT unsigned_sign, digit, big FROM faults;
SELECT field FROM cobol_check('faults');
