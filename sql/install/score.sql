-- Ranking. The planner replaces each call of winnow.score with one of winnow.bm25, whose real
-- arguments only it can supply. They are restricted to the leader of a parallel plan, which holds
-- the statement's statistics.
CREATE FUNCTION winnow.score_support(internal) RETURNS internal
  AS 'MODULE_PATHNAME', 'winnow_score_support' LANGUAGE c STRICT;

CREATE FUNCTION winnow.bm25(internal) RETURNS real
  AS 'MODULE_PATHNAME', 'winnow_bm25' LANGUAGE c STABLE PARALLEL RESTRICTED COST 400;

CREATE FUNCTION winnow.score(anyelement) RETURNS real
  AS 'MODULE_PATHNAME', 'winnow_score' LANGUAGE c STABLE PARALLEL RESTRICTED
  SUPPORT winnow.score_support;
COMMENT ON FUNCTION winnow.score(anyelement) IS
  'BM25 of the row, summed over the search conditions on its table';

CREATE FUNCTION winnow.score(text, winnow.query) RETURNS real
  AS 'MODULE_PATHNAME', 'winnow_score' LANGUAGE c STABLE PARALLEL RESTRICTED
  SUPPORT winnow.score_support;
COMMENT ON FUNCTION winnow.score(text, winnow.query) IS 'BM25 of a column for a query';

CREATE FUNCTION winnow.score(text[], winnow.query) RETURNS real
  AS 'MODULE_PATHNAME', 'winnow_score' LANGUAGE c STABLE PARALLEL RESTRICTED
  SUPPORT winnow.score_support;
COMMENT ON FUNCTION winnow.score(text[], winnow.query) IS 'BM25 of ARRAY[columns] for a query';

CREATE FUNCTION winnow.score(jsonb, winnow.query) RETURNS real
  AS 'MODULE_PATHNAME', 'winnow_score' LANGUAGE c STABLE PARALLEL RESTRICTED
  SUPPORT winnow.score_support;
COMMENT ON FUNCTION winnow.score(jsonb, winnow.query) IS 'BM25 of a jsonb column for a query';

-- What the shards of a Citus table are sent in place of winnow.score.
CREATE FUNCTION winnow.bound_score(VARIADIC "any") RETURNS real
  AS 'MODULE_PATHNAME', 'winnow_score' LANGUAGE c STABLE PARALLEL RESTRICTED
  SUPPORT winnow.score_support;

-- The rows that a score counts words in, where others are hidden. It returns the set's id.
CREATE FUNCTION winnow.row_set_add(internal, oid, tid) RETURNS internal
  AS 'MODULE_PATHNAME', 'winnow_row_set_add' LANGUAGE c PARALLEL RESTRICTED;
CREATE FUNCTION winnow.row_set_finish(internal) RETURNS bigint
  AS 'MODULE_PATHNAME', 'winnow_row_set_finish' LANGUAGE c PARALLEL RESTRICTED;
CREATE AGGREGATE winnow.row_set(oid, tid) (
  STYPE = internal, SFUNC = winnow.row_set_add, FINALFUNC = winnow.row_set_finish,
  PARALLEL = RESTRICTED);

-- The parts of a score. These are bound as winnow.score is, to winnow.bm25_parts.
CREATE FUNCTION winnow.explain_score(anyelement) RETURNS jsonb
  AS 'MODULE_PATHNAME', 'winnow_score' LANGUAGE c STABLE PARALLEL RESTRICTED
  SUPPORT winnow.score_support;

CREATE FUNCTION winnow.explain_score(text, winnow.query) RETURNS jsonb
  AS 'MODULE_PATHNAME', 'winnow_score' LANGUAGE c STABLE PARALLEL RESTRICTED
  SUPPORT winnow.score_support;

CREATE FUNCTION winnow.explain_score(text[], winnow.query) RETURNS jsonb
  AS 'MODULE_PATHNAME', 'winnow_score' LANGUAGE c STABLE PARALLEL RESTRICTED
  SUPPORT winnow.score_support;

CREATE FUNCTION winnow.explain_score(jsonb, winnow.query) RETURNS jsonb
  AS 'MODULE_PATHNAME', 'winnow_score' LANGUAGE c STABLE PARALLEL RESTRICTED
  SUPPORT winnow.score_support;

CREATE FUNCTION winnow.bound_explanation(VARIADIC "any") RETURNS jsonb
  AS 'MODULE_PATHNAME', 'winnow_score' LANGUAGE c STABLE PARALLEL RESTRICTED
  SUPPORT winnow.score_support;

CREATE FUNCTION winnow.bm25_parts(internal) RETURNS jsonb
  AS 'MODULE_PATHNAME', 'winnow_bm25_parts' LANGUAGE c STABLE PARALLEL RESTRICTED COST 400;

-- A score of more searches than one call can take is a sum of reals, and their rounding is a part.
CREATE FUNCTION winnow.add_parts(first jsonb, second jsonb) RETURNS jsonb
  LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
  RETURN (
    SELECT first || second || jsonb_build_object(
      'kind', 'rounding', 'score', (a::real + b::real)::float8 - a - b)
    FROM (SELECT coalesce(sum((part ->> 'score')::float8), 0) FROM jsonb_array_elements(first) part) x (a),
      (SELECT coalesce(sum((part ->> 'score')::float8), 0) FROM jsonb_array_elements(second) part) y (b));

