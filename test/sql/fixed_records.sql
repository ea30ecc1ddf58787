-- Fixed-length records, headers and trailers, and files that are not what the table says.
CREATE SCHEMA test_fixed_records;
SET search_path = test_fixed_records, public;
\pset null NULL

\set item '01 R. 05 ITEM-NAME PIC X(6). 05 STOCK PIC S9(3) COMP-3.'
SELECT ebcdic('BOLT  ') || hex('010C') AS bolt, ebcdic('NUT   ') || hex('020C') AS nut,
       ebcdic('WASHER') || hex('030C') AS washer \gset

CALL make_table('items', :'item', :'bolt'::bytea || :'nut' || :'washer');
TABLE items;
CALL write_file('items.dat', '');
TABLE items;

-- An LRECL above the layout's length.
CALL make_table('items', :'item', :'bolt' || hex('FFFF') || :'nut' || hex('FFFF'),
                $$record_format 'f', record_length '10', include 'record_offset, record_length'$$);
TABLE items;
ALTER FOREIGN TABLE items OPTIONS (SET record_length '5');
CALL fails('TABLE items');

CALL make_table('items', :'item', ebcdic('TOP') || :'bolt' || :'nut' || :'washer' || ebcdic('Z'),
                $$header_bytes '3', trailer_bytes '1', include 'record_number, record_offset'$$);
TABLE items;
ALTER FOREIGN TABLE items OPTIONS (header_records '1', trailer_records '1');
TABLE items;
SELECT count(*) FROM items;
ALTER FOREIGN TABLE items OPTIONS (SET trailer_records '2');
SELECT count(*) FROM items;
ALTER FOREIGN TABLE items OPTIONS (SET header_bytes '100');
CALL fails('TABLE items');

-- A framing error stops every query, whatever on_error says.
CALL make_table('items', :'item', :'bolt'::bytea || :'nut' || ebcdic('WAS'), $$on_error 'skip'$$);
CALL fails('SELECT * FROM items LIMIT 1');
CALL fails('SELECT count(*) FROM items');

-- It names the likely cause. Descriptors left in:
CALL make_table('items', :'item', rdw(:'bolt') || rdw(:'nut') || rdw(:'washer'));
CALL fails('TABLE items');
-- Even where the size happens to divide:
CALL write_file('items.dat', rdw(:'bolt') || rdw(:'nut'));
CALL fails('TABLE items');
-- Line ends added:
CALL write_file('items.dat', :'bolt' || hex('0D0A') || :'nut' || hex('0D0A') || :'washer' || hex('0D0A'));
CALL fails('TABLE items');
-- A transfer in text mode:
CALL write_file('items.dat', utf8(E'BOLT  \x01\x0c\nNUT   \x02\x0c\nWASHER\x03\x0c\n'));
CALL fails('TABLE items');
-- Another record length:
CALL write_records('items.dat', $$SELECT ebcdic('BOLT  ') || packed(n, 3) || ebcdic('   ')
                                  FROM generate_series(1, 21) n$$);
CALL fails('TABLE items');
-- Compression:
CALL write_file('items.dat', hex('1f8b08000000000000033b74edf263070746 1e0000000000 08000000'));
CALL fails('TABLE items');
-- Descriptors stripped:
CALL make_table('items', '01 R. 05 N PIC 9. 05 T PIC XXX OCCURS 0 TO 3 DEPENDING ON N.',
                ebcdic('1AAA2BBBCCC01DDD3EEEFFFGGG'));
CALL fails('TABLE items');
ALTER FOREIGN TABLE items OPTIONS (record_format 'computed');
TABLE items;
