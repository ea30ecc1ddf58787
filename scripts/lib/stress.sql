-- The files, scans and checks of scripts/stress. The psql variable "folder" is for the files.
CREATE EXTENSION cobol_fdw;
CREATE SERVER mainframe FOREIGN DATA WRAPPER cobol_fdw OPTIONS (directory :'folder');
CREATE SCHEMA stress;

CREATE TABLE sales AS
  SELECT id, 'D' || id % 7 AS dept, (id * 37 % 100000 / 100.0)::numeric(7, 2) AS amount
    FROM generate_series(1, 40000) AS id;

CREATE TEMPORARY TABLE records AS
  SELECT id, decode(regexp_replace(to_char(id, 'FM000000000'), '.', 'f\&', 'g') ||
                    'c4f' || id % 7 || to_char(amount * 100, 'FM0000000"c"'), 'hex') AS record
    FROM sales;

SELECT format('SELECT lo_export(%s, %L)', lo_from_bytea(0, content), :'folder' || '/' || name)
  FROM (SELECT string_agg(record, '' ORDER BY id) AS fb,
               string_agg('\x00130000'::bytea || record, '' ORDER BY id) AS vb
          FROM records) AS whole,
       LATERAL (VALUES ('sale.cpy', '01 SALE. 05 ID PIC 9(9). 05 DEPT PIC XX.
                                     05 AMOUNT PIC S9(5)V99 COMP-3.'::bytea),
                       ('fb', fb), ('vb', vb), ('cut', vb || '\x001300'),
                       ('damaged', fb || '\xf0f0f0f0f0f0f0f0f0c4f0eeeeeeee'))
         AS files (name, content) \gexec

SELECT format('COPY (SELECT WHERE false) TO PROGRAM %L', format(
  'cd %s && gzip -k fb && bzip2 -k vb && zstd -q fb && head -c 20000 fb.gz >cut.gz &&
   truncate -s 1500G endless', :'folder')) \gexec

SELECT format($$CREATE FOREIGN TABLE %I () SERVER mainframe OPTIONS (copybook 'sale.cpy', %s)$$,
              name, options)
  FROM (VALUES ('fb', $$filename 'fb'$$),
               ('vb', $$filename 'vb', record_format 'vb'$$),
               ('gzip', $$filename 'fb.gz'$$),
               ('bzip2', $$filename 'vb.bz2', record_format 'vb'$$),
               ('zstd', $$filename 'fb.zst'$$),
               ('piped', format($$program 'cat %s/fb'$$, :'folder')),
               ('skipping', $$filename 'damaged', on_error 'skip'$$),
               ('damaged', $$filename 'damaged'$$),
               ('cut', $$filename 'cut', record_format 'vb'$$),
               ('cut_gzip', $$filename 'cut.gz'$$),
               ('absent', $$filename 'absent'$$),
               ('failing', format($$program 'cat %s/fb; exit 1'$$, :'folder')),
               ('endless', $$filename 'endless'$$),
               ('stalled', $$program 'sleep 600'$$)) AS tables (name, options) \gexec

CREATE FUNCTION stress.answer(query text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
  answer text;
BEGIN
  EXECUTE format('SELECT md5(string_agg(q::text, '','' ORDER BY q::text)) FROM (%s) AS q', query)
    INTO answer;
  RETURN answer;
END $$;

-- What is expected of a scan is an answer or an SQLSTATE.
CREATE TABLE stress.scans (kind text, query text, expected text);

INSERT INTO stress.scans
  SELECT 'good', format(query, name), stress.answer(format(query, 'sales'))
    FROM unnest('{fb, vb, gzip, bzip2, zstd, piped, skipping}'::text[]) AS name,
         unnest(ARRAY['SELECT dept, count(*), avg(amount), max(id) FROM %I GROUP BY 1',
                      'SELECT * FROM %I WHERE amount BETWEEN 5 AND 9 AND dept <> ''D3''',
                      'SELECT * FROM %I WHERE id %% 1000 = 0',
                      'SELECT EXISTS (SELECT FROM %I WHERE id > 100)']) AS query
  UNION ALL
  VALUES ('good', 'SELECT max(id) FROM cobol_read(NULL::fb, ''fb.gz'')',
          stress.answer('SELECT 40000')),
         ('good', 'SELECT record_number FROM cobol_check(''damaged'')',
          stress.answer('SELECT 40000')),
         ('failing', 'SELECT sum(amount) FROM damaged', '22P03'),
         ('failing', 'SELECT * FROM damaged WHERE id = 0', '22P03'),
         ('failing', 'SELECT max(id) FROM cut', '22P04'),
         ('failing', 'SELECT max(id) FROM cut_gzip', '22P04'),
         ('failing', 'SELECT max(id) FROM absent', '58P01'),
         ('failing', 'SELECT max(id) FROM failing', '38000'),
         ('failing', 'SELECT max(1 / (id - 30000)) FROM vb', '22012'),
         ('failing', 'SELECT cobol_copybook(''01 A PIC Q.'')', '22P02'),
         ('cancelled', 'SELECT max(id) FROM endless', '57014'),
         ('cancelled', 'SELECT dept, count(*) FROM endless GROUP BY 1', '57014'),
         ('cancelled', 'SELECT id FROM endless WHERE lower(dept) = ''d1''', '57014'),
         ('cancelled', 'SELECT * FROM stalled', '57014');

CREATE UNLOGGED TABLE stress.samples (pid integer, at timestamptz, kind text, kilobytes bigint,
                                      descriptors bigint);

-- An error would end a pgbench client, so the expected ones are caught here. A scan that waits to
-- be cancelled shows it by a lock, which keeps the cancel from landing outside the block.
CREATE FUNCTION stress.run_one_scan() RETURNS void LANGUAGE plpgsql
SET parallel_setup_cost = 0 SET parallel_tuple_cost = 0 SET min_parallel_table_scan_size = 0
SET client_min_messages = warning AS $$
DECLARE
  scan stress.scans;
  outcome text;
BEGIN
  SELECT * INTO scan FROM stress.scans ORDER BY random() LIMIT 1;
  PERFORM set_config('max_parallel_workers_per_gather', (2 * (random() < 0.3)::int)::text, true),
          set_config('cobol_fdw.pushdown', (random() < 0.7)::text, true);
  BEGIN
    IF scan.kind = 'cancelled' THEN
      PERFORM pg_advisory_xact_lock_shared(0);
    END IF;
    outcome := stress.answer(scan.query);
  EXCEPTION WHEN query_canceled OR OTHERS THEN
    outcome := SQLSTATE;
  END;
  IF outcome IS DISTINCT FROM scan.expected THEN
    RAISE '% gave % instead of %', scan.query, outcome, scan.expected;
  END IF;

  INSERT INTO stress.samples
    SELECT pg_backend_pid(), clock_timestamp(), scan.kind,
           substring(pg_read_file('/proc/self/status') FROM 'RssAnon:\s*(\d+)')::bigint, count(*)
      FROM pg_ls_dir('/proc/self/fd');
END $$;

CREATE UNLOGGED TABLE stress.cancelled (pid integer, transaction text PRIMARY KEY);

CREATE FUNCTION stress.cancel_endless_scans() RETURNS bigint LANGUAGE sql AS $$
  WITH new AS (INSERT INTO stress.cancelled
                 SELECT pid, virtualtransaction FROM pg_locks WHERE locktype = 'advisory'
                 ON CONFLICT DO NOTHING RETURNING pid)
  SELECT count(pg_cancel_backend(pid)) FROM new
$$;

CREATE VIEW stress.outcomes AS
  SELECT kind, count(*) AS scans FROM stress.samples GROUP BY 1 ORDER BY 1;

-- Each backend's last quarter against its second; the first fills its caches.
CREATE VIEW stress.growth AS
  SELECT pid, count(*) AS scans, max(kilobytes) AS most_kilobytes,
         max(descriptors) AS most_descriptors,
         min(kilobytes) FILTER (WHERE quarter = 4) - max(kilobytes) FILTER (WHERE quarter = 2)
           AS kilobytes_grown,
         min(descriptors) FILTER (WHERE quarter = 4) - max(descriptors) FILTER (WHERE quarter = 2)
           AS descriptors_grown
    FROM (SELECT *, ntile(4) OVER (PARTITION BY pid ORDER BY at) AS quarter
            FROM stress.samples) AS samples
   GROUP BY 1 ORDER BY 1;

-- The allowances are for the server's own caches, and for the files of its catalogs.
CREATE PROCEDURE stress.judge() LANGUAGE plpgsql AS $$
BEGIN
  IF (SELECT count(kilobytes_grown) FROM stress.growth) < 8 OR
     (SELECT count(*) FROM stress.outcomes) < 3 THEN
    RAISE 'the run was too short to judge';
  ELSIF EXISTS (SELECT FROM stress.growth
                 WHERE kilobytes_grown > 1024 OR descriptors_grown > 3) THEN
    RAISE 'a backend has grown';
  END IF;
END $$;
