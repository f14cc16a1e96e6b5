\echo Use "CREATE EXTENSION pg_winnow" to load this file. \quit

-- Others may be able to create functions and operators in the target schema, and a closer match
-- there would run as the superuser. CREATE EXTENSION restores the path.
SET LOCAL search_path = pg_catalog, pg_temp;

-- The operators go in the extension's target schema; everything else goes here.
CREATE SCHEMA winnow;
GRANT USAGE ON SCHEMA winnow TO PUBLIC;

