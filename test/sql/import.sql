-- IMPORT FOREIGN SCHEMA makes a table for each type of record.
CREATE SCHEMA test_import;
SET search_path = test_import, public;
\pset null NULL

\set copybook '01 HEAD-REC. 05 KIND PIC X. 05 DAY-NO PIC 99. '
\set copybook :copybook '01 ORDER. 05 FILLER PIC X. 05 PART PIC X OCCURS 2. '
\set copybook :copybook '01 TAIL-REC. 05 FILLER PIC X. 05 TOTAL PIC 99.'
\set rules 'HEAD-REC WHEN KIND = "H"; ORDER WHEN KIND = "O"; SKIP WHEN OTHER'
CALL write_file('import.dat', ebcdic('H31' || 'OAB' || 'OCD' || 'T02'));

CREATE VIEW imported AS
  SELECT relname, ARRAY(SELECT name FROM columns(oid)) AS columns,
         ARRAY(SELECT option FROM unnest(ftoptions) option
               WHERE option ~ '^(layout|parent|unnest)=') AS options
  FROM pg_foreign_table JOIN pg_class ON oid = ftrelid
  WHERE relnamespace = current_schema::regnamespace ORDER BY relname;

-- One for each rule. A parent and an unnested table go where they apply.
BEGIN;
IMPORT FOREIGN SCHEMA anything FROM SERVER files INTO test_import OPTIONS (
  copybook_text :'copybook', filename 'import.dat', rules :'rules', parent 'HEAD-REC',
  unnest 'PART', fillers 'drop');
TABLE imported;
TABLE head_rec;
TABLE "order";
ROLLBACK;

-- Without rules, one for each 01.
BEGIN;
IMPORT FOREIGN SCHEMA anything FROM SERVER files INTO test_import OPTIONS (copybook_text :'copybook');
TABLE imported;
ROLLBACK;

BEGIN;
IMPORT FOREIGN SCHEMA anything LIMIT TO (tail_rec) FROM SERVER files INTO test_import
  OPTIONS (copybook_text :'copybook');
IMPORT FOREIGN SCHEMA anything EXCEPT (tail_rec, "order") FROM SERVER files INTO test_import
  OPTIONS (copybook_text :'copybook');
IMPORT FOREIGN SCHEMA without_01 FROM SERVER files INTO test_import
  OPTIONS (copybook_text '05 A PIC X. 05 B PIC X.');
TABLE imported;
ROLLBACK;

-- Quotes and backslashes in options stay what they are.
CALL write_file($$it's \ here.dat$$, ebcdic($$'$$));
IMPORT FOREIGN SCHEMA anything FROM SERVER files INTO test_import OPTIONS (
  copybook_text $$01 Q. 05 MARK PIC X VALUE "'".$$, filename $$it's \ here.dat$$);
TABLE q;

CALL fails($$IMPORT FOREIGN SCHEMA s FROM SERVER files INTO test_import$$);
CALL fails($$IMPORT FOREIGN SCHEMA s FROM SERVER files INTO test_import
             OPTIONS (copybook_text '01 A PIC X.', trunc 'opt')$$);
CALL fails($$IMPORT FOREIGN SCHEMA s FROM SERVER files INTO test_import
             OPTIONS (copybook_text '01 A PIC X. 01 B PIC X.', layout 'A')$$);
