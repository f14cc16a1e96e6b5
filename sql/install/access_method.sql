
CREATE FUNCTION winnow.handler(internal) RETURNS index_am_handler
  AS 'MODULE_PATHNAME', 'winnow_handler' LANGUAGE c;

CREATE ACCESS METHOD winnow TYPE INDEX HANDLER winnow.handler;
COMMENT ON ACCESS METHOD winnow IS 'search, filter, rank and count from one index';

CREATE FUNCTION winnow.segments(index regclass)
  RETURNS TABLE (id bigint, docs bigint, deleted bigint, bytes bigint,
                 first_page bigint, last_page bigint, stored_in regclass)
  AS 'MODULE_PATHNAME', 'winnow_segments' LANGUAGE c STRICT PARALLEL RESTRICTED ROWS 10;
COMMENT ON FUNCTION winnow.segments(regclass) IS 'the segments of a winnow index, oldest first';

CREATE FUNCTION winnow.merge(index regclass) RETURNS void
  AS 'MODULE_PATHNAME', 'winnow_merge' LANGUAGE c STRICT;
COMMENT ON FUNCTION winnow.merge(regclass) IS 'merge a winnow index down to its target now';

CREATE FUNCTION winnow.verify(index regclass) RETURNS void
  AS 'MODULE_PATHNAME', 'winnow_verify' LANGUAGE c STRICT;
COMMENT ON FUNCTION winnow.verify(regclass) IS 'check a winnow index against its table, or a columnar table';

-- An index's options name dictionaries and a column, and must follow when those are renamed.
CREATE FUNCTION winnow.follow_ddl() RETURNS event_trigger
  AS 'MODULE_PATHNAME', 'winnow_follow_ddl' LANGUAGE c;

CREATE EVENT TRIGGER winnow_follow_ddl ON ddl_command_end
  WHEN TAG IN ('ALTER EXTENSION', 'ALTER FOREIGN TABLE', 'ALTER INDEX', 'ALTER MATERIALIZED VIEW',
               'ALTER SCHEMA', 'ALTER TABLE', 'ALTER TEXT SEARCH DICTIONARY', 'ALTER TYPE', 'ALTER VIEW')
  EXECUTE FUNCTION winnow.follow_ddl();
ALTER EVENT TRIGGER winnow_follow_ddl ENABLE ALWAYS;
