\echo Use "ALTER EXTENSION pg_winnow UPDATE" to load this file. \quit
