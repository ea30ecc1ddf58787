-- Several layouts in one file: views, rules, layout and parent.
CREATE SCHEMA test_views;
SET search_path = test_views, public;
\pset null NULL

CALL write_file('feed.cpy', utf8($$
       01  FILE-HEAD.
           05  KIND            PIC X.
               88  IS-REFUND   VALUE 'R'.
           05  BANK            PIC X(3).
       01  BATCH-HEAD.
           05  FILLER          PIC X.
           05  BATCH-NO        PIC 9(3).
       01  PAYMENT.
           05  FILLER          PIC X.
           05  AMOUNT          PIC S9(3)V99 COMP-3.
$$));
CALL write_file('feed.dat', ebcdic('P') || hex('00100C') || ebcdic('FABC') || ebcdic('B001') ||
  ebcdic('P') || hex('00200C') || ebcdic('R') || hex('00050D') ||
  ebcdic('FXYZ') || ebcdic('P') || hex('00300C') || ebcdic('T004'));

-- Without rules each view is read in every record, and what is invalid for it is NULL.
CREATE FOREIGN TABLE feed () SERVER files
  OPTIONS (copybook 'feed.cpy', filename 'feed.dat', fillers 'drop');
SELECT kind, batch_no, amount FROM feed;

-- With rules a view is NULL where it is not in use.
\set rules 'FILE-HEAD WHEN KIND = "F"; BATCH-HEAD WHEN KIND = "B"; PAYMENT WHEN KIND = "P" OR IS-REFUND'
ALTER FOREIGN TABLE feed OPTIONS (rules :'rules'), ADD layout text;
TABLE feed LIMIT 7;
CALL fails('TABLE feed');

-- With a layout, a record of an unknown type never vanishes unseen.
CREATE FOREIGN TABLE payments () SERVER files OPTIONS (copybook 'feed.cpy', filename 'feed.dat',
  fillers 'drop', rules :'rules', layout 'PAYMENT', parent 'FILE-HEAD, BATCH-HEAD',
  include 'record_number, parent_record_number');
CALL fails('TABLE payments');
CALL fails('SELECT count(*) FROM payments');
SELECT record_number, field, value, message FROM cobol_check('payments');
ALTER FOREIGN TABLE payments OPTIONS (on_error 'null');
SELECT count(*) FROM payments;

-- The first payment has no parents, and the second file header clears the batch.
\set rules_and_skip :rules '; SKIP WHEN OTHER'
ALTER FOREIGN TABLE payments OPTIONS (DROP on_error, SET rules :'rules_and_skip');
TABLE payments;
SELECT bank, sum(amount) FROM payments WHERE record_number > 0 GROUP BY bank ORDER BY bank;

CREATE FOREIGN TABLE others () SERVER files OPTIONS (copybook 'feed.cpy', filename 'feed.dat',
  rules 'PAYMENT WHEN KIND = "P" OR "R"; FILE-HEAD WHEN OTHER', layout 'FILE-HEAD');
TABLE others;

-- A view that is in use, or chosen, is checked like any field.
ALTER FOREIGN TABLE feed OPTIONS (SET rules 'PAYMENT WHEN KIND NOT = "F"');
CALL fails('SELECT amount FROM feed');
CREATE FOREIGN TABLE batches () SERVER files
  OPTIONS (copybook 'feed.cpy', filename 'feed.dat', layout 'BATCH-HEAD');
CALL fails('TABLE batches');

-- So is an item that only plain text redefines.
CALL make_table('t', '01 R. 05 N PIC 99. 05 N-X REDEFINES N PIC XX.', ebcdic('12AB'));
SELECT n_x FROM t;
CALL fails('SELECT n FROM t');

-- Conditions. Text compares in the file's encoding, where letters come before digits.
CREATE FUNCTION chosen(condition text) RETURNS bigint[] LANGUAGE plpgsql AS $$
BEGIN
  CALL make_table('tested', $cobol$01 R. 05 T PIC XX. 88 EARLY VALUE 'A' THRU 'B'. 05 N PIC S9V9.
                                   05 V PIC X. 05 W REDEFINES V PIC X.$cobol$,
    ebcdic('A 10.' || 'B 2N.' || '1 ??.' || '  00.'),
    format($sql$rules %L, layout 'V', include 'record_number'$sql$,
           'V WHEN ' || condition || '; SKIP WHEN OTHER'));
  RETURN ARRAY(SELECT record_number FROM tested);
END $$;
SELECT condition, chosen(condition) FROM unnest(ARRAY[
  'T = "A"', 'T = "a"', 'T > "Z"', 'T <= "A"', 'T = SPACES', 'T = X"C240"', 'EARLY', 'NOT EARLY',
  'N = 1', 'N < -2.4', 'N >= ZERO', 'N NOT = 1', 'T = "A" OR T = "B" AND N < 0',
  '(T = "A" OR T = "B") AND N < 0']) condition;

-- Two storages, each with its own rules; the first true rule wins.
CALL make_table('t', $$01 R. 05 K PIC 9. 05 A PIC X. 05 B REDEFINES A PIC 9.
                                         05 C PIC X. 05 D REDEFINES C PIC 9.$$,
  ebcdic('1XY' || '27Y' || '378'),
  $$rules 'A WHEN K = 1; B WHEN K >= 1; C WHEN K < 3; D WHEN OTHER', include 'layout'$$);
TABLE t;
ALTER FOREIGN TABLE t OPTIONS (layout 'B, C'), DROP a, DROP d;
TABLE t;

-- Options that do not suit the copybook.
CREATE PROCEDURE refuses(VARIADIC options text[]) LANGUAGE plpgsql AS $$
DECLARE
  option text;
BEGIN
  FOREACH option IN ARRAY options LOOP
    CALL fails(format($sql$CREATE FOREIGN TABLE refused (record bytea) SERVER files
                           OPTIONS (copybook 'feed.cpy', filename 'feed.dat', %s);
                           TABLE refused$sql$, option));
  END LOOP;
END $$;
CALL refuses($$rules 'PAYMENTS WHEN KIND = "P"'$$, $$rules 'PAYMENT WHEN KIND = P'$$,
  $$rules 'PAYMENT WHEN KIND'$$, $$rules 'PAYMENT WHEN AMOUNT = "P"'$$,
  $$rules 'BANK WHEN KIND = "P"'$$, $$rules 'PAYMENT WHEN KIND = "Ω"'$$,
  $$layout 'PAYMNT'$$, $$layout 'PAYMENT, BATCH-HEAD'$$, $$layout 'PAYMENT', parent 'FILE-HEAD'$$);

-- A statement that reads the copybook for its columns refuses them at once.
CALL fails($$CREATE FOREIGN TABLE refused () SERVER files
             OPTIONS (copybook 'feed.cpy', rules 'PAYMENT WHEN KINT = "P"', layout 'PAYMENT')$$);
CALL fails($$IMPORT FOREIGN SCHEMA feed FROM SERVER files INTO test_views
             OPTIONS (copybook 'feed.cpy', rules 'PAYMENT WHEN KIND = P')$$);
