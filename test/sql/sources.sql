-- Where the bytes are: several files, compression, programs and slices.
CREATE SCHEMA test_sources;
SET search_path = test_sources, public;
\pset null NULL

CALL shell('mkdir -p daily/older empty');
CALL write_file('daily/b.dat', ebcdic('HHB1TT'));
CALL write_file('daily/a.dat', ebcdic('HHA1A2TT'));
CALL write_file('daily/c.bin', ebcdic('HHC1TT'));
CALL write_file('daily/d.dat', '');
CALL write_file('daily/_SUCCESS', ebcdic('?'));
CALL write_file('daily/.a.dat.crc', ebcdic('?'));

-- Files come in name order, each with its own header, trailer and numbers.
CREATE FOREIGN TABLE daily () SERVER files OPTIONS (copybook_text '01 A PIC XX.', filename 'daily',
  header_records '1', trailer_records '1', include 'filename, record_number, record_offset');
TABLE daily;
SELECT filename, count(*) FROM daily GROUP BY 1 ORDER BY 1;
ALTER FOREIGN TABLE daily OPTIONS (SET filename 'da?ly/[b-z].*');
SELECT a, filename FROM daily;

-- A condition on the file's name skips a broken file unopened.
CALL write_file('daily/e.dat', ebcdic('ODD'));
CALL fails('SELECT count(*) FROM daily');
SELECT a FROM daily WHERE filename LIKE '%.bin';
SET cobol_fdw.pushdown = off;
SELECT a FROM daily WHERE right(filename, 5) = 'b.dat';
RESET cobol_fdw.pushdown;

ALTER FOREIGN TABLE daily OPTIONS (SET filename 'daily/*.csv');
CALL fails('TABLE daily');
ALTER FOREIGN TABLE daily OPTIONS (SET filename 'empty');
CALL fails('TABLE daily');

-- The list of files is fixed when a scan starts, and one that changes under it is an error.
ALTER FOREIGN TABLE daily OPTIONS (SET filename 'daily/[ab]*');
BEGIN;
DECLARE growing CURSOR FOR SELECT a FROM daily;
DECLARE changing CURSOR FOR SELECT a FROM daily;
MOVE growing;
MOVE changing;
CALL write_file('daily/b2.dat', ebcdic('HHB2TT'));
FETCH ALL FROM growing;
CALL write_file('daily/b.dat', ebcdic('HHB3B4TT'));
FETCH ALL FROM changing;
ROLLBACK;

-- The records AB and CD, as each compressor writes them.
CREATE TABLE compressed (ending text, bytes bytea);
INSERT INTO compressed VALUES
  ('gz', hex('1f8b08000000000002033b78e8f011007596400104000000')),
  ('bz2', hex('425a6839314159265359f500237700000000043c002000219a68334d133c5dc914e14243d4008ddc')),
  ('zst', hex('28b52ffd0458210000c1c2c3c4ee7965df'));
CREATE FOREIGN TABLE pairs () SERVER files OPTIONS (copybook_text '01 A PIC XX.');
CREATE FUNCTION unpacked(ending text, content bytea) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
  CALL write_file('pairs.' || ending, content);
  RETURN (SELECT string_agg(a, ' ') FROM cobol_read(NULL::pairs, 'pairs.' || ending));
EXCEPTION WHEN data_exception THEN
  RETURN 'error ' || SQLSTATE;
END $$;
SELECT ending, unpacked(ending, bytes) AS whole, unpacked(ending, bytes || bytes) AS twice,
       unpacked(ending, substr(bytes, 1, length(bytes) - 1)) AS cut,
       unpacked(ending, set_byte(bytes, 12, get_byte(bytes, 12) # 1)) AS corrupt,
       unpacked(ending, bytes || ebcdic('MORE')) AS trailing, unpacked(ending, ebcdic('ABCD')) AS plain
FROM compressed;
CALL fails($$SELECT cobol_read(NULL::pairs, 'pairs.gz')$$);

-- The option overrides the ending.
ALTER FOREIGN TABLE pairs OPTIONS (filename 'pairs.gz', compression 'none');
TABLE pairs;
ALTER FOREIGN TABLE pairs OPTIONS (SET compression 'bzip2');
SELECT ending, unpacked('dat', bytes) FROM compressed;

-- Programs.
ALTER FOREIGN TABLE pairs OPTIONS (DROP filename, DROP compression, ADD program $$printf '\301\302\303\304'$$);
SELECT k, (SELECT a FROM pairs OFFSET k LIMIT 1) FROM generate_series(0, 2) k;
ALTER FOREIGN TABLE pairs OPTIONS (SET program $$printf '\301\302'; exit 3$$);
CALL fails('TABLE pairs');
ALTER FOREIGN TABLE pairs OPTIONS (SET program $$printf '\301'; echo 'connection lost' >&2; exit 1$$);
CALL fails('TABLE pairs');
ALTER FOREIGN TABLE pairs OPTIONS (SET program $$printf '\301\302\303'$$);
CALL fails('TABLE pairs');
ALTER FOREIGN TABLE pairs OPTIONS (SET program 'yes', encoding 'ascii', record_format 'text');
SELECT * FROM pairs LIMIT 2;
SELECT bytes AS gzipped FROM compressed WHERE ending = 'gz' \gset
CALL write_file('piped', :'gzipped');
ALTER FOREIGN TABLE pairs OPTIONS (SET program 'cat cobol_fdw_regress/piped', ADD compression 'gzip',
                                   DROP encoding, DROP record_format);
TABLE pairs;

-- Three slices together hold each of 20,000 rows once, under its own record number.
CREATE FUNCTION sliced(source text, record text, OUT rows bigint, OUT different bigint, OUT slices bigint)
LANGUAGE plpgsql AS $$
BEGIN
  CALL write_records('sliced.dat', format('SELECT %s FROM generate_series(0, 19999) n', record));
  CREATE TABLE shares (n integer, record_number bigint, slice integer);
  FOR share IN 1 .. 3 LOOP
    EXECUTE format($sql$CREATE FOREIGN TABLE share%1$s () INHERITS (shares) SERVER files
      OPTIONS (copybook_text '01 R. 05 N PIC 9(5).', slice '%1$s/3', %2$s)$sql$, share, source);
  END LOOP;
  SELECT count(*), count(DISTINCT n) FILTER (WHERE n = record_number), count(DISTINCT slice)
  INTO rows, different, slices FROM shares;
  DROP FOREIGN TABLE share1, share2, share3;
  DROP TABLE shares;
END $$;
SELECT source, result.* FROM (VALUES
  ($$filename 'sliced.dat'$$, 'zoned(n, 5)'),
  ($$filename 'sliced.dat', record_format 'vb'$$, 'rdw(zoned(n, 5))'),
  ($$filename 'sliced.dat', record_format 'computed'$$, 'zoned(n, 5)'),
  ($$filename 'sliced.dat', record_format 'text'$$, $$utf8(to_char(n, 'FM00000') || E'\n')$$),
  ($$program 'cat cobol_fdw_regress/sliced.dat'$$, 'zoned(n, 5)')
) cases (source, record), sliced(source, record) result;

-- The slice's number as a key: alone, with another, after a filter, and in types that it must fit.
CALL make_table('share', '01 R. 05 N PIC 9(5). 05 ODD PIC 9.', '', $$slice '2/4', include 'slice'$$);
CALL write_records('share.dat', 'SELECT zoned(n, 5) || zoned(n % 2, 1) FROM generate_series(1, 20000) n');
SELECT slice, count(*), min(n), sum(odd) FROM share GROUP BY 1;
SELECT odd, slice, count(*), max(n) FROM share GROUP BY 1, 2 ORDER BY 1;
SELECT slice, count(*) FROM share WHERE n < 5003 OR n > 9000 GROUP BY 1;
SELECT slice, count(*) FROM share WHERE n = 1 GROUP BY 1;
ALTER FOREIGN TABLE share ALTER slice TYPE text;
SELECT slice, count(*), sum(length(slice || n)) FROM share GROUP BY 1;
ALTER FOREIGN TABLE share ALTER slice TYPE numeric(1,1), OPTIONS (on_error 'null');
SELECT slice, count(*) FROM share GROUP BY 1;
