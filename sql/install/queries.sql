-- Queries: their types, their builders, and the analyzer's own functions.

-- A query whose words are not analysed yet.
CREATE TYPE winnow.query;

CREATE FUNCTION winnow.query_in(cstring) RETURNS winnow.query
  AS 'MODULE_PATHNAME', 'winnow_query_in' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;

CREATE FUNCTION winnow.query_out(winnow.query) RETURNS cstring
  AS 'MODULE_PATHNAME', 'winnow_query_out' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;

CREATE TYPE winnow.query (
  INPUT = winnow.query_in, OUTPUT = winnow.query_out, STORAGE = extended);

-- A query analysed for the columns that it searches. The planner makes these.
CREATE TYPE winnow.bound_query;

CREATE FUNCTION winnow.bound_query_in(cstring) RETURNS winnow.bound_query
  AS 'MODULE_PATHNAME', 'winnow_bound_query_in' LANGUAGE c STABLE STRICT PARALLEL SAFE;

CREATE FUNCTION winnow.bound_query_out(winnow.bound_query) RETURNS cstring
  AS 'MODULE_PATHNAME', 'winnow_bound_query_out' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;

CREATE TYPE winnow.bound_query (
  INPUT = winnow.bound_query_in, OUTPUT = winnow.bound_query_out, STORAGE = extended);

CREATE FUNCTION winnow.match(
    words text, require_all boolean DEFAULT false, min_match integer DEFAULT 1,
    typos boolean DEFAULT false, prefix boolean DEFAULT false)
  RETURNS winnow.query
  AS 'MODULE_PATHNAME', 'winnow_match' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;

CREATE FUNCTION winnow.prefix(words text) RETURNS winnow.query
  AS 'MODULE_PATHNAME', 'winnow_prefix' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;

CREATE FUNCTION winnow.fuzzy(words text, distance integer DEFAULT 1) RETURNS winnow.query
  AS 'MODULE_PATHNAME', 'winnow_fuzzy' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;

CREATE FUNCTION winnow.phrase(words text, slop integer DEFAULT 0) RETURNS winnow.query
  AS 'MODULE_PATHNAME', 'winnow_phrase' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;

CREATE FUNCTION winnow.regex(pattern text) RETURNS winnow.query
  AS 'MODULE_PATHNAME', 'winnow_regex' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;

CREATE FUNCTION winnow.near(words text, distance integer DEFAULT 10) RETURNS winnow.query
  AS 'MODULE_PATHNAME', 'winnow_near' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;

CREATE FUNCTION winnow.like_text(text text) RETURNS winnow.query
  AS 'MODULE_PATHNAME', 'winnow_like_text' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;

-- "any" takes a mix of text and queries. The other forms give a type to a parameter that has none.
DO $$
DECLARE
  builder text;
  parts text;
BEGIN
  FOREACH builder IN ARRAY ARRAY['all_of', 'any_of', 'none_of'] LOOP
    FOREACH parts IN ARRAY ARRAY['text[]', 'winnow.query[]', '"any"'] LOOP
      EXECUTE format(
        'CREATE FUNCTION winnow.%s(VARIADIC %s) RETURNS winnow.query
           AS %L, %L LANGUAGE c IMMUTABLE PARALLEL SAFE',
        builder, parts, 'MODULE_PATHNAME', 'winnow_' || builder);
    END LOOP;
  END LOOP;
END
$$;

CREATE FUNCTION winnow.parse(search_box text, empty_matches_all boolean DEFAULT false)
  RETURNS winnow.query
  AS 'MODULE_PATHNAME', 'winnow_parse' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;

-- A call that both forms could take goes to the one that takes text, which is immutable.
CREATE FUNCTION winnow.parse(
    search_box anycompatible, empty_matches_all boolean DEFAULT false,
    synonyms regclass DEFAULT NULL, typos boolean DEFAULT false, prefix boolean DEFAULT false)
  RETURNS winnow.query
  AS 'MODULE_PATHNAME', 'winnow_parse_with_options' LANGUAGE c STABLE PARALLEL RESTRICTED;

CREATE FUNCTION winnow.boost(query winnow.query, factor float8) RETURNS winnow.query
  AS 'MODULE_PATHNAME', 'winnow_boost' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;

CREATE FUNCTION winnow.weights(query winnow.query, weights float8[]) RETURNS winnow.query
  AS 'MODULE_PATHNAME', 'winnow_weights' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;

CREATE FUNCTION winnow.analyzed(query winnow.query, options text) RETURNS winnow.query
  AS 'MODULE_PATHNAME', 'winnow_analyzed' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;

CREATE FUNCTION winnow.tokenize(text text, options text DEFAULT '') RETURNS text[]
  AS 'MODULE_PATHNAME', 'winnow_tokenize' LANGUAGE c STABLE STRICT PARALLEL SAFE;

CREATE FUNCTION winnow.text_options(internal) RETURNS void
  AS 'MODULE_PATHNAME', 'winnow_text_options' LANGUAGE c IMMUTABLE PARALLEL SAFE;

