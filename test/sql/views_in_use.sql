-- Records that no view fits, and rules that look at other records.
CREATE SCHEMA test_views_in_use;
SET search_path = test_views_in_use, public;
\pset null NULL

-- Without rules, a value is bad where no view can read its storage, unless that is blank.
CALL make_table('t', '01 R. 05 P PIC S9(3) COMP-3. 05 Z REDEFINES P PIC 99.',
  hex('123C' || 'F1F2' || 'C15C' || '4040' || '0000'));
CALL fails('SELECT p FROM t');
SELECT record_number, field FROM cobol_check('t');
ALTER FOREIGN TABLE t OPTIONS (on_error 'null'), ADD errors jsonb;
SELECT p, z, jsonb_array_length(errors) AS bad FROM t;
ALTER FOREIGN TABLE t OPTIONS (SET on_error 'skip');
SELECT count(*) FROM t;

-- An option of a column can make its view valid.
CALL make_table('t', '01 R. 05 P PIC S9(3) COMP-3. 05 Z REDEFINES P PIC 99.', hex('123F'));
ALTER FOREIGN TABLE t ALTER p OPTIONS (comp3_validation 'lenient');
TABLE t;

-- Each element of a table is a storage of its own, and a view of text takes anything.
CALL make_table('t', '01 R. 05 E OCCURS 2. 10 P PIC S9 COMP-3. 10 Z REDEFINES P PIC 9.', hex('1CF2' || 'F35B'),
  $$occurs 'arrays'$$);
SELECT record_number, field FROM cobol_check('t');
CALL make_table('t', '01 R. 05 P PIC S9 COMP-3. 05 Z REDEFINES P PIC 9. 01 OTHER-REC PIC X.', hex('5B'));
TABLE t;

-- Where every view has a rule, a record must meet one, unless it ends before their storage.
\set shared '01 R. 05 K PIC X. 05 A PIC X. 05 B REDEFINES A PIC 9.'
CALL make_table('t', :'shared', rdw(ebcdic('Ax')) || rdw(ebcdic('?')) || rdw(ebcdic('?y')),
  $$record_format 'vb', rules 'A WHEN K = "A"; B WHEN K = "B"'$$);
CALL fails('SELECT count(*) FROM t');
ALTER FOREIGN TABLE t OPTIONS (on_error 'skip');
TABLE t;
ALTER FOREIGN TABLE t OPTIONS (DROP on_error, SET rules 'A WHEN K = "A"');
SELECT count(*) FROM t;

-- So must each element of a table, but nothing in a view that may not be in use.
CALL make_table('t', '01 R. 05 E OCCURS 2. 10 K PIC X. 10 A PIC X. 10 B REDEFINES A PIC 9.',
  ebcdic('AxB1' || 'Ax?1'), $$rules 'A WHEN K = "A"; B WHEN K = "B"'$$);
SELECT record_number, message FROM cobol_check('t');
CALL make_table('t', :'shared' || ' 01 S PIC XX.', ebcdic('?y'), $$rules 'A WHEN K = "A"; B WHEN K = "B"'$$);
TABLE t;

-- Signs are read as the hardware reads them, but NUMERIC is as strict as IBM's.
CREATE FUNCTION holds(clauses text, condition text, VARIADIC fields text[]) RETURNS text[]
LANGUAGE plpgsql AS $$
BEGIN
  CALL make_table('tested', '01 R. 05 N ' || clauses || '.', hex(array_to_string(fields, '')),
    format($sql$rules %L, include 'record', encoding 'cp037'$sql$, 'R WHEN ' || condition || '; SKIP WHEN OTHER'));
  RETURN ARRAY(SELECT upper(encode(record, 'hex')) FROM tested);
END $$;
SELECT holds('PIC S9 COMP-3', 'N = 1', '1A', '1B', '1C', '1D', '1E', '1F', '11');
SELECT holds('PIC 9 COMP-3', 'N < 0', '1B', '1C', '1D', '1F');
SELECT holds('PIC 9', 'N IS NEGATIVE', 'B1', 'C1', 'D1', 'F1');
SELECT holds('PIC S9 COMP-3', 'N IS NUMERIC', '1A', '1B', '1C', '1D', '1E', '1F', 'AC');
SELECT holds('PIC 99', 'N IS NUMERIC', 'F1F2', 'F1C2', '40F2', '4040');
SELECT holds('PIC S99', 'N IS NUMERIC', 'F1F2', 'F1C2', 'F1D2', 'F1E2', '40C2');
SELECT holds('PIC S99', 'N = "12"', 'F1F2', 'F1C2', 'F1D2', 'F1C3');
SELECT holds('PIC S9 LEADING SEPARATE', 'N = "1"', '4EF1', '60F1', '4EF2');
SELECT holds('PIC S99', 'N = X"F1C2" OR N = SPACES', 'F1F2', 'F1C2', '4040');

-- Text has no sign, though a level 88 range may begin at zero.
CALL fails($$SELECT holds('PIC X', 'N < 0', 'FF')$$);
CALL fails($$SELECT holds('PIC X', 'N >= 0', 'FF')$$);
CALL fails($$SELECT holds('PIC X', 'N NOT LESS OR EQUAL ZERO', 'FF')$$);
CALL fails($$SELECT holds('PIC X', 'N IS NOT POSITIVE', 'FF')$$);
CALL fails($$SELECT holds('PIC XX', 'N = -1', 'FFFF')$$);
SELECT holds('PIC X. 88 DIGIT VALUE 0 THRU 9', 'DIGIT AND N NOT = ZERO', 'F0', 'F5', 'C1');

-- FIRST and LAST count in each file, after its header and before its trailer.
CALL write_file('placed.cpy', utf8('01 HEAD PIC X(3). 01 BODY PIC 9. 01 TAIL PIC XX.'));
CALL write_file('placed1.dat', utf8(E'junk\nabc\n1\n2\nzz\n'));
CALL write_file('placed2.dat', utf8(E'junk\ndef\n3\nyy\n'));
\set placed 'copybook ''placed.cpy'', rules ''HEAD WHEN FIRST; TAIL WHEN LAST; BODY WHEN OTHER'''
CREATE FOREIGN TABLE placed () SERVER files
  OPTIONS (:placed, filename 'placed?.dat', record_format 'text', header_records '1');
TABLE placed;
CALL write_file('computed.dat', ebcdic('abc' || repeat('7', 5000) || '8' || 'zz'));
CREATE FOREIGN TABLE computed () SERVER files
  OPTIONS (:placed, filename 'computed.dat', record_format 'computed');
SELECT max(head), sum(body), max(tail) FROM computed;
SELECT head, body, tail FROM computed WHERE body IS NULL OR body = 8;
ALTER FOREIGN TABLE computed OPTIONS (layout 'BODY', parent 'HEAD'), DROP tail;
SELECT head, count(*) FROM computed GROUP BY head;
CALL fails($$ALTER FOREIGN TABLE computed ALTER body OPTIONS (null_when 'LAST'); TABLE computed$$);

-- The class of the batch tells two kinds of entry apart, which also differ in length.
CALL write_file('ach.cpy', utf8($$
       01  BATCH-HEAD.  05  KIND PIC X.    05  CLASS-CODE PIC X.  88  IS-WIDE VALUE 'W'.
       01  NARROW.      05  FILLER PIC X.  05  SMALL PIC 9.
       01  WIDE.        05  FILLER PIC X.  05  LARGE PIC 999.
$$));
CALL write_file('ach.dat', ebcdic('61' || '5W' || repeat('6200', 1500) || '5N' || '63' || '5W' || '6400'));
\set ach 'copybook ''ach.cpy'', copybook_format ''free'', filename ''ach.dat'', record_format ''computed'', fillers ''drop'', parent ''BATCH-HEAD'''
IMPORT FOREIGN SCHEMA ach FROM SERVER files INTO test_views_in_use OPTIONS (:ach,
  rules 'BATCH-HEAD WHEN KIND = "5"; WIDE WHEN IS-WIDE OF PARENT; NARROW WHEN OTHER');
TABLE batch_head;
TABLE narrow;
SELECT class_code, large, count(*) FROM wide GROUP BY 1, 2 ORDER BY 2;
CALL fails($$ALTER FOREIGN TABLE wide OPTIONS
  (SET rules 'BATCH-HEAD WHEN KIND = "5"; WIDE WHEN CLASS-CODE = "W"; NARROW WHEN OTHER'); TABLE wide$$);
CALL fails('ALTER FOREIGN TABLE wide OPTIONS (DROP parent); TABLE wide');

-- A parent's own rule may depend on the parent before it.
CALL make_table('t', '01 P. 05 N PIC 9. 01 C. 05 M PIC 9.', ebcdic('1' || '13' || '24' || '4'),
  $$rules 'P WHEN FIRST OR N > N OF PARENT; C WHEN OTHER', layout 'C', parent 'P'$$);
TABLE t;

-- A tree of parents. A client does not end the department before it, but a firm does.
\set firms '01 FIRM. 05 K PIC X. 05 F PIC X. 01 DEPT. 05 FILLER PIC X. 05 D PIC X. 01 STAFF. 05 FILLER PIC X. 05 S PIC X. 01 CLIENT. 05 FILLER PIC X. 05 C PIC X. 01 NOTE PIC XX.'
CALL write_file('firms.dat', ebcdic('Fa' || 'Db' || 'Sc' || 'Cd' || 'Se' || 'Ff' || 'Sg' || 'N.'));
\set tree 'copybook_text ' :'firms' ', filename ''firms.dat'', fillers ''drop'', include ''parent_record_number'', parent ''FIRM(DEPT(STAFF), CLIENT)'', rules ''FIRM WHEN K = "F"; DEPT WHEN K = "D"; STAFF WHEN K = "S"; CLIENT WHEN K = "C"; NOTE WHEN OTHER'''
IMPORT FOREIGN SCHEMA firms FROM SERVER files INTO test_views_in_use OPTIONS (:tree);
TABLE staff;
TABLE client;
TABLE note;
CREATE FOREIGN TABLE everything () SERVER files OPTIONS (:tree);
TABLE everything;
CALL fails($$ALTER FOREIGN TABLE everything OPTIONS (layout 'NOTE'); TABLE everything$$);
CALL fails($$ALTER FOREIGN TABLE everything OPTIONS (SET parent 'FIRM (DEPT')$$);
CALL fails($$ALTER FOREIGN TABLE everything OPTIONS (SET parent 'FIRM (DEPT) CLIENT')$$);

-- cobol_check lists each NULL in a NOT NULL column, and a bad value there only once.
CALL make_table('t', '01 R. 05 A PIC 9. 05 B PIC 9. 05 C PIC 9.', rdw(ebcdic(' ?1')) || rdw(ebcdic('1')),
  $$record_format 'vb'$$);
ALTER FOREIGN TABLE t ALTER a SET NOT NULL, ALTER b SET NOT NULL, ALTER c SET NOT NULL;
SELECT record_number, field, position, value, message FROM cobol_check('t');
