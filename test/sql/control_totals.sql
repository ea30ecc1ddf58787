-- Batches of details and refunds. Each batch ends in a B, and the file in a T.
CALL make_table('t', $$
  01 DTL. 05 K PIC X. 05 AMT PIC S9V99.
  01 RFD. 05 FILLER PIC X. 05 PART PIC S9V9 OCCURS 2.
  01 BAT. 05 FILLER PIC X. 05 B-COUNT PIC 9.
  01 TRL. 05 FILLER PIC X. 05 T-COUNT PIC 99. 05 T-TOTAL PIC S99V99. 05 T-NOTE PIC X.$$, '',
  $$record_format 'text', layout 'DTL', include 'record_number',
    rules 'DTL WHEN K = "D"; RFD WHEN K = "R"; BAT WHEN K = "B"; TRL WHEN K = "T"',
    control 'B-COUNT = COUNT(DTL, RFD); T-COUNT = COUNT(DTL, RFD, BAT, TRL);
             T-TOTAL = SUM(AMT, PART)'$$);
CREATE TABLE loaded (amt numeric);

CREATE FUNCTION findings(records text) RETURNS SETOF text LANGUAGE plpgsql AS $$
BEGIN
  CALL write_file('t.dat', utf8(replace(replace(records, ' ', E'\n'), '_', ' ')));
  RETURN QUERY SELECT concat_ws(' | ', record_number, field, position, value, message)
               FROM cobol_check('t');
END $$;

-- 1.50 - 0.1 - 0.2 + 2.25 = 3.45, and a blank amount adds nothing.
SELECT findings('D150 R0J0K B2 D225 D___ B2 T070345');
SELECT cobol_load('t', 'loaded');
-- A day without batches has none to count.
SELECT findings('T010000');

SELECT findings('D150 B2 D225 B1 T040376');
CALL fails($$SELECT cobol_load('t', 'loaded')$$);
SELECT count(*) AS plain_queries_go_on FROM t;

SELECT findings('D150 B1');
CALL fails($$SELECT cobol_load('t', 'loaded')$$);
SELECT findings('D150 B1 T030150 D000');
SELECT findings('');
CALL fails($$SELECT cobol_load('t', 'loaded')$$);
SELECT findings('D150 B_ T0?0150');
SELECT findings('D150 B1 T030150x-too-long');

-- A bad value breaks its sum, even if the trailer leaves it out, and is still counted.
SELECT findings('D150 D?00 B2 T040150');
CALL fails($$SELECT cobol_load('t', 'loaded')$$);
ALTER FOREIGN TABLE t OPTIONS (ADD on_error 'skip');
CALL fails($$SELECT cobol_load('t', 'loaded')$$);
SELECT findings('D150 D000-too-long B2 T040150');
ALTER FOREIGN TABLE t OPTIONS (SET control 'B-COUNT = COUNT(DTL);');
SELECT cobol_load('t', 'loaded');
TRUNCATE loaded;

-- A trailer does not stand in for one that covers other records.
ALTER FOREIGN TABLE t OPTIONS (SET control 'B-COUNT = COUNT(DTL); T-COUNT = COUNT(RFD)');
SELECT findings('D150 B1');

-- A total runs on across batches of records, but not across files.
ALTER FOREIGN TABLE t OPTIONS (SET control 'T-TOTAL = SUM(AMT)', DROP on_error);
SELECT findings(repeat('D001 ', 3000) || 'T003000');
CALL shell('mkdir totals && cp t.dat totals/a && : > totals/b && echo D001 > totals/c
            cp t.dat totals/d && : > totals/e');
SELECT filename, field, message FROM cobol_check('t', 'totals');
CALL fails($$SELECT cobol_load('t', 'loaded', 'totals')$$);
CALL fails($$SELECT cobol_load('t', 'loaded', 'totals/[ae]')$$);
SELECT cobol_load('t', 'loaded', 'totals/[ad]');

-- The slower ways of loading check too. A trigger's own query of the source does not.
CREATE FUNCTION count_source() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  RAISE INFO 'the source has % row', (SELECT count(*) FROM t);
  RETURN NEW;
END $$;
CREATE TRIGGER count_source BEFORE INSERT ON loaded FOR EACH ROW EXECUTE FUNCTION count_source();
CALL write_file('t.dat', utf8(E'D001\n'));
CALL fails($$SELECT cobol_load('t', 'loaded')$$);
DROP FUNCTION count_source CASCADE;
ALTER FOREIGN TABLE t OPTIONS (ADD slice '1/2');
CALL fails($$SELECT cobol_load('t', 'loaded', 'totals/c')$$);
CALL fails($$SELECT cobol_load('t', 'loaded')$$);
ALTER FOREIGN TABLE t OPTIONS (DROP slice);

-- A role that may not read the trailer is not shown the total.
CREATE ROLE regress_loader;
GRANT SELECT (amt) ON t TO regress_loader;
GRANT INSERT ON loaded TO regress_loader;
CALL write_file('t.dat', utf8(E'D001\nT001234\n'));
SET ROLE regress_loader;
CALL fails($$SELECT cobol_load('t', 'loaded')$$);
RESET ROLE;
DROP OWNED BY regress_loader;
DROP ROLE regress_loader;

CALL fails($$ALTER FOREIGN TABLE t OPTIONS (SET control 'T-COUNT = MAX(AMT)')$$);
CALL fails($$ALTER FOREIGN TABLE t OPTIONS (SET control 'T-COUNT = COUNT()')$$);
CALL fails($$ALTER FOREIGN TABLE t OPTIONS (SET control 'T-COUNT = COUNT(DTL) T-TOTAL')$$);
CALL fails($$ALTER FOREIGN TABLE t OPTIONS (SET control 'T-CONT = COUNT(DTL)'); TABLE t$$);
CALL fails($$ALTER FOREIGN TABLE t OPTIONS (SET control 'T-NOTE = COUNT(DTL)'); TABLE t$$);
CALL fails($$ALTER FOREIGN TABLE t OPTIONS (SET control 'T-TOTAL = SUM(DTL)'); TABLE t$$);
CALL fails($$ALTER FOREIGN TABLE t OPTIONS (SET control 'PART = SUM(AMT)'); TABLE t$$);
CALL fails($$ALTER FOREIGN TABLE t OPTIONS (SET control 'T-COUNT = COUNT(PART)'); TABLE t$$);
CALL fails($$ALTER FOREIGN TABLE t OPTIONS (SET rules 'TRL WHEN K = "T"'); TABLE t$$);
CALL fails($$ALTER FOREIGN TABLE t OPTIONS (DROP rules); TABLE t$$);

-- A field that every record holds is checked in each, here with its column's option.
CALL make_table('t', '01 R. 05 TOTAL PIC 99. 05 LINE-AMT PIC S9 COMP-3 OCCURS 2.',
  hex('F0F3 1C 2F  F0F4 2C 3C'), $$occurs 'arrays', control 'TOTAL = SUM(LINE-AMT)'$$);
ALTER FOREIGN TABLE t ALTER line_amt OPTIONS (ADD comp3_validation 'lenient');
SELECT record_number, field, message FROM cobol_check('t');

-- An amount that its column cannot hold is not loaded, so its sum does not hold.
CALL make_table('t', '01 R. 05 TOTAL PIC 99. 05 AMT PIC 99.', ebcdic('1212'),
                $$control 'TOTAL = SUM(AMT)', on_error 'skip'$$);
ALTER FOREIGN TABLE t ALTER amt TYPE numeric(1);
CALL fails($$SELECT cobol_load('t', 'loaded')$$);

DROP FUNCTION findings;
DROP TABLE loaded;
DROP FOREIGN TABLE t;
