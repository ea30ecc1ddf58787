-- cobol_profile: what the values of each column show.
CREATE SCHEMA test_profile;
SET search_path = test_profile, public;
SET client_min_messages = warning;
SET datestyle = iso;
\pset null NULL
\pset format unaligned

CREATE PROCEDURE follow_suggestions(name regclass) LANGUAGE plpgsql AS $$
DECLARE
  statement text;
BEGIN
  FOR statement IN SELECT suggestion FROM cobol_profile(name) WHERE suggestion IS NOT NULL LOOP
    EXECUTE statement;
  END LOOP;
END $$;

-- What is suggested for a field with these values, and what they read as afterwards.
CREATE FUNCTION try(entry text, VARIADIC records bytea[], OUT suggestion text, OUT after text)
LANGUAGE plpgsql AS $$
DECLARE
  content bytea := (SELECT string_agg(r, NULL) FROM unnest(records) r);
BEGIN
  CALL make_table('t', '01 ' || entry || '.', content, $o$encoding 'cp037', on_error 'null'$o$);
  SELECT regexp_replace(p.suggestion, 'ALTER FOREIGN TABLE test_profile.t |ALTER \w+ ', '', 'g')
    INTO suggestion FROM cobol_profile('t') p;
  CALL follow_suggestions('t');
  EXECUTE $q$SELECT string_agg(coalesce(v::text, 'NULL'), ', ') FROM t t (v)$q$ INTO after;
END $$;
CREATE FUNCTION texts(entry text, VARIADIC records text[], OUT suggestion text, OUT after text)
LANGUAGE sql AS $$
  SELECT try(entry, VARIADIC ARRAY(SELECT ebcdic(r) FROM unnest(records) r))
$$;

-- Counts and ranges, whatever on_error says. A bad value is not also a NULL.
CALL make_table('sales', '01 R. 05 NAME PIC X(4). 05 QTY PIC S99. 05 PRICE PIC S9(19)V99 COMP-3. 05 RATE COMP-1.',
                ebcdic('bob 0J') || packed(150, 21) || hex('41180000')
                || hex('00000000') || ebcdic('  ') || hex(repeat('C1', 11)) || hex('C1200000')
                || ebcdic('Zoe 1x') || packed(-1e20, 21) || hex('00000000')
                || ebcdic('al  07') || packed(3, 21) || hex('00000000'),
                $$include 'record_number, errors', on_error 'skip', reject_limit '0'$$);
ALTER FOREIGN TABLE sales OPTIONS (missing_fields 'null'), ADD gone text,
  ADD raw bytea OPTIONS (field 'NAME'), ADD padded character(5) OPTIONS (field 'NAME');
SELECT column_name, nulls, bad_values, left(min, 30) AS min, left(max, 30) AS max, suggestion
  FROM cobol_profile('sales');

-- Many batches give what the aggregates give, and their last value can rule a format out.
CALL write_records('many.dat', $$SELECT zoned(n * 7919 % 5003, 4) || ebcdic(left(md5(n::text), 6))
                                        || zoned(CASE n WHEN 3000 THEN 20230229 ELSE 20240229 END, 8)
                                   FROM generate_series(1, 3000) n$$);
CREATE FOREIGN TABLE many () SERVER files
  OPTIONS (copybook_text '01 R. 05 N PIC 9(4). 05 T PIC X(6). 05 D PIC 9(8).', filename 'many.dat');
SELECT * FROM cobol_profile('many');
SELECT min(n), max(n), min(t), max(t) FROM many;

-- Dates and times in digits.
SELECT * FROM texts('F PIC 9(8)', '20240229', '00000000', '99991231', '        ');
SELECT * FROM texts('F PIC X(8)', '        ', '31012024', '01022024');
SELECT * FROM try('F PIC S9(9) COMP-3', packed(1312024, 9), packed(12012024, 9), hex('4040404040'));
SELECT * FROM try('F PIC S9(7) COMP-3', packed(1240229, 7), packed(991231, 7));
SELECT * FROM texts('F PIC 9(7)', '2024060', '1999365');
SELECT * FROM texts('F PIC 9(6)', '991231', '850704');
SELECT * FROM texts('F PIC 9(6)', '093000', '235959', '000000');
SELECT * FROM texts('START-TIME PIC 9(4)', '0930', '2359');
SELECT * FROM texts('F PIC 9(14)', '20240229235959');

-- With punctuation.
SELECT * FROM texts('F PIC X(10)', '2024-02-29', '0000-00-00');
SELECT * FROM texts('F PIC X(26)', '2024-02-29-13.14.15.123456', '2024-03-01 00:00:00.000000');
SELECT * FROM texts('F PIC X(10)', '01/02/2024', '13/02/2024');
SELECT * FROM texts('F PIC X(16)', '02/13/2024 09:30');
SELECT * FROM texts('F PIC X(8)', '01:30 PM', '11:59 AM');
SELECT * FROM texts('F PIC X(8)', '23.59.58');
SELECT * FROM texts('F PIC X(11)', '29-FEB-2024');

-- Where two readings fit, neither is picked, though a name tells a date from a time.
SELECT * FROM texts('F PIC X(10)', '01/02/2024', '12/11/2024');
SELECT * FROM texts('F PIC 9(8)', '01022024', '12112024');
SELECT * FROM texts('F PIC 9(6)', '231225', '170413');
SELECT * FROM texts('CALL-TIME PIC 9(6)', '231225', '170413');
SELECT * FROM texts('BIRTH-DATE PIC 9(6)', '550314', '991231');

-- Numbers that only happen to match, and one impossible date.
SELECT * FROM texts('F PIC 9(6)', '000001', '000002', '000101');
SELECT * FROM texts('ORDER-QTY PIC 9(6)', '120000', '015000');
SELECT * FROM texts('F PIC 9(8)', '20240229', '20230229');
SELECT * FROM texts('F PIC 9(8)', '00000000');
SELECT suggestion FROM try('F PIC X(8)', VARIADIC array_fill(hex('5151515151515151'), '{2000}') || ebcdic('20240229'));

-- Identifiers with leading zeros.
SELECT * FROM texts('ACCT-NO PIC 9(6)', '000012', '      ', '120000');
SELECT * FROM texts('F PIC 9(5)', '02134', '90210');
SELECT * FROM texts('ACCT-NO PIC 9(3)', '123', '456');
-- As text, a sign, leading spaces or a bad value would make another identifier.
SELECT * FROM texts('ACCT-NO PIC 9(3)', '001', '02C');
SELECT * FROM texts('ACCT-NO PIC 9(3)', '001', ' 23');
SELECT * FROM texts('ACCT-NO PIC 9(3)', '001', '02L');
SELECT * FROM texts('NO-OF-ITEMS PIC 9(3)', '001', '020');

-- Blank fillings.
SELECT * FROM try('F PIC S9(3) COMP-3', hex('4040'), hex('0000'), hex('012C'), hex('C1C1'));
SELECT * FROM try('F PIC 9(4) COMP', hex('4040'), hex('FFFF'), hex('0000'));
SELECT * FROM try('F PIC X(8)', hex(repeat('FF', 8)), ebcdic('20240229'));
SELECT * FROM texts('F PIC XX', '  ', '  ');
SELECT * FROM texts('F PIC XX', '  ', 'ab');

-- Arrays, quoted names, and options that the column has already.
CALL make_table('t', '01 R. 05 D PIC 9(8) COMP-3 OCCURS 2.', hex('020240229F 4040404040 FFFFFFFFFF 019991231F'),
                $$occurs 'arrays'$$);
ALTER FOREIGN TABLE t ALTER d OPTIONS (null_if 'high_values');
ALTER FOREIGN TABLE t RENAME d TO "Due day";
SELECT * FROM cobol_profile('t');
CALL follow_suggestions('t');
TABLE t;
SELECT * FROM cobol_profile('t');

-- Only rows count, and every field of a bad record is bad.
CALL make_table('t', '01 H. 05 KIND PIC X. 01 D. 05 FILLER PIC X. 05 N PIC 9 OCCURS 2.',
                rdw(ebcdic('H')) || rdw(ebcdic('D12')) || rdw(ebcdic('D345')) || rdw(ebcdic('D6')),
                $$record_format 'vb', rules 'H WHEN KIND = "H"; D WHEN OTHER', layout 'D', fillers 'drop'$$);
SELECT * FROM cobol_profile('t');

-- Unnested elements, a JSON column, and a day without files.
CALL make_table('t', '01 R. 05 K PIC X. 05 D PIC 9(8) OCCURS 2.', ebcdic('a2024022920240301b2024022920231231'),
                $$unnest 'D', include 'json'$$);
SELECT * FROM cobol_profile('t');
ALTER FOREIGN TABLE t OPTIONS (SET filename 'none*', allow_empty 'true');
SELECT * FROM cobol_profile('t') LIMIT 1;

-- A statement that PostgreSQL would refuse becomes a comment.
CALL make_table('t', '01 R. 05 A PIC 9(8). 05 B PIC 9(8).', ebcdic('2024022920240229'));
CREATE VIEW v AS SELECT a FROM t;
ALTER FOREIGN TABLE t ADD CHECK (b > 0);
SELECT suggestion FROM cobol_profile('t');
CALL follow_suggestions('t');

-- The caller needs SELECT on the whole table.
CREATE ROLE regress_cobol_profiler;
GRANT USAGE ON SCHEMA test_profile TO regress_cobol_profiler;
GRANT SELECT (a, b) ON t TO regress_cobol_profiler;
GRANT SELECT ON many TO regress_cobol_profiler;
RESET client_min_messages;
SET ROLE regress_cobol_profiler;
CALL fails($$SELECT cobol_profile('t')$$);
SELECT count(*) FROM cobol_profile('many');
RESET ROLE;

SET client_min_messages = warning;
DROP SCHEMA test_profile CASCADE;
DROP ROLE regress_cobol_profiler;
