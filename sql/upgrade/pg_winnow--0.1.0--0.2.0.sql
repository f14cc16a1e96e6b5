\echo Use "ALTER EXTENSION pg_winnow UPDATE" to load this file. \quit

-- As in the install script, nothing may come from the target schema.
SET LOCAL search_path = pg_catalog, pg_temp;

-- An index's options name dictionaries and a column, and must follow when those are renamed.
CREATE FUNCTION winnow.follow_ddl() RETURNS event_trigger
  AS 'MODULE_PATHNAME', 'winnow_follow_ddl' LANGUAGE c;

CREATE EVENT TRIGGER winnow_follow_ddl ON ddl_command_end
  WHEN TAG IN ('ALTER EXTENSION', 'ALTER FOREIGN TABLE', 'ALTER INDEX', 'ALTER MATERIALIZED VIEW',
               'ALTER SCHEMA', 'ALTER TABLE', 'ALTER TEXT SEARCH DICTIONARY', 'ALTER TYPE', 'ALTER VIEW')
  EXECUTE FUNCTION winnow.follow_ddl();
ALTER EVENT TRIGGER winnow_follow_ddl ENABLE ALWAYS;

-- Ties existing indexes to their dictionaries, mends partition_by, and fixes their order by name.
CREATE FUNCTION winnow.adopt_indexes() RETURNS void
  AS 'MODULE_PATHNAME', 'winnow_adopt_indexes' LANGUAGE c;
SELECT winnow.adopt_indexes();
DROP FUNCTION winnow.adopt_indexes();

-- The rows that a score counts words in, where others are hidden. It returns the set's id.
CREATE FUNCTION winnow.row_set_add(internal, oid, tid) RETURNS internal
  AS 'MODULE_PATHNAME', 'winnow_row_set_add' LANGUAGE c PARALLEL RESTRICTED;
CREATE FUNCTION winnow.row_set_finish(internal) RETURNS bigint
  AS 'MODULE_PATHNAME', 'winnow_row_set_finish' LANGUAGE c PARALLEL RESTRICTED;
CREATE AGGREGATE winnow.row_set(oid, tid) (
  STYPE = internal, SFUNC = winnow.row_set_add, FINALFUNC = winnow.row_set_finish,
  PARALLEL = RESTRICTED);

-- Stands in for count(DISTINCT), a percentile and their like in the plan of an aggregate scan.
CREATE FUNCTION winnow.value_counts_combine(internal, internal) RETURNS internal
  AS 'MODULE_PATHNAME', 'winnow_value_counts_combine' LANGUAGE c IMMUTABLE PARALLEL SAFE;
CREATE FUNCTION winnow.value_counts_serialize(internal) RETURNS bytea
  AS 'MODULE_PATHNAME', 'winnow_value_counts_serialize' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION winnow.value_counts_deserialize(bytea, internal) RETURNS internal
  AS 'MODULE_PATHNAME', 'winnow_value_counts_deserialize' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
CREATE AGGREGATE winnow.value_counts(internal) (
  STYPE = internal, SFUNC = winnow.value_counts_combine, COMBINEFUNC = winnow.value_counts_combine,
  SERIALFUNC = winnow.value_counts_serialize, DESERIALFUNC = winnow.value_counts_deserialize);

-- A search that is stored with its results has no index to tell it to keep the old analyzer.
DO $$
DECLARE
  stored text;
BEGIN
  FOR stored IN
    SELECT DISTINCT pg_describe_object(d.classid, d.objid, d.objsubid)
    FROM pg_depend d JOIN pg_operator o ON o.oid = d.refobjid JOIN pg_proc p ON p.oid = o.oprcode
    WHERE d.refclassid = 'pg_operator'::regclass AND p.pronamespace = 'winnow'::regnamespace
      AND d.classid IN ('pg_class'::regclass, 'pg_attrdef'::regclass)
  LOOP
    RAISE WARNING '% has the results of a search by the analyzer of 0.1.0', stored
      USING HINT = 'Rebuild the index with REINDEX, or update the rows of the generated column.';
  END LOOP;
END $$;

-- A call that both forms could take goes to the one that takes text, which is immutable.
CREATE FUNCTION winnow.parse(
    search_box anycompatible, empty_matches_all boolean DEFAULT false,
    synonyms regclass DEFAULT NULL, typos boolean DEFAULT false, prefix boolean DEFAULT false)
  RETURNS winnow.query
  AS 'MODULE_PATHNAME', 'winnow_parse_with_options' LANGUAGE c STABLE PARALLEL RESTRICTED;

-- Completions and corrections of typed words, from the rows that the caller may see.
CREATE FUNCTION winnow.suggest(index regclass, "column" text, words text, n integer DEFAULT 5)
  RETURNS TABLE (suggestion text, rows bigint)
  AS 'MODULE_PATHNAME', 'winnow_suggest' LANGUAGE c STABLE STRICT PARALLEL RESTRICTED
  COST 1000 ROWS 5;

-- A snippet, given the texts that the queries searched, which tell what made the row match.
DROP FUNCTION winnow.highlight;
CREATE FUNCTION winnow.highlight(
    col text, queries winnow.bound_query[], fields integer[],
    start_tag text, end_tag text, max_chars integer, escape_html boolean,
    searched text[] DEFAULT '{}')
  RETURNS text
  AS 'MODULE_PATHNAME', 'winnow_highlight' LANGUAGE c STABLE STRICT PARALLEL SAFE COST 400;

-- Several passages, and the offsets of the matches, which are bound in the same way.
CREATE FUNCTION winnow.highlight(
    col text, queries winnow.bound_query[], fields integer[],
    start_tag text, end_tag text, max_chars integer, escape_html boolean, max_passages integer,
    searched text[])
  RETURNS text[]
  AS 'MODULE_PATHNAME', 'winnow_highlight_passages' LANGUAGE c STABLE STRICT PARALLEL SAFE COST 400;

CREATE FUNCTION winnow.snippets(
    col text, start_tag text DEFAULT '<b>', end_tag text DEFAULT '</b>',
    max_chars integer DEFAULT 150, escape_html boolean DEFAULT true, max_passages integer DEFAULT 3)
  RETURNS text[]
  AS 'MODULE_PATHNAME', 'winnow_snippet' LANGUAGE c STABLE STRICT PARALLEL SAFE
  SUPPORT winnow.snippet_support;

CREATE FUNCTION winnow.snippets(
    col text, query winnow.query, start_tag text DEFAULT '<b>', end_tag text DEFAULT '</b>',
    max_chars integer DEFAULT 150, escape_html boolean DEFAULT true, max_passages integer DEFAULT 3)
  RETURNS text[]
  AS 'MODULE_PATHNAME', 'winnow_snippet' LANGUAGE c STABLE STRICT PARALLEL SAFE
  SUPPORT winnow.snippet_support;

CREATE FUNCTION winnow.highlight(
    col text, queries winnow.bound_query[], fields integer[], searched text[])
  RETURNS integer[]
  AS 'MODULE_PATHNAME', 'winnow_highlight_positions' LANGUAGE c STABLE STRICT PARALLEL SAFE COST 400;

CREATE FUNCTION winnow.match_positions(col text) RETURNS integer[]
  AS 'MODULE_PATHNAME', 'winnow_snippet' LANGUAGE c STABLE STRICT PARALLEL SAFE
  SUPPORT winnow.snippet_support;

CREATE FUNCTION winnow.match_positions(col text, query winnow.query) RETURNS integer[]
  AS 'MODULE_PATHNAME', 'winnow_snippet' LANGUAGE c STABLE STRICT PARALLEL SAFE
  SUPPORT winnow.snippet_support;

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

-- Searches of jsonb.
DO $$
DECLARE
  search record;
BEGIN
  FOR search IN
    SELECT * FROM (VALUES
      ('@extschema@.|||', 'has_any', 'text', 'unbound', 'STABLE'),
      ('@extschema@.&&&', 'has_all', 'text', 'unbound', 'STABLE'),
      ('@extschema@.###', 'has_phrase', 'text', 'unbound', 'STABLE'),
      ('@extschema@.===', 'has_token', 'text', 'unbound', 'STABLE'),
      ('@extschema@.@@@', 'matches', 'text', 'unbound', 'STABLE'),
      ('@extschema@.@@@', 'matches', 'winnow.query', 'unbound', 'STABLE'),
      ('winnow.@@@', 'matches_bound', 'winnow.bound_query', 'jsonb', 'IMMUTABLE LEAKPROOF'),
      ('winnow.@@~', 'matches_bound_stable', 'winnow.bound_query', 'jsonb_stable', 'STABLE')
    ) AS s(operator, function, operand, symbol, attributes)
  LOOP
    EXECUTE format(
      'CREATE FUNCTION winnow.%s(jsonb, %s) RETURNS boolean AS %L, %L LANGUAGE c %s
         STRICT PARALLEL SAFE COST 100 %s',
      search.function, search.operand,
      'MODULE_PATHNAME', 'winnow_search_' || search.symbol, search.attributes,
      CASE search.symbol WHEN 'unbound' THEN 'SUPPORT winnow.search_support' END);
    EXECUTE format(
      'CREATE OPERATOR %s (LEFTARG = jsonb, RIGHTARG = %s, FUNCTION = winnow.%s,
         RESTRICT = contsel, JOIN = contjoinsel)',
      search.operator, search.operand, search.function);
  END LOOP;
END
$$;
ALTER OPERATOR winnow.@@@ (jsonb, winnow.bound_query) SET (RESTRICT = winnow.search_selectivity);
ALTER OPERATOR winnow.@@~ (jsonb, winnow.bound_query) SET (RESTRICT = winnow.search_selectivity);

CREATE FUNCTION winnow.score(jsonb, winnow.query) RETURNS real
  AS 'MODULE_PATHNAME', 'winnow_score' LANGUAGE c STABLE PARALLEL RESTRICTED
  SUPPORT winnow.score_support;
COMMENT ON FUNCTION winnow.score(jsonb, winnow.query) IS 'BM25 of a jsonb column for a query';

-- text_ops takes arrays and jsonb too. Indexes depend on it, and no command changes a class's type.
UPDATE pg_catalog.pg_amproc
SET amproclefttype = 'pg_catalog.anyelement'::regtype, amprocrighttype = 'pg_catalog.anyelement'::regtype
FROM pg_catalog.pg_opclass
WHERE amprocfamily = opcfamily AND amproclefttype = opcintype
  AND opcnamespace = 'winnow'::regnamespace AND opcname = 'text_ops';
UPDATE pg_catalog.pg_opclass SET opcintype = 'pg_catalog.anyelement'::regtype, opcdefault = false
WHERE opcnamespace = 'winnow'::regnamespace AND opcname = 'text_ops';

CREATE OPERATOR CLASS winnow.default_text_ops DEFAULT FOR TYPE text USING winnow
  FAMILY winnow.text_ops AS FUNCTION 1 winnow.text_options(internal);

ALTER OPERATOR FAMILY winnow.text_ops USING winnow ADD
  OPERATOR 13 winnow.@@@ (text[], winnow.bound_query),
  OPERATOR 14 winnow.@@~ (text[], winnow.bound_query),
  OPERATOR 13 winnow.@@@ (jsonb, winnow.bound_query),
  OPERATOR 14 winnow.@@~ (jsonb, winnow.bound_query);

CREATE FUNCTION winnow.explain_score(jsonb, winnow.query) RETURNS jsonb
  AS 'MODULE_PATHNAME', 'winnow_score' LANGUAGE c STABLE PARALLEL RESTRICTED
  SUPPORT winnow.score_support;

-- The passages of an array or a jsonb: each function that makes any, with another first type.
DO $$
DECLARE
  form record;
BEGIN
  FOR form IN
    SELECT proname, prosrc, procost, prorettype::regtype, nullif(prosupport, 0)::regproc AS support,
      regexp_replace(pg_get_function_arguments(oid), '^col text', 'col ' || type) AS arguments
    FROM pg_proc, unnest(ARRAY['text[]', 'jsonb']) AS type
    WHERE pronamespace = 'winnow'::regnamespace AND 'start_tag' = ANY (proargnames)
  LOOP
    EXECUTE format(
      'CREATE FUNCTION winnow.%I(%s) RETURNS %s AS %L, %L LANGUAGE c
         STABLE STRICT PARALLEL SAFE COST %s %s',
      form.proname, form.arguments, form.prorettype, 'MODULE_PATHNAME', form.prosrc, form.procost,
      'SUPPORT ' || form.support);
  END LOOP;
END
$$;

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
