-- What scripts/demo runs. The psql variable "examples" is this folder, and "outbox" an empty one.
CREATE EXTENSION cobol_fdw;
CREATE SERVER mainframe FOREIGN DATA WRAPPER cobol_fdw OPTIONS (directory :'examples');

-- Fixed-length records. The columns come from the copybook.
CREATE FOREIGN TABLE sales () SERVER mainframe
  OPTIONS (copybook 'sales.cpy', filename 'sales.dat');

SELECT path, picture, usage, position, length, column_name, column_type FROM cobol_layout('sales');

SELECT * FROM sales LIMIT 5;

SELECT dept_no, sum(sale_price) FROM sales GROUP BY 1 ORDER BY 1;

-- Variable-length records, with a row for each element of their DEPENDING ON table.
CREATE FOREIGN TABLE order_lines () SERVER mainframe
  OPTIONS (copybook 'orders.cpy', filename 'orders.dat', record_format 'vb', unnest 'ORDER-LINE');

SELECT order_no, customer, order_line_index, item_code, quantity, unit_price FROM order_lines LIMIT 6;

SELECT customer, count(DISTINCT order_no) AS orders, sum(quantity * unit_price) AS total
  FROM order_lines GROUP BY 1 ORDER BY total DESC;

-- Write a file, with a copybook made for the rows, and read it back.
CREATE SERVER outbox FOREIGN DATA WRAPPER cobol_fdw OPTIONS (directory :'outbox', updatable 'true');
CREATE VIEW department AS SELECT dept_no, sum(sale_price)::numeric(11,2) AS total FROM sales GROUP BY 1;
SELECT cobol_copybook_for('department') AS copybook \gset
\echo :copybook

CREATE FOREIGN TABLE totals () SERVER outbox
  OPTIONS (copybook_text :'copybook', filename 'totals.dat', include 'record');
INSERT INTO totals (dept_no, total) SELECT * FROM department ORDER BY dept_no;

SELECT * FROM totals;
