-- How listed columns find their fields, and the options of a column.
CREATE SCHEMA test_listed_columns;
SET search_path = test_listed_columns, public;
\pset null NULL

CALL write_file('account.cpy', utf8($$
       01  ACCOUNT.
           05  ACCT-NO         PIC 9(5).
           05  OPENED.
               10  YY          PIC 99.
           05  CLOSED.
               10  YY          PIC 99.
           05  MARK            PIC X OCCURS 3.
               88  PASSED      VALUE 'A' THRU 'C'.
           05  BRANCH          PIC XX.
           05  BALANCE         PIC S9(3)V99 COMP-3.
           05  BALANCE-NULL    PIC S9(4) COMP.
$$));
CALL write_file('account.dat', ebcdic('000429804ABF') || hex('0815 12345D 0000') ||
                               ebcdic('123450100FCA') || hex('4711 404040 FFFF'));

CREATE PROCEDURE list_columns(columns text) LANGUAGE plpgsql SET client_min_messages = warning AS $$
BEGIN
  DROP FOREIGN TABLE IF EXISTS account;
  EXECUTE format($sql$CREATE FOREIGN TABLE account (%s) SERVER files
                      OPTIONS (copybook 'account.cpy', filename 'account.dat')$sql$, columns);
END $$;

-- Any subset in any order, by generated name.
CALL list_columns('mark2 text, yy_1 int, acct_no int, yy int, opened bytea, passed1 boolean');
TABLE account;

-- By the option field: qualified either way, with subscripts, or as an array.
CALL list_columns($$a int OPTIONS (field 'CLOSED.YY'), b int OPTIONS (field 'yy of opened'),
  c int OPTIONS (field 'YY IN CLOSED IN ACCOUNT'), d text OPTIONS (field 'MARK(2)'),
  e text[] OPTIONS (field 'MARK'), f boolean OPTIONS (field 'PASSED(3)'),
  g boolean[] OPTIONS (field 'PASSED'), mark text[]$$);
TABLE account;

-- Other ways to read the same bytes.
CALL list_columns($$acct_no text OPTIONS (picture 'X(5)'), branch int OPTIONS (picture '9(4) COMP-6'),
  balance text OPTIONS (conversion 'hex'), opened text OPTIONS (conversion 'hex')$$);
TABLE account;

-- null_when is tested before the blank balance is decoded.
CALL list_columns($$balance numeric OPTIONS (null_when 'BALANCE-NULL < 0'),
  acct_no int OPTIONS (null_when 'NOT PASSED(3) AND YY OF OPENED > 50')$$);
TABLE account;
ALTER FOREIGN TABLE account ALTER balance SET NOT NULL;
CALL fails('SELECT balance FROM account');
SELECT acct_no FROM account;

-- A column that binds to nothing stops the query, and says what would.
CREATE PROCEDURE refuses(VARIADIC definitions text[]) LANGUAGE plpgsql AS $$
DECLARE
  definition text;
BEGIN
  FOREACH definition IN ARRAY definitions LOOP
    CALL list_columns(definition);
    CALL fails('TABLE account');
  END LOOP;
END $$;
CALL refuses('acct_num int', '"BALANCE" numeric', 'mark3 text', 'nothing_like_it text');
CALL refuses($$a int OPTIONS (field 'BALANSE')$$, $$a int OPTIONS (field 'YY')$$,
  $$a int OPTIONS (field 'YY OF MARK')$$, $$a text OPTIONS (field 'MARK(4)')$$,
  $$a text OPTIONS (field 'MARK(1, 1)')$$,
  $$a text OPTIONS (field 'BRANCH(1)')$$, $$a text OPTIONS (field 'MARK')$$);
CALL refuses($$branch text OPTIONS (picture 'X(3)')$$, $$branch text OPTIONS (picture 'X')$$,
  $$balance numeric OPTIONS (null_when 'ABSENT = 1')$$, $$branch int OPTIONS (conversion 'hex')$$,
  $$acct_no timestamptz OPTIONS (format 'YYDDD')$$);

-- The copybook is read as it stands when the query runs.
CALL list_columns('acct_no int');
CALL write_file('account.cpy', utf8('01 R. 05 FILLER PIC XXX. 05 ACCT-NO PIC 99. 05 FILLER PIC X(14).'));
TABLE account;

-- Each source. Record numbers count the header and offsets pass over descriptors.
CALL make_table('sources', '01 R. 05 A PIC X(3).',
  rdw(ebcdic('HDR')) || rdw(ebcdic('AB')) || rdw(ebcdic('CDE')),
  $$record_format 'vb', header_records '1', include 'record_number, record_offset, record_length,
    record, record_sha1, filename, layout, parent_record_number, slice, errors'$$);
SELECT * FROM columns('sources');
SELECT a, record_number, record_offset, record_length, record, without_folder(filename) AS filename,
       layout, parent_record_number, slice, errors
FROM sources;
SELECT record_sha1 FROM sources;

-- A source binds by its name or by the option, and takes other types too.
CREATE FOREIGN TABLE listed (record_number int, size text OPTIONS (source 'record_length'))
  SERVER files OPTIONS (copybook_text '01 A PIC X(3).', filename 'sources.dat', record_format 'vb');
TABLE listed;
ALTER FOREIGN TABLE listed ALTER record_number TYPE bytea, ALTER size OPTIONS (conversion 'hex');
TABLE listed;

-- A field keeps a name that a source would have.
CALL make_table('clash', '01 R. 05 FILENAME PIC X.', ebcdic('F'), $$include 'filename'$$);
SELECT * FROM columns('clash');
