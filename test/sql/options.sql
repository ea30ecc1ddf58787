-- Options in DDL: where each may be set, and what is refused.
CREATE SCHEMA test_options;
SET search_path = test_options, public;
\pset null NULL

-- Unknown names, and names in the wrong place.
CALL fails($$ALTER FOREIGN DATA WRAPPER cobol_fdw OPTIONS (encoding 'cp037')$$);
CALL fails($$CREATE USER MAPPING FOR PUBLIC SERVER files OPTIONS (username 'me')$$);
CALL fails($$CREATE SERVER s FOREIGN DATA WRAPPER cobol_fdw OPTIONS (filename 'a.dat')$$);
CALL fails($$CREATE FOREIGN TABLE t (a text) SERVER files OPTIONS (copybook 'a', directory '/')$$);
CALL fails($$CREATE FOREIGN TABLE t (a text OPTIONS (on_error 'null')) SERVER files
             OPTIONS (copybook 'a')$$);

-- A table has one copybook, and at most one source of data.
CALL fails($$CREATE FOREIGN TABLE t (a text) SERVER files$$);
CALL fails($$CREATE FOREIGN TABLE t (a text) SERVER files OPTIONS (filename 'a')$$);
CALL fails($$CREATE FOREIGN TABLE t (a text) SERVER files OPTIONS (copybook 'a', copybook_text 'b')$$);
CALL fails($$CREATE FOREIGN TABLE t (a text) SERVER files
             OPTIONS (copybook 'a', filename 'b', program 'c')$$);

-- A table that lists its columns opens no file, so these need not exist.
CREATE FOREIGN TABLE t (a text) SERVER files OPTIONS (copybook 'absent.cpy', filename 'absent.dat');
CALL fails($$ALTER FOREIGN TABLE t OPTIONS (DROP copybook)$$);
CALL fails($$ALTER FOREIGN TABLE t OPTIONS (SET filename '')$$);

CREATE PROCEDURE refuses(target text, VARIADIC options text[]) LANGUAGE plpgsql AS $$
DECLARE
  option text;
BEGIN
  FOREACH option IN ARRAY options LOOP
    CALL fails(format('ALTER %s OPTIONS (%s)', target, option));
  END LOOP;
END $$;

CALL refuses('FOREIGN TABLE t', $$compression 'zip'$$, $$copybook_format 'fixed'$$,
  $$decimal_point ','$$, $$binary_size '4'$$, $$trunc 'opt'$$, $$odo 'min'$$,
  $$record_format 'u'$$, $$rdw 'true'$$, $$blocked 'maybe'$$, $$comp3_validation 'none'$$,
  $$byte_order 'native'$$, $$float_format 'ibm'$$, $$trim 'true'$$, $$on_error 'ignore'$$,
  $$occurs 'rows'$$, $$fillers 'hide'$$);
CALL refuses('FOREIGN TABLE t', $$encoding 'ebcdic'$$, $$encoding ''$$, $$copybook_encoding 'x'$$);
CALL refuses('FOREIGN TABLE t', $$record_length '0'$$, $$record_length '80 bytes'$$,
  $$length_adjustment '1.5'$$, $$header_bytes '-1'$$, $$trailer_bytes '99999999999999999999'$$,
  $$header_records 'one'$$, $$trailer_records ''$$);
CALL refuses('FOREIGN TABLE t', $$slice '0/2'$$, $$slice '3/2'$$, $$slice '1/0'$$, $$slice '2'$$);
CALL refuses('FOREIGN TABLE t', $$null_if 'zeros'$$, $$null_if 'none, spaces'$$,
  $$include 'groups, everything'$$, $$layout 'A,,B'$$, $$parent ' '$$, $$unnest ''$$,
  $$record_length_field ''$$);
CALL refuses('FOREIGN TABLE t', $$replacing '==A== ==B=='$$, $$rules 'A IF B = 1'$$,
  $$rules 'A WHEN B ='$$);
CALL refuses('FOREIGN TABLE t ALTER a', $$source 'rownum'$$, $$conversion 'base64'$$,
  $$picture 'Q(3)'$$, $$null_when 'A <'$$, $$field 'A(1'$$, $$field 'A(0)'$$, $$format ''$$,
  $$source 'record', field 'A'$$, $$source 'record', picture 'X'$$,
  $$source 'record', null_when 'A = 1'$$, $$conversion 'hex', format 'YYYY'$$);

-- Every option of a server, with values in any case.
CREATE SERVER everything FOREIGN DATA WRAPPER cobol_fdw OPTIONS (
  directory '/absent', compression 'GZIP', copybook_format 'Free', copybook_encoding 'IBM01140',
  decimal_point 'COMMA', binary_size '1-8', trunc 'BIN', odo 'Max', record_format 'VBS',
  rdw 'Little_Endian', blocked 'TRUE', encoding 'CP1047', comp3_validation 'Hardware',
  byte_order 'MIXED', float_format 'IEEE', trim 'Both', null_if 'Spaces,LOW_VALUES',
  on_error 'Skip', occurs 'Arrays', fillers 'DROP', include 'Groups, RECORD_NUMBER');
DROP SERVER everything;

-- The nearest setting wins. Byte 4A is a cent sign in code page 37, [ in 500 and Ä in 273.
CALL write_file('nearest.dat', hex('4A 4A'));
CALL run($$CREATE SERVER international FOREIGN DATA WRAPPER cobol_fdw
           OPTIONS (directory '<folder>', encoding 'cp500')$$);
CREATE FOREIGN TABLE nearest (a text, b text OPTIONS (encoding 'cp273')) SERVER international
  OPTIONS (copybook_text '01 R. 05 A PIC X. 05 B PIC X.', filename 'nearest.dat');
TABLE nearest;
ALTER FOREIGN TABLE nearest OPTIONS (encoding 'cp037');
TABLE nearest;

-- What depends on other objects is refused by the query.
CALL fails('TABLE t');
ALTER FOREIGN TABLE t OPTIONS (DROP copybook, ADD copybook_text '01 A PIC X.');
CALL fails('TABLE t');
ALTER FOREIGN TABLE t OPTIONS (DROP filename);
CALL fails('TABLE t');

-- Files are only read, unless the server is updatable.
CALL fails($$INSERT INTO nearest VALUES ('a', 'b')$$);
CALL fails($$DELETE FROM nearest$$);
CALL fails($$TRUNCATE nearest$$);

SELECT name, setting, context FROM pg_settings WHERE name LIKE 'cobol\_fdw.%' ORDER BY name;
