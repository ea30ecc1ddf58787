-- The options of remote directories and their user mappings. Nothing here connects.
CREATE SCHEMA test_remote_options;
SET search_path = test_remote_options, public;
CREATE SERVER lake FOREIGN DATA WRAPPER cobol_fdw
  OPTIONS (directory 's3://extracts/daily', endpoint 'http://127.0.0.1:1');

-- URLs, which no error quotes.
CALL fails($$ALTER SERVER lake OPTIONS (SET directory 'file:///srv')$$);
CALL fails($$ALTER SERVER lake OPTIONS (SET directory 'ftp://me:secret@127.0.0.1:1')$$);
CALL fails($$ALTER SERVER lake OPTIONS (SET directory 's3://extracts/daily/%2e%2e')$$);
CALL fails($$ALTER SERVER lake OPTIONS (SET endpoint 'ftp://127.0.0.1:1')$$);
CALL fails($$CREATE FOREIGN TABLE t (a text) SERVER lake OPTIONS (copybook 'a', filename 's3://b/c')$$);

-- Each option suits some schemes.
CALL fails($$ALTER SERVER lake OPTIONS (zos 'true')$$);
CALL fails($$ALTER SERVER lake OPTIONS (SET directory '/srv')$$);
CALL fails($$ALTER SERVER lake OPTIONS (SET directory 'sftp://127.0.0.1:1', DROP endpoint)$$);
CALL fails($$ALTER SERVER lake OPTIONS (host_key 'SHA256:abc')$$);
CALL fails($$ALTER SERVER lake OPTIONS (region 'a.b/')$$);
CALL fails($$ALTER SERVER lake OPTIONS (ca_file 'ca.pem')$$);
CALL fails($$ALTER SERVER lake OPTIONS (timeout '0')$$);

-- User mappings.
CALL fails($$CREATE USER MAPPING FOR PUBLIC SERVER lake OPTIONS (access_key_id 'a')$$);
CALL fails($$CREATE USER MAPPING FOR PUBLIC SERVER lake OPTIONS (password 'a', token 'b')$$);
CALL fails($$CREATE USER MAPPING FOR PUBLIC SERVER lake OPTIONS (token E'a\nX-Other: b')$$);
CREATE USER MAPPING FOR PUBLIC SERVER lake OPTIONS (user 'me');
CREATE FOREIGN TABLE t (a text) SERVER lake OPTIONS (copybook_text '01 A PIC X.', filename 'a');
CALL fails($$TABLE t$$);

-- Only a reader of the server's files may say where it connects, and only a writer that it writes.
CREATE ROLE regress_remote_owner;
GRANT USAGE ON FOREIGN DATA WRAPPER cobol_fdw TO regress_remote_owner;
ALTER SERVER lake OWNER TO regress_remote_owner;
SET ROLE regress_remote_owner;
CALL fails($$ALTER SERVER lake OPTIONS (SET endpoint 'http://127.0.0.1:2')$$);
CALL fails($$CREATE SERVER s FOREIGN DATA WRAPPER cobol_fdw OPTIONS (directory 'http://127.0.0.1:1')$$);
CALL fails($$CREATE SERVER s FOREIGN DATA WRAPPER cobol_fdw OPTIONS (updatable 'true')$$);
RESET ROLE;

SET client_min_messages = warning;
DROP OWNED BY regress_remote_owner CASCADE;
DROP ROLE regress_remote_owner;
