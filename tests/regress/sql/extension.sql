-- The extension needs no preloading, leaves nothing behind, and installs into any schema.
SHOW shared_preload_libraries;
DROP EXTENSION pg_winnow;
SELECT count(*) FROM pg_namespace WHERE nspname = 'winnow';
CREATE SCHEMA elsewhere;
CREATE EXTENSION pg_winnow SCHEMA elsewhere;
SELECT extnamespace::regnamespace FROM pg_extension WHERE extname = 'pg_winnow';
LOAD 'pg_winnow';
SET winnow.no_such_setting = on;
