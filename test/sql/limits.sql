-- Input at each limit is read, and input past it is refused.
CREATE SCHEMA test_limits;
SET search_path = test_limits, public;
\pset null NULL

-- A copybook of 8 MiB, as text, as a file, and after COPY.
CREATE FUNCTION padded(size integer) RETURNS text LANGUAGE sql
  RETURN rpad(E'01 A PIC X.\n', size, rpad('*>', 1000) || E'\n');
SELECT count(*) FROM cobol_copybook(padded(8 << 20));
CALL fails('SELECT cobol_copybook(padded((8 << 20) + 1))');
CALL write_file('large.cpy', utf8(padded((8 << 20) + 1)));
CALL fails($$CREATE FOREIGN TABLE t () SERVER files OPTIONS (copybook 'large.cpy')$$);
CALL write_file('large.cpy', utf8(padded(3 << 20)));
CALL fails($$CREATE FOREIGN TABLE t () SERVER files
             OPTIONS (copybook_text 'COPY large. COPY large. COPY large.')$$);

-- 200,000 entries.
CREATE FOREIGN TABLE entries (a text) SERVER files OPTIONS (copybook 'large.cpy');
CALL write_file('large.cpy', utf8('01 R. 05 A PIC X.' || repeat(E'\n05 PIC X.', 199998)));
SELECT a FROM cobol_decode(NULL::entries, ebcdic('A'));
CALL write_file('large.cpy', utf8('01 R. 05 A PIC X.' || repeat(E'\n05 PIC X.', 199999)));
CALL fails($$SELECT cobol_decode(NULL::entries, '')$$);

-- COPY 16 deep.
DO $$ BEGIN
  FOR depth IN 1 .. 16 LOOP
    CALL write_file(format('deep%s.cpy', depth), utf8(format('COPY deep%s.', depth + 1)));
  END LOOP;
  CALL write_file('deep17.cpy', utf8('01 A PIC X.'));
END $$;
CREATE FOREIGN TABLE deep () SERVER files OPTIONS (copybook_text 'COPY deep2.');
CALL fails($$CREATE FOREIGN TABLE t () SERVER files OPTIONS (copybook_text 'COPY deep1.')$$);
CALL write_file('loop.cpy', utf8('COPY loop.'));
CALL fails($$CREATE FOREIGN TABLE t () SERVER files OPTIONS (copybook 'loop.cpy')$$);

-- Conditions 64 deep.
CREATE FUNCTION null_when(depth integer) RETURNS text LANGUAGE sql
  RETURN format('ALTER FOREIGN TABLE deep ALTER a OPTIONS (null_when %L)',
                repeat('(', depth) || 'A = "X"' || repeat(')', depth));
CALL fails(null_when(65));
CALL run(null_when(64));
SELECT * FROM cobol_decode(NULL::deep, ebcdic('X'));

-- A record of 16 MiB.
CALL make_table('huge', '01 R. 05 A PIC X(16777215). 05 Z PIC X.',
                utf8(repeat(' ', 16777215) || 'Z'), $$encoding 'ascii'$$);
TABLE huge;
CALL fails($$ALTER FOREIGN TABLE huge OPTIONS (record_length '16777217')$$);
CALL fails($$SELECT cobol_copybook('01 R. 05 A PIC X(16777216). 05 Z PIC X.')$$);
CALL fails($$SELECT cobol_copybook('01 R. 05 A OCCURS 65536. 10 B PIC X OCCURS 65536.')$$);
CALL write_file('huge.dat', utf8(repeat('A', 16777217)));
ALTER FOREIGN TABLE huge OPTIONS (record_format 'text');
CALL fails('SELECT z FROM huge');
CALL write_file('huge.dat', hex('01000001') || utf8(repeat('A', 16777217)));
ALTER FOREIGN TABLE huge OPTIONS (SET record_format 'vb', rdw 'zowe');
CALL fails('SELECT z FROM huge');
CALL shell('rm huge.dat large.cpy');
