\echo Use "ALTER EXTENSION pg_winnow_textsearch UPDATE" to load this file. \quit
