-- The columns that a copybook gives: names, types, comments, and which are left out.
CREATE SCHEMA test_generated_columns;
SET search_path = test_generated_columns, public;
\pset null NULL

CALL write_file('sales.cpy', utf8($$
       01  SALE.
           05  STORE-ID        PIC X(4).
           05  FILLER          PIC X.
           05  QUANTITY        PIC S9(3) COMP-3.
           05  UNIT-PRICE      PIC S9(5)V99 COMP-3.
$$));
CREATE FOREIGN TABLE sales () SERVER files OPTIONS (copybook 'sales.cpy', filename 'sales.dat');
SELECT attname, format_type(atttypid, atttypmod), attfdwoptions[1], col_description(attrelid, attnum)
FROM pg_attribute WHERE attrelid = 'sales'::regclass AND attnum > 0 ORDER BY attnum;

-- The data file was not needed until now.
CALL write_file('sales.dat', ebcdic('S001 ') || hex('002C 0001999C') ||
                             ebcdic('S002 ') || hex('001D 0000050C'));
TABLE sales;

-- Generated columns can be changed like any others.
ALTER FOREIGN TABLE sales RENAME store_id TO shop;
ALTER FOREIGN TABLE sales DROP filler, ALTER quantity TYPE numeric(5,1),
  ALTER unit_price TYPE text, ALTER unit_price OPTIONS (ADD conversion 'hex');
TABLE sales;
ALTER FOREIGN TABLE sales DROP shop, DROP quantity, DROP unit_price;
CALL fails('SELECT count(*) FROM sales');

-- A copybook that cannot be read leaves no table behind.
CALL fails($$CREATE FOREIGN TABLE absent () SERVER files OPTIONS (copybook 'absent.cpy')$$);
SELECT to_regclass('absent');

CREATE FUNCTION generated(copybook text, options text DEFAULT NULL)
RETURNS TABLE (name name, type text) LANGUAGE plpgsql AS $$
BEGIN
  CALL make_table('scratch', copybook, '', options);
  RETURN QUERY SELECT * FROM columns('scratch');
END $$;

-- Names: case, tags, repeats, system columns, keywords and digits.
SELECT name FROM generated($$01 R. 05 Mixed-Case PIC X. 05 :TAG:-ID PIC X. 05 (PFX)-NO PIC X.
  05 FILLER PIC X. 05 FILLER. 10 PIC X. 10 YY PIC X. 05 G. 10 YY PIC X.
  05 XMIN PIC X. 05 CTID PIC X. 05 ORDER PIC X. 05 1ST-LINE PIC X.$$);

-- Occurrences, and written names that push made-up ones aside.
SELECT name FROM generated($$01 R. 05 MARK PIC X OCCURS 3. 05 MARK1 PIC X. 05 LINE2 PIC X OCCURS 2.
  05 ROW-A OCCURS 2. 10 CELL PIC X OCCURS 2. 05 FILLER PIC X. 05 FILLER PIC X. 05 FILLER-1 PIC X.$$);

-- Long names stay unique within 63 bytes.
SELECT count(DISTINCT name), max(octet_length(name))
FROM generated(format('01 R. 05 %1$s-A PIC X. 05 %1$s-B PIC X OCCURS 11.', repeat('N', 70)));

-- Types by the number of digits.
SELECT * FROM generated($$01 R.
  05 D4 PIC 9(4). 05 D5 PIC S9(5) COMP-3. 05 D9 PIC S9(9) COMP. 05 D10 PIC 9(10) COMP-6.
  05 D18 PIC S9(18) BINARY. 05 D19 PIC 9(19). 05 D38 PIC S9(38) COMP-3.
  05 MONEY-A PIC S9(9)V99 COMP-3. 05 SMALL PIC VPP999. 05 LARGE PIC 999PP.
  05 EDITED PIC -ZZ,ZZ9.99. 05 EDITED-WHOLE PIC ZZ9.$$);

-- Types by the number of bytes, and the other kinds.
SELECT * FROM generated($$01 R.
  05 S2 PIC S9(4) COMP-5. 05 U2 PIC 9(4) COMP-5. 05 U4 PIC 9(9) COMP-5. 05 U8 PIC 9(18) COMP-5.
  05 X1 PIC X COMP-X. 05 F4 COMP-1. 05 F8 COMP-2. 05 EXTERNAL-F PIC +9.99E+99.
  05 ALPHA PIC A(3). 05 UTF16 PIC N(3). 05 DOUBLE-BYTE PIC G(3) DISPLAY-1. 05 UTF PIC U(3).
  05 SPACED PIC XXBXX. 05 IX INDEX. 05 PTR POINTER. 05 RAW PIC XX COMP.$$);
SELECT * FROM generated('01 R. 05 U2 PIC 9(4) COMP. 05 S4 PIC S9(5) COMP. 05 F4 COMP-1. 05 F8 COMP-2.',
                        $$trunc 'bin', float_format 'ieee'$$);

-- Levels 66, 77 and 88, and slack bytes, get no column by default.
\set account '01 R. 05 FILLER PIC X. 05 OPENED. 10 YY PIC 99. 10 MM PIC 99. 88 JANUARY VALUE 1. '
\set account :account '05 N PIC S9(9) COMP SYNC. 05 FILLER PIC X. 66 YYMM RENAMES YY THRU MM. 77 W PIC X.'
SELECT * FROM generated(:'account');
SELECT * FROM generated(:'account', $$fillers 'drop', include 'filename, conditions, groups'$$);
CALL fails($$SELECT generated('01 R. 05 FILLER PIC X.', 'fillers ''drop''')$$);

-- A name does not depend on what is left out.
SELECT name FROM generated('01 A. 05 ID-NO PIC X. 01 B. 05 ID-NO PIC X.', $$layout 'B'$$);

-- Names, pictures and types cannot be turned into other SQL.
CREATE SCHEMA "odd ""schema";
CREATE DOMAIN "odd ""schema".text AS integer;
SET search_path = "odd ""schema", pg_catalog, public;
CREATE FOREIGN TABLE "it's; ""odd" () SERVER files
  OPTIONS (copybook_text '01 R. 05 SELECT PIC X. 05 1-2 PIC $$9.');
RESET search_path;
SELECT * FROM columns('"odd ""schema"."it''s; ""odd"');
SET search_path = test_generated_columns, public;

-- Columns are added in a replica's session too, and inside a DO block.
SET session_replication_role = replica;
DO $$ BEGIN
  CREATE FOREIGN TABLE replicated () SERVER files OPTIONS (copybook 'sales.cpy');
END $$;
RESET session_replication_role;
SELECT count(*) FROM columns('replicated');

-- An existing table, and one of another wrapper, are left alone.
CREATE FOREIGN TABLE IF NOT EXISTS sales () SERVER files OPTIONS (copybook 'sales.cpy');
CREATE FOREIGN DATA WRAPPER another;
CREATE SERVER elsewhere FOREIGN DATA WRAPPER another;
CREATE FOREIGN TABLE theirs () SERVER elsewhere OPTIONS (copybook 'sales.cpy');
SELECT * FROM columns('sales') UNION ALL SELECT * FROM columns('theirs');
