\echo Use "ALTER EXTENSION pg_winnow_paradedb UPDATE" to load this file. \quit
