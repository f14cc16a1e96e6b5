-- The search operators. Those that users write are STABLE, because their meaning depends on the
-- column's index. The planner replaces each with a bound operator that carries its analyzer.

CREATE FUNCTION winnow.search_support(internal) RETURNS internal
  AS 'MODULE_PATHNAME', 'winnow_search_support' LANGUAGE c STRICT;

-- IMMUTABLE as to_tsvector(regconfig, text) is, which lets postgres_fdw send them to a shard.
CREATE FUNCTION winnow.bind(words anyelement, operator text, columns text)
  RETURNS winnow.bound_query
  AS 'MODULE_PATHNAME', 'winnow_bind' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;

CREATE FUNCTION winnow.bind_each(words anyarray, operator text, columns text)
  RETURNS winnow.bound_query[]
  AS 'MODULE_PATHNAME', 'winnow_bind_each' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;

-- Each operator takes a column on the left, or ARRAY[several, columns].
DO $$
DECLARE
  side record;
  search record;
BEGIN
  FOR side IN
    SELECT * FROM (VALUES ('text', 'text'), ('text[]', 'array'), ('jsonb', 'jsonb')) AS s(type, name)
  LOOP
    FOR search IN
      SELECT * FROM (VALUES
        ('@extschema@.|||', 'has_any', 'text', 'unbound', 'STABLE'),
        ('@extschema@.&&&', 'has_all', 'text', 'unbound', 'STABLE'),
        ('@extschema@.###', 'has_phrase', 'text', 'unbound', 'STABLE'),
        ('@extschema@.===', 'has_token', 'text', 'unbound', 'STABLE'),
        ('@extschema@.@@@', 'matches', 'text', 'unbound', 'STABLE'),
        ('@extschema@.@@@', 'matches', 'winnow.query', 'unbound', 'STABLE'),
        -- Only making a bound query can fail, never matching a row. Dictionaries cannot promise that.
        ('winnow.@@@', 'matches_bound', 'winnow.bound_query', side.name, 'IMMUTABLE LEAKPROOF'),
        ('winnow.@@~', 'matches_bound_stable', 'winnow.bound_query', side.name || '_stable', 'STABLE')
      ) AS s(operator, function, operand, symbol, attributes)
    LOOP
      EXECUTE format(
        'CREATE FUNCTION winnow.%s(%s, %s) RETURNS boolean AS %L, %L LANGUAGE c %s
           STRICT PARALLEL SAFE COST 100 %s',
        search.function, side.type, search.operand,
        'MODULE_PATHNAME', 'winnow_search_' || search.symbol, search.attributes,
        CASE search.symbol WHEN 'unbound' THEN 'SUPPORT winnow.search_support' END);
      EXECUTE format(
        'CREATE OPERATOR %s (LEFTARG = %s, RIGHTARG = %s, FUNCTION = winnow.%s,
           RESTRICT = contsel, JOIN = contjoinsel)',
        search.operator, side.type, search.operand, search.function);
    END LOOP;
  END LOOP;
END
$$;

