\echo Use "CREATE EXTENSION pg_winnow_textsearch" to load this file. \quit

-- Others may be able to create functions and operators in the target schema, and a closer match
-- there would run as the superuser. CREATE EXTENSION restores the path.
SET LOCAL search_path = pg_catalog, pg_temp;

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

CREATE FUNCTION @extschema@.bm25_handler(internal) RETURNS index_am_handler
  AS 'MODULE_PATHNAME', 'winnow_textsearch_handler' LANGUAGE c;

CREATE ACCESS METHOD bm25 TYPE INDEX HANDLER @extschema@.bm25_handler;
COMMENT ON ACCESS METHOD bm25 IS 'a winnow index, declared as in pg_textsearch';

CREATE FUNCTION @extschema@.bm25_analyzer(internal, integer) RETURNS text
  AS 'MODULE_PATHNAME', 'winnow_textsearch_analyzer' LANGUAGE c STABLE STRICT PARALLEL SAFE;

CREATE OPERATOR CLASS @extschema@.text_bm25_ops DEFAULT FOR TYPE text USING bm25 AS
  OPERATOR 13 winnow.@@@ (text, winnow.bound_query),
  OPERATOR 14 winnow.@@~ (text, winnow.bound_query),
  FUNCTION 2 @extschema@.bm25_analyzer(internal, integer);

-- An access method cannot tell ALTER INDEX from CREATE INDEX when it checks parameters.
CREATE FUNCTION @extschema@.bm25_keep_text_config() RETURNS event_trigger
  AS 'MODULE_PATHNAME', 'winnow_textsearch_keep_text_config' LANGUAGE c;

CREATE EVENT TRIGGER bm25_keep_text_config ON ddl_command_start
  WHEN TAG IN ('ALTER INDEX', 'ALTER TABLE') EXECUTE FUNCTION @extschema@.bm25_keep_text_config();
ALTER EVENT TRIGGER bm25_keep_text_config ENABLE ALWAYS;

CREATE FUNCTION @extschema@.bm25_force_merge(index_name text) RETURNS void
  LANGUAGE sql STRICT RETURN winnow.merge(index_name::regclass);

-- Words, and perhaps the name of an index.
CREATE TYPE @extschema@.bm25query;

CREATE FUNCTION @extschema@.bm25query_in(cstring) RETURNS @extschema@.bm25query
  AS 'MODULE_PATHNAME', 'winnow_textsearch_query_in' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;

CREATE FUNCTION @extschema@.bm25query_out(@extschema@.bm25query) RETURNS cstring
  AS 'MODULE_PATHNAME', 'winnow_textsearch_query_out' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;

CREATE TYPE @extschema@.bm25query (
  INPUT = @extschema@.bm25query_in, OUTPUT = @extschema@.bm25query_out, STORAGE = extended);

CREATE FUNCTION @extschema@.to_bm25query(input_text text) RETURNS @extschema@.bm25query
  AS 'MODULE_PATHNAME', 'winnow_textsearch_to_query' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;

CREATE FUNCTION @extschema@.to_bm25query(input_text text, index_name text)
  RETURNS @extschema@.bm25query
  AS 'MODULE_PATHNAME', 'winnow_textsearch_to_query' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;

CREATE FUNCTION @extschema@.bm25query_to_winnow(@extschema@.bm25query) RETURNS winnow.query
  AS 'MODULE_PATHNAME', 'winnow_textsearch_to_winnow' LANGUAGE c STABLE STRICT PARALLEL SAFE;

-- The planner replaces <@> with an expression of winnow.score. It is not STRICT, or a constant NULL
-- would be folded first, and would then return rows that a NULL parameter does not.
CREATE FUNCTION @extschema@.bm25_distance_support(internal) RETURNS internal
  AS 'MODULE_PATHNAME', 'winnow_textsearch_distance_support' LANGUAGE c STRICT;

CREATE FUNCTION @extschema@.bm25_distance(text, text) RETURNS float8
  AS 'MODULE_PATHNAME', 'winnow_textsearch_distance' LANGUAGE c STABLE PARALLEL RESTRICTED
  SUPPORT @extschema@.bm25_distance_support;

CREATE FUNCTION @extschema@.bm25_distance(text, @extschema@.bm25query) RETURNS float8
  AS 'MODULE_PATHNAME', 'winnow_textsearch_distance' LANGUAGE c STABLE PARALLEL RESTRICTED
  SUPPORT @extschema@.bm25_distance_support;

CREATE OPERATOR @extschema@.<@> (
  LEFTARG = text, RIGHTARG = text, FUNCTION = @extschema@.bm25_distance);
CREATE OPERATOR @extschema@.<@> (
  LEFTARG = text, RIGHTARG = @extschema@.bm25query, FUNCTION = @extschema@.bm25_distance);
