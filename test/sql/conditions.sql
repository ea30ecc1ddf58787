-- Conditions that the scan tests row by row, and values that only the server can parse.
CREATE SCHEMA test_conditions;
SET search_path = test_conditions, public;
\pset null NULL

-- Two conditions on one column whose values are passed by reference. Every row passes.
CALL make_table('cards', '01 R. 05 A PIC X(12). 05 B PIC X(12). 05 C PIC X(12).', '');
CALL write_records('cards.dat', $$
  SELECT ebcdic('1' || lpad(n::text, 11, '0') || '2' || lpad(n::text, 11, '0') || '300000000000')
  FROM generate_series(1, 3500) n $$);
ALTER FOREIGN TABLE cards ALTER a TYPE macaddr, ALTER b TYPE macaddr, ALTER c TYPE macaddr;
SELECT count(*) FROM cards WHERE a < b AND a < c;
SELECT count(*) FROM cards WHERE a > '10:00:00:00:00:00' AND a < '10:00:00:00:99:99';

-- A condition can name the table.
SELECT count(*) FROM cards WHERE tableoid = 'cards'::regclass;
SELECT count(*) FROM cards WHERE tableoid <> 'cards'::regclass;

-- tsvector refuses "se:cret" with a syntax error, which is a conversion error like any other.
CALL make_table('notes', '01 R. 05 KIND PIC X. 05 WORDS PIC X(7).',
                utf8('Aplain  Bse:cret'), $$encoding 'ascii'$$);
ALTER FOREIGN TABLE notes ALTER words TYPE tsvector;
SET cobol_fdw.pushdown = off;
SELECT * FROM notes WHERE kind = 'A';
RESET cobol_fdw.pushdown;
CALL fails('TABLE notes');
ALTER FOREIGN TABLE notes OPTIONS (ADD on_error 'null');
TABLE notes;

-- This pattern is an error for "se:cret" alone, which the condition before it rejects.
ALTER FOREIGN TABLE notes ALTER words TYPE text;
SELECT count(*) FROM notes WHERE words < 's' AND words LIKE 'se\';

-- Options that a column cannot use are refused.
CALL make_table('days', '01 R. 05 DUE PIC 9(8).', zoned(20240131, 8));
ALTER FOREIGN TABLE days ALTER due OPTIONS (ADD format 'YYYYMMDD');
CALL fails('TABLE days');
ALTER FOREIGN TABLE days ALTER due TYPE jsonb;
CALL fails('TABLE days');
ALTER FOREIGN TABLE days ALTER due TYPE date, ADD record_number bigint OPTIONS (picture 'X');
CALL fails('TABLE days');

-- A subquery that may run again after a concurrent update leaves its aggregate to the executor.
CREATE TABLE totals (total bigint);
SELECT count(*) FILTER (WHERE line ~ 'Pushed Down Aggregates') AS pushed
FROM plan('UPDATE totals SET total = (SELECT count(*) FROM notes)') line;

-- The second header has five bytes, and its layout two.
CALL make_table('lines',
                '01 HEAD. 05 KIND PIC X. 05 FLAG PIC X. 01 LINE-REC. 05 FILLER PIC X. 05 N PIC 9.',
                rdw(ebcdic('HY')) || rdw(ebcdic('L1')) || rdw(ebcdic('HNXYZ')) || rdw(ebcdic('L2')),
                $$record_format 'vb', layout 'LINE-REC', parent 'HEAD', fillers 'drop',
                  rules 'HEAD WHEN KIND = ''H''; LINE-REC WHEN OTHER'$$);
CALL fails('TABLE lines');
SELECT record_number, message FROM cobol_check('lines');
ALTER FOREIGN TABLE lines OPTIONS (ADD on_error 'null');
TABLE lines;

-- null_when reads its column's own record, where the parent's fields are not.
ALTER FOREIGN TABLE lines ALTER n OPTIONS (ADD null_when 'FLAG = ''N''');
CALL fails('TABLE lines');

-- A grant on a level 88 column shows nothing of the field beneath it.
CALL make_table('sizes', '01 R. 05 N PIC 99. 88 SMALL VALUE 1 THRU 9.', hex('F1C1 F15C'),
                $$include 'conditions'$$);
CREATE ROLE regress_cobol_sorter;
GRANT USAGE ON SCHEMA test_conditions TO regress_cobol_sorter;
GRANT SELECT (small) ON sizes TO regress_cobol_sorter;
SET ROLE regress_cobol_sorter;
CALL fails('SELECT small FROM sizes');
RESET ROLE;
DROP OWNED BY regress_cobol_sorter;
DROP ROLE regress_cobol_sorter;
