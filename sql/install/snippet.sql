-- Snippets. The planner replaces each call of winnow.snippet with one of winnow.highlight, whose
-- cost makes it wait until after a sort and its LIMIT.
CREATE FUNCTION winnow.snippet_support(internal) RETURNS internal
  AS 'MODULE_PATHNAME', 'winnow_snippet_support' LANGUAGE c STRICT;

-- `searched` has the texts that the queries searched, which tell what made the row match.
CREATE FUNCTION winnow.highlight(
    col text, queries winnow.bound_query[], fields integer[],
    start_tag text, end_tag text, max_chars integer, escape_html boolean,
    searched text[] DEFAULT '{}')
  RETURNS text
  AS 'MODULE_PATHNAME', 'winnow_highlight' LANGUAGE c STABLE STRICT PARALLEL SAFE COST 400;

CREATE FUNCTION winnow.snippet(
    col text, start_tag text DEFAULT '<b>', end_tag text DEFAULT '</b>',
    max_chars integer DEFAULT 150, escape_html boolean DEFAULT true)
  RETURNS text
  AS 'MODULE_PATHNAME', 'winnow_snippet' LANGUAGE c STABLE STRICT PARALLEL SAFE
  SUPPORT winnow.snippet_support;

CREATE FUNCTION winnow.snippet(
    col text, query winnow.query, start_tag text DEFAULT '<b>', end_tag text DEFAULT '</b>',
    max_chars integer DEFAULT 150, escape_html boolean DEFAULT true)
  RETURNS text
  AS 'MODULE_PATHNAME', 'winnow_snippet' LANGUAGE c STABLE STRICT PARALLEL SAFE
  SUPPORT winnow.snippet_support;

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

-- The passages of an array or a jsonb: each function above that makes any, with another first type.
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

