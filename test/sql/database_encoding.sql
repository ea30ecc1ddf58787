-- Text goes into the database's encoding, and a character that it lacks is a conversion error.
\set home :DBNAME
CREATE DATABASE regress_cobol_latin1 TEMPLATE template0 ENCODING 'LATIN1' LOCALE 'C';
\connect regress_cobol_latin1
SET client_encoding = 'UTF8';
SET lc_messages = 'C';
CREATE EXTENSION cobol_fdw;
CREATE SERVER no_files FOREIGN DATA WRAPPER cobol_fdw;

-- In this code page 51 is é and 9F is the euro sign.
CREATE FOREIGN TABLE words () SERVER no_files OPTIONS (encoding 'IBM01140', include 'conditions',
  copybook_text '01 R. 05 WORD PIC XX. 88 ACCENTED VALUE "é". 05 WIDE PIC N.');
SELECT *, word::bytea AS stored FROM cobol_decode(NULL::words, '\x514000E9');
SELECT * FROM cobol_decode(NULL::words, '\x9F4000E9');
\echo :LAST_ERROR_SQLSTATE
SELECT * FROM cobol_decode(NULL::words, '\x514003A9');

-- A varchar counts characters.
ALTER FOREIGN TABLE words OPTIONS (on_error 'null'), ALTER word TYPE varchar(1), ADD errors jsonb;
SELECT word, wide, errors->0->>'fieldName' AS field, errors->0->>'exception' AS exception
FROM cobol_decode(NULL::words, '\x514003A9');

-- The keys and strings of JSON are in the database's encoding too, and the keys in its order.
CREATE FOREIGN TABLE named (doc jsonb OPTIONS (source 'json')) SERVER no_files OPTIONS (
  encoding 'IBM01140', on_error 'null', copybook_text '01 R. 05 AB PIC X. 05 é PIC X.');
SELECT doc, doc->>'é' = 'é' AS is_found FROM cobol_decode(NULL::named, '\x9F51');

\connect :home
DROP DATABASE regress_cobol_latin1;
