-- Columns that remember their fields, cobol_refresh and missing_fields.
CREATE SCHEMA test_changed_copybook;
SET search_path = test_changed_copybook, public;
\pset null NULL

CREATE PROCEDURE edit(entries text) LANGUAGE sql
  AS $$CALL write_file('account.cpy', utf8('01 ACCOUNT. ' || entries))$$;
CREATE PROCEDURE start_with(entries text, content text, options text DEFAULT NULL)
LANGUAGE plpgsql AS $$
BEGIN
  CALL edit(entries);
  CALL write_file('account.dat', ebcdic(content));
  SET LOCAL client_min_messages = warning;
  DROP FOREIGN TABLE IF EXISTS account CASCADE;
  EXECUTE format($f$CREATE FOREIGN TABLE account () SERVER files
                      OPTIONS (copybook 'account.cpy', filename 'account.dat'%s)$f$, ', ' || options);
END $$;

-- A field is inserted, and the FILLER shrinks to keep the record's length.
CALL start_with('05 ID PIC 99. 05 CREDIT PIC 9(3)V9. 05 FILLER PIC X(4).', '011234    025678    ');
SELECT attname, attfdwoptions[1], split_part(attfdwoptions[2], '; ', 1) AS place
  FROM pg_attribute WHERE attrelid = 'account'::regclass AND attnum > 0;
PREPARE total AS SELECT sum(credit) FROM account;
EXECUTE total;
CALL edit('05 ID PIC 99. 05 KIND PIC X. 05 CREDIT PIC 9(3)V9. 05 FILLER PIC X(3).');
CALL fails('EXECUTE total');
CALL fails('SELECT id FROM account WHERE credit > 0');
CALL fails('SELECT count(account) FROM account');
CALL fails($$SELECT cobol_check('account')$$);
CALL fails($$SELECT cobol_decode(NULL::account, '')$$);
SELECT sum(id), count(*) FROM account;

-- A refresh keeps names, options, comments, grants and views.
CALL write_file('account.dat', ebcdic('01A1234   02B5678   '));
ALTER FOREIGN TABLE account RENAME credit TO credit_limit;
ALTER FOREIGN TABLE account ALTER filler OPTIONS (trim 'none');
COMMENT ON COLUMN account.filler IS 'spare';
GRANT SELECT (credit_limit) ON account TO PUBLIC;
CREATE VIEW limits AS SELECT credit_limit FROM account;
SELECT * FROM cobol_refresh('account', apply => false);
CALL fails('TABLE limits');
SELECT count(*) FROM cobol_refresh('account');
SELECT * FROM cobol_refresh('account');
SELECT id, kind, credit_limit, '[' || filler || ']' FROM account;
TABLE limits;
SELECT attname, col_description(attrelid, attnum), attacl IS NOT NULL AS has_grant
  FROM pg_attribute WHERE attrelid = 'account'::regclass AND attnum > 0;

-- Another spelling of the same pictures is no change; another scale is.
CALL edit('05 ID PIC 9(2). 05 KIND PIC X(1). 05 CREDIT PIC 999V9 DISPLAY. 05 FILLER PIC XXX.');
TABLE limits;
CALL edit('05 ID PIC 9V9. 05 KIND PIC X. 05 CREDIT PIC 99V99. 05 FILLER PIC X(3).');
CALL fails('TABLE limits');

-- A column under a view keeps its type, and gets the new one once the view has gone.
SELECT * FROM cobol_refresh('account');
SELECT id FROM account;
CALL fails('TABLE limits');
DROP VIEW limits;
SELECT * FROM cobol_refresh('account');
SELECT id, credit_limit FROM account;

-- A type of the user's choice stays, and a dropped column does not come back.
ALTER FOREIGN TABLE account ALTER id TYPE text, DROP kind;
CALL edit('05 ID PIC 99. 05 KIND PIC X. 05 CREDIT PIC 99V99. 05 NOTE PIC X. 05 FILLER PIC XX.');
ALTER TABLE account DROP filler;
SELECT * FROM cobol_refresh('account');
SELECT * FROM columns('account');

-- A new FILLER takes the number of an old one, and a new namesake makes a name ambiguous.
CALL start_with('05 FILLER PIC XX. 05 A. 10 N PIC 9. 05 FILLER PIC X(3). 05 B PIC X.', 'ab1cde2');
CALL edit('05 FILLER PIC X. 05 FILLER PIC X. 05 A. 10 N PIC 9. 05 FILLER PIC X(3). 05 B. 10 N PIC 9.');
CALL fails('SELECT filler_1 FROM account');
CALL fails('SELECT n FROM account');
SELECT * FROM cobol_refresh('account');
TABLE account;

-- The elements of an array, and one more occurrence.
CALL start_with('05 T OCCURS 2. 10 A PIC X. 10 B PIC X.', 'aAbB', $$occurs 'arrays'$$);
CALL edit('05 T OCCURS 2. 10 A PIC X. 10 B PIC X. 10 C PIC X.');
CALL fails('SELECT a FROM account');
CALL start_with('05 T PIC X OCCURS 2. 05 FILLER PIC X.', 'abc');
CALL edit('05 T PIC X OCCURS 3.');
SELECT * FROM cobol_refresh('account');
SELECT t, t1, t2 FROM account;

-- A change of options needs no refresh, and a later edit is still noticed.
CALL start_with('05 A PIC 99 COMP. 05 B PIC X. 05 FILLER PIC X(3).', 'xyzuvw', $$record_length '6'$$);
SELECT b FROM account;
ALTER FOREIGN TABLE account OPTIONS (binary_size '1-8');
SELECT b FROM account;
ALTER TABLE account OPTIONS (DROP binary_size);
ALTER SERVER files OPTIONS (binary_size '1-2-4-8');
SELECT b FROM account;
CALL edit('05 A PIC 9(3) COMP. 05 B PIC X. 05 FILLER PIC X(3).');
CALL fails('SELECT b FROM account');
ALTER FOREIGN TABLE account OPTIONS (SET filename './account.dat');
CALL fails('SELECT b FROM account');
ALTER SERVER files OPTIONS (DROP binary_size);

-- Listed columns remember their fields from their first refresh, which adds none.
CALL start_with('05 A PIC X. 05 B PIC X. 05 C PIC XX.', 'abcd');
CREATE FOREIGN TABLE listed (b text, n bigint OPTIONS (source 'record_number')) SERVER files
  OPTIONS (copybook 'account.cpy', filename 'account.dat');
SELECT * FROM cobol_refresh('listed');
CALL edit('05 A PIC X. 05 D PIC X. 05 B PIC X. 05 C PIC X.');
CALL fails('TABLE listed');
SELECT * FROM cobol_refresh('listed');
TABLE listed;

-- A column that matches no field fails only the queries that read it, or is NULL.
CALL start_with('05 A PIC X. 05 B PIC 9.', 'a1b2', $$include 'errors'$$);
CALL edit('05 A PIC X. 05 FILLER PIC X.');
SELECT a FROM account;
CALL fails('SELECT b FROM account');
CALL fails('SELECT errors FROM account');
ALTER FOREIGN TABLE account OPTIONS (missing_fields 'null');
TABLE account;
SELECT count(*), count(b), sum(b) FROM account WHERE b IS NULL AND a > '';
SELECT * FROM cobol_decode(NULL::account, ebcdic('c3'));
ALTER FOREIGN TABLE account ALTER b SET NOT NULL;
CALL fails('SELECT b FROM account');

-- A column keeps to its group when a namesake takes its offset.
CALL start_with('05 G. 10 A PIC 9. 05 Z PIC XX.', '12x');
CALL edit('05 F. 10 A PIC 9. 05 G. 10 A PIC 9. 05 Z PIC X.');
SELECT * FROM cobol_refresh('account');
SELECT a FROM account;

-- So does a listed column, and one whose field is known by its number, though nothing else changes.
CALL start_with('05 G. 10 A PIC 9. 05 Z PIC XX.', '12x');
CREATE FOREIGN TABLE by_name (a integer) SERVER files
  OPTIONS (copybook 'account.cpy', filename 'account.dat');
SELECT * FROM cobol_refresh('by_name');
CALL edit('05 F. 10 A PIC 9. 05 G. 10 A PIC 9. 05 Z PIC X.');
CALL fails('TABLE by_name');
SELECT * FROM cobol_refresh('by_name');
SELECT a FROM by_name;
CALL start_with('05 A PIC 9. 05 G. 10 A PIC 9. 05 Z PIC X.', '123');
CALL edit('05 F. 10 A PIC 9. 05 A PIC 9. 05 G. 10 A PIC 9.');
CALL fails('SELECT a FROM account');
SELECT * FROM cobol_refresh('account');
SELECT a, a_1 FROM account;

-- A dropped column stays away when its field gains a namesake, is a FILLER, or is absent for a while.
CALL start_with('05 K PIC X. 05 G. 10 A PIC X. 05 FILLER PIC XX. 05 B PIC X. 05 FILLER PIC XX.', '');
ALTER FOREIGN TABLE account DROP a, DROP b, DROP filler, DROP filler_1;
CALL edit('05 K PIC X. 05 FILLER PIC X(3). 05 F. 10 A PIC X. 05 G. 10 A PIC X. 05 FILLER PIC XX. 05 FILLER PIC XX.');
SELECT * FROM cobol_refresh('account');
CALL edit('05 K PIC X. 05 FILLER PIC X(3). 05 F. 10 A PIC X. 05 G. 10 A PIC X. 05 FILLER PIC XX. 05 FILLER PIC XX. 05 B PIC X.');
SELECT * FROM cobol_refresh('account');
SELECT attname, attfdwoptions[1], split_part(attfdwoptions[2], '; ', 1) AS place
  FROM pg_attribute WHERE attrelid = 'account'::regclass AND attnum > 0 AND NOT attisdropped;
-- The table forgets an omission once the field has a column again.
ALTER FOREIGN TABLE account ADD b text;
SELECT * FROM cobol_refresh('account');
SELECT regexp_split_to_table(option_value, '; ') AS omitted
  FROM pg_foreign_table, pg_options_to_table(ftoptions)
 WHERE ftrelid = 'account'::regclass AND option_name = 'omitted_fields';

-- It also stays away when it is dropped through a parent.
CALL start_with('05 A PIC 9. 05 B PIC X.', '1x');
CREATE TABLE parted (a smallint, b text) PARTITION BY LIST (a);
ALTER TABLE parted ATTACH PARTITION account FOR VALUES IN (1);
ALTER TABLE parted DROP b;
SELECT * FROM cobol_refresh('account');

-- What PostgreSQL refuses does not stop the rest: here a constraint, a view of a child, and a
-- child's column of another type. A constraint that suits the new type is no obstacle.
CALL start_with('05 A PIC 9. 05 B PIC 9. 05 C PIC 9.', '');
ALTER FOREIGN TABLE account ADD CHECK (a > 0), ADD CHECK (c > 0);
CREATE FOREIGN TABLE child (d date) INHERITS (account) SERVER files OPTIONS (copybook 'account.cpy');
CREATE VIEW of_child AS SELECT b FROM child;
CALL edit('05 A PIC X. 05 B PIC X. 05 C PIC 9(5). 05 D PIC X. 05 E PIC X.');
SELECT * FROM cobol_refresh('account', apply => false);
SELECT * FROM cobol_refresh('account');
SELECT * FROM columns('account');

-- A field also moves when a table before it starts to vary.
CALL start_with('05 N PIC 9. 05 O PIC X OCCURS 3. 05 Z PIC 9.', '01234');
CALL edit('05 N PIC 9. 05 O PIC X OCCURS 0 TO 3 DEPENDING ON N. 05 Z PIC 9.');
CALL fails('SELECT z FROM account');

-- Each partition has its own version of the copybook, and gets its columns from its parent.
CALL start_with('05 DAY PIC 9. 05 A PIC 9. 05 B PIC X.', '21x');
CALL write_file('old.dat', ebcdic('15'));
CREATE TABLE feed (day smallint, a smallint, b text) PARTITION BY LIST (day);
CREATE FOREIGN TABLE old PARTITION OF feed FOR VALUES IN (1) SERVER files
  OPTIONS (copybook_text '05 DAY PIC 9. 05 A PIC 9.', filename 'old.dat', missing_fields 'null');
ALTER TABLE feed ATTACH PARTITION account FOR VALUES IN (2);
TABLE feed;
CALL edit('05 DAY PIC 9. 05 A PIC V9. 05 B PIC X. 05 C PIC X.');
SELECT * FROM cobol_refresh('account');

-- Only the owner may refresh, and the option is checked.
CREATE ROLE regress_cobol_reader;
GRANT USAGE ON SCHEMA test_changed_copybook TO regress_cobol_reader;
GRANT ALL ON account TO regress_cobol_reader;
SET ROLE regress_cobol_reader;
CALL fails($$SELECT cobol_refresh('account', false)$$);
CALL fails('ALTER FOREIGN TABLE account DROP b');
RESET ROLE;
CALL fails($$SELECT cobol_refresh('feed')$$);
CALL fails($$ALTER FOREIGN TABLE account ALTER a OPTIONS (SET place 'here')$$);
DROP OWNED BY regress_cobol_reader;
DROP ROLE regress_cobol_reader;
