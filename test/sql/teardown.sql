-- Takes the test folder out of the server's data directory, and shows that no role is left.
CALL shell('rm -rf ../cobol_fdw_regress');
SELECT rolname FROM pg_roles WHERE rolname LIKE 'regress\_cobol\_%';
