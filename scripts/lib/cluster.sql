-- Runs on the coordinator of scripts/cluster. The psql variable "nodes" is an array of the
-- nodes' socket folders.
CREATE EXTENSION postgres_fdw;
CREATE EXTENSION dblink;
ALTER DATABASE postgres SET enable_partitionwise_aggregate = on;

CREATE SCHEMA cluster;
CREATE TABLE cluster.nodes AS
  SELECT slice::integer, 'node' || slice AS server, host
    FROM unnest(:'nodes'::text[]) WITH ORDINALITY AS node (host, slice);

SELECT format($$CREATE SERVER %I FOREIGN DATA WRAPPER postgres_fdw
                  OPTIONS (host %L, port %L, dbname 'postgres', async_capable 'true', fetch_size '10000')$$,
              server, host, current_setting('port')),
       format('CREATE USER MAPPING FOR CURRENT_USER SERVER %I', server)
  FROM cluster.nodes \gexec

-- Gives each node a table over its slice, and the coordinator one that has those as partitions.
-- The options are cobol_fdw's, with absolute paths. By default, all the nodes are used.
CREATE PROCEDURE cluster.spread(table_name text, options jsonb, most_nodes integer DEFAULT NULL)
LANGUAGE plpgsql AS $procedure$
DECLARE
  node cluster.nodes;
  node_count integer := least(most_nodes, (SELECT count(*) FROM cluster.nodes));
  columns text;
BEGIN
  options := options || jsonb_build_object('include', concat_ws(',', options->>'include', 'slice'));
  FOR node IN SELECT * FROM cluster.nodes WHERE slice <= node_count LOOP
    options := options || jsonb_build_object('slice', node.slice || '/' || node_count);
    PERFORM dblink_exec(node.server,
      format('CREATE FOREIGN TABLE %I () SERVER mainframe OPTIONS (%s)', table_name,
             (SELECT string_agg(format('%I %L', key, value), ', ') FROM jsonb_each_text(options))));
  END LOOP;

  SELECT string_agg(format('%I %s', name, type), ', ') INTO columns
    FROM dblink('node1', format($$SELECT attname, format_type(atttypid, atttypmod) FROM pg_attribute
                                   WHERE attrelid = %L::regclass AND attnum > 0 ORDER BY attnum$$,
                                quote_ident(table_name))) AS attribute (name text, type text);
  EXECUTE format('CREATE TABLE %I (%s) PARTITION BY LIST (slice)', table_name, columns);
  FOR node IN SELECT * FROM cluster.nodes WHERE slice <= node_count LOOP
    EXECUTE format('CREATE FOREIGN TABLE %I PARTITION OF %I FOR VALUES IN (%s)
                      SERVER %I OPTIONS (table_name %2$L)',
                   table_name || '_' || node.slice, table_name, node.slice, node.server);
  END LOOP;
END
$procedure$;
