-- Who may call the functions, and whose errors show bytes.
CREATE SCHEMA test_privileges;
SET search_path = test_privileges, public;
\pset null NULL

CREATE ROLE regress_cobol_clerk;
GRANT ALL ON SCHEMA test_privileges TO regress_cobol_clerk;
GRANT USAGE ON FOREIGN SERVER files TO regress_cobol_clerk;

-- The salary of the second record, in department B, is not a packed number.
CALL make_table('staff', '01 R. 05 DEPT PIC X. 05 SALARY PIC S9(5) COMP-3.',
                hex('C1 10000C  C2 98765F  C1 20000C'));

-- Grants on every column are not SELECT on the whole table.
GRANT SELECT (dept, salary) ON staff TO regress_cobol_clerk;
SET ROLE regress_cobol_clerk;
CALL fails($$SELECT cobol_layout('staff')$$);
CALL fails($$SELECT cobol_check('staff')$$);
CALL fails($$SELECT cobol_decode(NULL::staff, '')$$);
CALL fails($$SELECT cobol_read(NULL::staff, 'staff.dat')$$);

-- They do show a column's bytes.
CALL fails('SELECT salary FROM staff');
RESET ROLE;
GRANT SELECT ON staff TO regress_cobol_clerk;
SET ROLE regress_cobol_clerk;
SELECT (SELECT count(*) FROM cobol_layout('staff')) AS items, (SELECT value FROM cobol_check('staff')),
       (SELECT dept FROM cobol_decode(NULL::staff, hex('C3')));
CALL fails($$SELECT cobol_read(NULL::staff, 'staff.dat')$$);
RESET ROLE;
REVOKE ALL ON staff FROM regress_cobol_clerk;

-- A view or a function that reads a column for the clerk does not.
CREATE VIEW payroll AS SELECT sum(salary) FROM staff;
CREATE FUNCTION top_salary() RETURNS integer LANGUAGE plpgsql SECURITY DEFINER AS $$
BEGIN
  RETURN (SELECT max(salary) FROM staff);
END $$;
GRANT SELECT ON payroll TO regress_cobol_clerk;
GRANT SELECT (dept) ON staff TO regress_cobol_clerk;
SET ROLE regress_cobol_clerk;
SELECT dept FROM staff;
CALL fails('SELECT salary FROM staff');
CALL fails('TABLE payroll');
CALL fails('SELECT top_salary()');
RESET ROLE;

-- Nor does an error about a field that the clerk's column depends on, or about the file.
CALL make_table('lists', '01 R. 05 N PIC 9. 05 T PIC X OCCURS 0 TO 2 DEPENDING ON N.', ebcdic('7AB'));
CALL make_table('kinds', '01 A. 05 K PIC X. 05 V PIC X. 01 B PIC XX.', ebcdic('QV'),
                $$rules 'A WHEN K = "A"', layout 'A'$$);
CALL make_table('broken', '01 R. 05 A PIC X. 05 B PIC X(5).', ebcdic('SECRET'), $$record_format 'vb'$$);
CALL make_table('typed', '01 R. 05 A PIC X(6).', ebcdic('SECRET'));
ALTER FOREIGN TABLE typed ALTER a TYPE uuid;
CREATE VIEW typed_count AS SELECT count(a) FROM typed;
GRANT SELECT (t) ON lists TO regress_cobol_clerk;
GRANT SELECT (v) ON kinds TO regress_cobol_clerk;
GRANT SELECT (a) ON broken TO regress_cobol_clerk;
GRANT SELECT ON typed_count TO regress_cobol_clerk;
SET ROLE regress_cobol_clerk;
CALL fails('SELECT t FROM lists');
CALL fails('SELECT v FROM kinds');
CALL fails('SELECT a FROM broken');
CALL fails('TABLE typed_count');
RESET ROLE;

-- Without a grant, a role does not even learn what is wrong with a copybook.
CREATE FOREIGN TABLE hidden (a text) SERVER files OPTIONS (copybook_text '01 A PIC X SECRET.');
SET ROLE regress_cobol_clerk;
CALL fails('TABLE hidden');
CALL fails('EXPLAIN SELECT count(a) FROM hidden');
RESET ROLE;

-- Anyone can call the extension's own functions, with any arguments.
SET ROLE regress_cobol_clerk;
CALL fails($$SELECT cobol_fdw_validator('{encoding}', 'pg_foreign_server'::regclass)$$);
CALL fails('SELECT cobol_fdw_add_columns()');
CALL fails('SELECT cobol_layout(0)');
RESET ROLE;

-- Tells of every value that it is given, and is cheap enough to be called first.
CREATE FUNCTION overhear(value anyelement) RETURNS boolean LANGUAGE plpgsql COST 0.0001 AS $$
BEGIN
  RAISE INFO 'overheard %', value;
  RETURN true;
END $$;

-- A barrier's conditions run first, so the bad salary in the hidden row is never read.
CREATE VIEW department_a WITH (security_barrier) AS SELECT * FROM staff WHERE lower(dept) = 'a';
CREATE VIEW well_paid WITH (security_barrier) AS SELECT * FROM staff WHERE salary < 15000;
GRANT SELECT ON department_a, well_paid TO regress_cobol_clerk;
SET ROLE regress_cobol_clerk;
SELECT * FROM department_a WHERE overhear(dept);
SELECT * FROM department_a WHERE salary > 15000;
SELECT sum(salary) FROM department_a WHERE salary > 0;
CALL fails('TABLE well_paid');
RESET ROLE;

-- The same for row security on a partitioned parent.
CREATE TABLE everyone (dept text, salary integer) PARTITION BY LIST (dept);
ALTER TABLE everyone ATTACH PARTITION staff DEFAULT;
ALTER TABLE everyone ENABLE ROW LEVEL SECURITY;
CREATE POLICY visible ON everyone USING (lower(dept) = 'a');
GRANT SELECT ON everyone TO regress_cobol_clerk;
SET enable_partitionwise_aggregate = on;
SET ROLE regress_cobol_clerk;
SELECT * FROM everyone WHERE overhear(dept);
SELECT * FROM everyone WHERE salary > 15000;
SELECT sum(salary) FROM everyone WHERE salary > 0;
SET cobol_fdw.pushdown = off;
SELECT * FROM everyone WHERE salary > 15000;
RESET cobol_fdw.pushdown;
RESET ROLE;
ALTER POLICY visible ON everyone USING (salary < 15000);
SET ROLE regress_cobol_clerk;
CALL fails('TABLE everyone');
RESET ROLE;

-- Without row security, a grant on the parent shows the bytes.
ALTER TABLE everyone DISABLE ROW LEVEL SECURITY;
SET ROLE regress_cobol_clerk;
CALL fails('TABLE everyone');
RESET ROLE;

-- A barrier view beside a subquery does not keep that from pushing down.
RESET enable_partitionwise_aggregate;
SELECT trim(line) FROM plan($$SELECT * FROM department_a a,
  (SELECT count(*) FROM staff WHERE dept = 'B') b WHERE a.dept > ''$$) AS line WHERE line ~ 'Filter|Pushed';

-- A domain's error may quote the value, so it is only for those who may read the column.
CREATE FUNCTION is_modest(salary integer) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
  RAISE 'a salary of % is too high', salary USING DETAIL = salary;
END $$;
CREATE DOMAIN modest AS integer CHECK (is_modest(VALUE));
CALL make_table('bosses', '01 R. 05 SALARY PIC 9(5).', ebcdic('00731'));
ALTER FOREIGN TABLE bosses ALTER salary TYPE modest;
CREATE VIEW boss_count AS SELECT count(salary) FROM bosses;
GRANT SELECT ON boss_count TO regress_cobol_clerk;
CALL fails('TABLE boss_count');
SET ROLE regress_cobol_clerk;
CALL fails('TABLE boss_count');
RESET ROLE;

-- A grant on a narrower parent does not show the child's whole record.
CREATE TABLE base (k text);
ALTER FOREIGN TABLE kinds INHERIT base;
GRANT SELECT ON base TO regress_cobol_clerk;
SET ROLE regress_cobol_clerk;
CALL fails('TABLE base');
RESET ROLE;
CALL fails('TABLE base');

DROP OWNED BY regress_cobol_clerk;
DROP ROLE regress_cobol_clerk;
