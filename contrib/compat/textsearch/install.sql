\echo Use "CREATE EXTENSION pg_winnow_textsearch" to load this file. \quit

DO $$
BEGIN
  IF EXISTS (SELECT FROM pg_am WHERE amname = 'bm25') THEN
    RAISE duplicate_object USING
      MESSAGE = 'pg_winnow_textsearch cannot be in a database that has access method "bm25"',
      DETAIL = 'pg_textsearch and pg_search define the same name.',
      HINT = 'Drop that extension and its indexes first.';
  END IF;
  IF EXISTS (SELECT FROM pg_settings WHERE name = 'pg_textsearch.default_limit') THEN
    RAISE object_not_in_prerequisite_state USING
      MESSAGE = 'pg_winnow_textsearch cannot work while the library of pg_textsearch is loaded',
      HINT = 'Remove it from shared_preload_libraries, and restart the server.';
  END IF;
END
$$;

CREATE FUNCTION bm25_handler(internal) RETURNS index_am_handler
  AS 'MODULE_PATHNAME', 'winnow_textsearch_handler' LANGUAGE c;

CREATE ACCESS METHOD bm25 TYPE INDEX HANDLER bm25_handler;
COMMENT ON ACCESS METHOD bm25 IS 'a winnow index, declared as in pg_textsearch';

CREATE FUNCTION bm25_analyzer(internal, integer) RETURNS text
  AS 'MODULE_PATHNAME', 'winnow_textsearch_analyzer' LANGUAGE c STABLE STRICT PARALLEL SAFE;

CREATE OPERATOR CLASS text_bm25_ops DEFAULT FOR TYPE text USING bm25 AS
  OPERATOR 13 winnow.@@@ (text, winnow.bound_query),
  OPERATOR 14 winnow.@@~ (text, winnow.bound_query),
  FUNCTION 2 bm25_analyzer(internal, integer);

-- An access method cannot tell ALTER INDEX from CREATE INDEX when it checks parameters.
CREATE FUNCTION bm25_keep_text_config() RETURNS event_trigger
  AS 'MODULE_PATHNAME', 'winnow_textsearch_keep_text_config' LANGUAGE c;

CREATE EVENT TRIGGER bm25_keep_text_config ON ddl_command_start
  WHEN TAG IN ('ALTER INDEX', 'ALTER TABLE') EXECUTE FUNCTION bm25_keep_text_config();
ALTER EVENT TRIGGER bm25_keep_text_config ENABLE ALWAYS;

CREATE FUNCTION bm25_force_merge(index_name text) RETURNS void
  LANGUAGE sql STRICT RETURN winnow.merge(index_name::regclass);

-- Words, and perhaps the name of an index.
CREATE TYPE bm25query;

CREATE FUNCTION bm25query_in(cstring) RETURNS bm25query
  AS 'MODULE_PATHNAME', 'winnow_textsearch_query_in' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;

CREATE FUNCTION bm25query_out(bm25query) RETURNS cstring
  AS 'MODULE_PATHNAME', 'winnow_textsearch_query_out' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;

CREATE TYPE bm25query (INPUT = bm25query_in, OUTPUT = bm25query_out, STORAGE = extended);

CREATE FUNCTION to_bm25query(input_text text) RETURNS bm25query
  AS 'MODULE_PATHNAME', 'winnow_textsearch_to_query' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;

CREATE FUNCTION to_bm25query(input_text text, index_name text) RETURNS bm25query
  AS 'MODULE_PATHNAME', 'winnow_textsearch_to_query' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;

CREATE FUNCTION bm25query_to_winnow(bm25query) RETURNS winnow.query
  AS 'MODULE_PATHNAME', 'winnow_textsearch_to_winnow' LANGUAGE c STABLE STRICT PARALLEL SAFE;

-- The planner replaces <@> with an expression of winnow.score. It is not STRICT, or a constant NULL
-- would be folded first, and would then return rows that a NULL parameter does not.
CREATE FUNCTION bm25_distance_support(internal) RETURNS internal
  AS 'MODULE_PATHNAME', 'winnow_textsearch_distance_support' LANGUAGE c STRICT;

CREATE FUNCTION bm25_distance(text, text) RETURNS float8
  AS 'MODULE_PATHNAME', 'winnow_textsearch_distance' LANGUAGE c STABLE PARALLEL RESTRICTED
  SUPPORT bm25_distance_support;

CREATE FUNCTION bm25_distance(text, bm25query) RETURNS float8
  AS 'MODULE_PATHNAME', 'winnow_textsearch_distance' LANGUAGE c STABLE PARALLEL RESTRICTED
  SUPPORT bm25_distance_support;

CREATE OPERATOR <@> (LEFTARG = text, RIGHTARG = text, FUNCTION = bm25_distance);
CREATE OPERATOR <@> (LEFTARG = text, RIGHTARG = bm25query, FUNCTION = bm25_distance);
