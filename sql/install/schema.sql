\echo Use "CREATE EXTENSION pg_winnow" to load this file. \quit

-- The operators go in the extension's target schema; everything else goes here.
CREATE SCHEMA winnow;
GRANT USAGE ON SCHEMA winnow TO PUBLIC;

