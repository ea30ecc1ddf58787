-- Copybooks as they arrive, their errors, and the functions that show them.
CREATE SCHEMA test_copybooks;
SET search_path = test_copybooks, public;
\pset null NULL

CALL write_file('order.cpy', utf8($$
000100* An order, with its lines.                                       ORDER001
000200 01  ORDER-REC.                                                   ORDER002
000300     05  ORDER-NO        PIC 9(6).                                ORDER003
000400     05  ORDER-KEY       REDEFINES ORDER-NO PIC X(6).             ORDER004
000500     05  STATE           PIC X.                                   ORDER005
000600         88  SHIPPED     VALUE 'S'.                               ORDER006
000700     05  LINE-COUNT      PIC S9(4) COMP SYNC.                     ORDER007
000800     05  ORDER-LINE      OCCURS 1 TO 3 DEPENDING ON LINE-         ORDER008
000900-        COUNT.                                                   ORDER009
001000         10  PRICE       PIC S9(5)V99 PACKED-DECIMAL.             ORDER010
$$));
CREATE FOREIGN TABLE orders () SERVER files OPTIONS (copybook 'order.cpy');
\pset null ''
SELECT * FROM cobol_layout('orders');

-- cobol_layout shows the table's own columns, and works when one of them binds to nothing.
ALTER FOREIGN TABLE orders RENAME order_no TO id;
ALTER FOREIGN TABLE orders DROP state, ALTER id TYPE bigint, ADD misspelt text;
SELECT path, column_name, column_type FROM cobol_layout('orders') LIMIT 4;
CREATE TABLE heap (a text);
CALL fails($$SELECT cobol_layout('heap')$$);
CALL fails($$SELECT cobol_layout(0)$$);

SELECT * FROM cobol_copybook('01 R. 05 A PIC S9(5) COMP OCCURS 2. 05 B PIC +9,99.',
                             '{"binary_size": "1-8", "occurs": "arrays", "decimal_point": "comma"}');
CALL fails($$SELECT cobol_copybook('01 A PIC X.', '[]')$$);
CALL fails($$SELECT cobol_copybook('01 A PIC X.', '{"trunc": 1}')$$);
CALL fails($$SELECT cobol_copybook('01 A PIC X.', '{"filename": "a.dat"}')$$);
CALL fails($$SELECT cobol_copybook('')$$);

CREATE FUNCTION outline(copybook bytea, options text DEFAULT NULL) RETURNS text
LANGUAGE plpgsql AS $$
DECLARE
  result text;
BEGIN
  CALL write_file('outline.cpy', copybook);
  EXECUTE format('CREATE FOREIGN TABLE outlined () SERVER files OPTIONS (copybook %L%s)',
                 'outline.cpy', ', ' || options);
  SELECT string_agg(format('%s@%s+%s', column_name, position, length), ' ') INTO result
  FROM cobol_layout('outlined') WHERE column_name IS NOT NULL;
  DROP FOREIGN TABLE outlined;
  RETURN result;
END $$;

-- Each of these is a@0+2 b@2+3.
SELECT habit, outline(copybook, options) FROM (VALUES
  ('no 01, no final period', utf8('05 A PIC XX. 05 B PIC 999'), NULL),
  ('no PIC', utf8('01 R. 05 A X(2). 05 B 9(3).'), NULL),
  ('Windows', hex('EFBBBF') || utf8(E'01 R.\r\n05 A PIC XX.\r\n05 B PIC 999.\r\n') || hex('1A'), NULL),
  ('tabs', utf8(E'\t01 R.\n\t\t05 A\tPIC XX.\n\t\t05 B\tPIC 999.\n'), NULL),
  ('no-break spaces', utf8(U&'01\00A0R. 05 A\00A0PIC XX. 05 B PIC 999.'), NULL),
  ('comments', utf8('* caf') || hex('E9') || utf8(E'\n01 R. *> x\n05 A PIC XX. 05 B PIC 999.'), NULL),
  ('SQL', utf8('EXEC SQL DECLARE T TABLE (A CHAR(2)) END-EXEC. 01 R. 05 A PIC XX. 05 B PIC 999.'), NULL),
  ('cards', ebcdic(rpad('       01 R. 05 A PIC XX.', 72) || '00000100' ||
                   rpad('           05 B PIC 999.', 72) || '00000200'), $$copybook_encoding 'cp037'$$),
  ('standard', utf8(rpad('       01 R. 05 A PIC XX. 05 B PIC 999.', 72) || '05 C PIC X.'),
   $$copybook_format 'standard'$$),
  ('free', utf8(rpad('       01 R. 05 A PIC XX.', 72) || '05 B PIC 999.'), $$copybook_format 'free'$$),
  ('replacing', utf8('01 R. 05 :P:A PIC XX. 05 OLD PIC 999.'), $$replacing '==:P:== BY ==== OLD BY B'$$)
) cases (habit, copybook, options);

-- COPY finds its member beside the copybook.
CALL shell('mkdir library');
CALL write_file('library/main.cpy', utf8($$01 R. COPY ADDRESS REPLACING ==:T:== BY ==HOME==.
                                                COPY 'ADDRESS.cpy' REPLACING ==:T:== BY ==WORK==.$$));
CALL write_file('library/ADDRESS.cpy', utf8('05 :T:-CITY PIC X(9).'));
CREATE FOREIGN TABLE people () SERVER files OPTIONS (copybook 'library/main.cpy');
SELECT * FROM columns('people');
CALL write_file('library/ADDRESS.cpy', utf8('05 :T:-CITY PIC X(9) SHINY.'));
CALL fails($$SELECT cobol_layout('people')$$);
CALL shell('rm library/ADDRESS.cpy');
CALL fails($$SELECT cobol_layout('people')$$);

-- Errors give the line, the column and the text.
CREATE PROCEDURE refuses(VARIADIC entries text[]) LANGUAGE plpgsql AS $$
DECLARE
  entry text;
BEGIN
  FOREACH entry IN ARRAY entries LOOP
    CALL fails(format('SELECT cobol_copybook(%L)', E'01 R.\n' || entry));
  END LOOP;
END $$;
CALL refuses('05 A PIC 9(4) COMP-7.', '05 A PIC 9(4.', '05 A PIC X(0).', '05 A PIC 9(39).',
  '05 A PIC +999,99.', '05 A.', '05 A PIC X. 10 B PIC X.', '50 A PIC X.', '05 A PIC X COMP-3.',
  '05 A PIC X VALUE ''OPEN.', '05 A PIC X PIC XX.', '05 A REDEFINES B PIC X.',
  '05 A PIC X OCCURS 5 TO 2 DEPENDING ON N.', '05 N PIC X. 05 A PIC X OCCURS 1 TO 2 DEPENDING ON N.');

-- The wrong file altogether, and a member that is still in EBCDIC.
CALL fails($$SELECT outline(hex('00 01 12 3C FF FE'))$$);
CALL fails($$SELECT outline(ebcdic(rpad('       01 A PIC X.', 80)))$$);

-- While a cursor keeps a copybook in use, its text alone does not decide another query's layout.
CALL shell('mkdir left right');
CALL write_file('left/pair.cpy', utf8('01 PAIR. COPY HALF. 05 B PIC 9 COMP.'));
CALL shell('cp left/pair.cpy right');
CALL write_file('left/HALF.cpy', utf8('05 A PIC X(1).'));
CALL write_file('right/HALF.cpy', utf8('05 A PIC X(2).'));
CALL run($$CREATE SERVER on_left FOREIGN DATA WRAPPER cobol_fdw OPTIONS (directory '<folder>/left')$$);
CALL run($$CREATE SERVER on_right FOREIGN DATA WRAPPER cobol_fdw OPTIONS (directory '<folder>/right')$$);
CREATE FOREIGN TABLE held () SERVER on_left OPTIONS (copybook 'pair.cpy', filename 'none');
CREATE FOREIGN TABLE elsewhere () SERVER on_right OPTIONS (copybook 'pair.cpy');
CREATE FOREIGN TABLE resized () SERVER on_left OPTIONS (copybook 'pair.cpy', binary_size '1-8');
CREATE FOREIGN TABLE replaced () SERVER on_left
  OPTIONS (copybook 'pair.cpy', replacing '==9== BY ==9(9)==');
CREATE FUNCTION length_beside_cursor(other regclass, change text DEFAULT 'true') RETURNS integer
LANGUAGE plpgsql AS $$
DECLARE
  holder CURSOR FOR SELECT * FROM held;
  result integer;
BEGIN
  OPEN holder;
  CALL shell(change);
  SELECT length INTO result FROM cobol_layout(other) WHERE level = 1;
  CLOSE holder;
  RETURN result;
END $$;
SELECT length_beside_cursor('held') AS same, length_beside_cursor('elsewhere') AS elsewhere,
       length_beside_cursor('resized') AS resized, length_beside_cursor('replaced') AS replaced,
       length_beside_cursor('held', 'echo "05 A PIC X(7)." > left/HALF.cpy') AS changed;
DROP FOREIGN TABLE held, elsewhere, resized, replaced;
DROP SERVER on_left, on_right;
