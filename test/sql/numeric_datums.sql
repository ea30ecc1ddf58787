-- The scan builds numeric values itself. They must be the very bytes that numeric_in gives.
CREATE SCHEMA test_numeric_datums;
SET search_path = test_numeric_datums, public;
\pset null NULL

-- For each length up to the given one: zeros at either end, all nines, and mixed digits.
CREATE FUNCTION samples(digits integer) RETURNS SETOF numeric LANGUAGE sql AS $$
  SELECT sign * magnitude::numeric
  FROM generate_series(1, digits) size, unnest('{1, -1}'::integer[]) sign,
    unnest(ARRAY['0', rpad('1', size, '0'), repeat('9', size), rpad('1', size - 1, '0') || '1',
                 left('31415926535897932384626433832795028841', size)]) magnitude
$$;

-- How many of the samples come out otherwise, as packed numbers with a scale, in a column of a type.
CREATE FUNCTION mismatches(digits integer, scale integer, picture text, type text) RETURNS bigint
LANGUAGE plpgsql AS $$
DECLARE
  result bigint;
BEGIN
  CALL write_records('datums.dat', format('SELECT packed(n, %1$s) FROM samples(%1$s) n', digits));
  EXECUTE format($sql$CREATE FOREIGN TABLE datums (a %s, record_number bigint) SERVER files
                      OPTIONS (copybook_text '01 A PIC S%s COMP-3.', filename 'datums.dat',
                               record_format 'fb', encoding 'cp037')$sql$, type, picture);
  EXECUTE format($sql$
    SELECT count(*) FROM datums
      FULL JOIN samples(%s) WITH ORDINALITY expected (n, place) ON place = record_number + 1
    WHERE NOT record_image_eq(ROW(a), ROW((n || 'e%s')::%s))$sql$, digits, -scale, type) INTO result;
  DROP FOREIGN TABLE datums;
  RETURN result;
END $$;

CREATE VIEW pictures AS
  SELECT digits, scale, rpad(repeat('9', digits - scale) || 'V', digits + 1, '9') AS picture
  FROM unnest('{1, 2, 3, 4, 5, 8, 9, 10, 16, 17, 18, 19, 20, 31, 37, 38}'::integer[]) digits,
    generate_series(0, digits) scale
  WHERE scale <= 5 OR scale >= digits - 1 OR scale IN (18, 19);

SELECT count(*) AS pictures,
       sum(mismatches(digits, scale, picture, format('numeric(%s,%s)', digits, scale))) AS own_type
FROM pictures;

-- Columns without a type modifier, and with more decimal places than the field. Past 63 places,
-- PostgreSQL uses a longer header.
SELECT type, sum(mismatches(digits, scale, picture, type))
FROM pictures, unnest('{numeric, "numeric(80,39)", "numeric(120,64)"}'::text[]) type
WHERE digits IN (3, 18, 38) GROUP BY type ORDER BY type;

-- P positions on either side.
SELECT sum(mismatches(5, -places, format('9(5)P(%s)', places), 'numeric')) AS after,
       sum(mismatches(5, 5 + places, format('VP(%s)9(5)', places), 'numeric')) AS before
FROM unnest('{1, 2, 3, 4, 13, 14, 33}'::integer[]) places;

-- The comparison does tell a wrong scale: all but the four zeros differ.
SELECT mismatches(2, 1, 'V99', 'numeric(4,2)');

-- Minus zero is zero.
CALL make_table('zeros', '01 A PIC S9V99 COMP-3.', hex('000C 000D'));
SELECT a, record_image_eq(ROW(a), ROW(0.00)) FROM zeros;

-- Numbers of every size in turn, which fill the kernels' blocks alike, and the same without kernels.
CREATE OR REPLACE FUNCTION samples(digits integer) RETURNS SETOF numeric LANGUAGE sql AS $$
  SELECT (1 - 2 * (i % 2)) * (left(translate(md5(i::text) || md5(size::text), 'abcdef', '009990'), size))::numeric
  FROM generate_series(greatest(digits - 3, 1), digits) size, generate_series(1, 600) i
  ORDER BY size, i
$$;
CREATE VIEW mixed AS
  SELECT count(*) AS pictures, sum(mismatches(digits, scale, picture, 'numeric'))
  FROM pictures WHERE digits IN (9, 16, 18, 31) AND scale < 4;
TABLE mixed;
SET cobol_fdw.simd = off;
TABLE mixed;
RESET cobol_fdw.simd;
