-- The operator classes. am/values/operator_class.hpp names the strategy numbers.

-- Declared for any type so that one name serves text, arrays of it and jsonb; a build refuses the rest.
CREATE OPERATOR CLASS winnow.text_ops FOR TYPE anyelement USING winnow AS
  OPERATOR 13 winnow.@@@ (text, winnow.bound_query),
  OPERATOR 14 winnow.@@~ (text, winnow.bound_query),
  FUNCTION 1 winnow.text_options(internal);

CREATE OPERATOR CLASS winnow.default_text_ops DEFAULT FOR TYPE text USING winnow
  FAMILY winnow.text_ops AS FUNCTION 1 winnow.text_options(internal);

ALTER OPERATOR FAMILY winnow.text_ops USING winnow ADD
  OPERATOR 13 winnow.@@@ (text[], winnow.bound_query),
  OPERATOR 14 winnow.@@~ (text[], winnow.bound_query),
  OPERATOR 13 winnow.@@@ (jsonb, winnow.bound_query),
  OPERATOR 14 winnow.@@~ (jsonb, winnow.bound_query);

-- Likewise, for text and arrays.
CREATE OPERATOR CLASS winnow.keyword_ops FOR TYPE anyelement USING winnow AS
  OPERATOR 7 @> (anyarray, anyarray),
  OPERATOR 8 && (anyarray, anyarray),
  OPERATOR 12 ^@ (text, text);

CREATE OPERATOR CLASS winnow.keyword_array_ops DEFAULT FOR TYPE anyarray USING winnow
  FAMILY winnow.keyword_ops AS STORAGE anyarray;

CREATE OPERATOR CLASS winnow.jsonb_ops DEFAULT FOR TYPE jsonb USING winnow AS
  OPERATOR 7 @> (jsonb, jsonb),
  OPERATOR 9 ? (jsonb, text),
  OPERATOR 10 ?| (jsonb, text[]),
  OPERATOR 11 ?& (jsonb, text[]);

-- Each ordered type gets a default class, and its family the six comparisons between its types.
DO $$
DECLARE
  add_comparisons CONSTANT text := 'ALTER OPERATOR FAMILY winnow.%I USING winnow ADD
    OPERATOR 1 pg_catalog.< (%2$s, %3$s), OPERATOR 2 pg_catalog.<= (%2$s, %3$s),
    OPERATOR 3 pg_catalog.= (%2$s, %3$s), OPERATOR 4 pg_catalog.>= (%2$s, %3$s),
    OPERATOR 5 pg_catalog.> (%2$s, %3$s), OPERATOR 6 pg_catalog.<> (%2$s, %3$s)';
  family text;
  types text[];
  left_type text;
  right_type text;
BEGIN
  FOR family, types IN VALUES
    ('integer_ops', '{int2, int4, int8}'::text[]),
    ('float_ops', '{float4, float8}'),
    ('datetime_ops', '{date, timestamp, timestamptz}'),
    ('numeric_ops', '{numeric}'),
    ('bool_ops', '{bool}'),
    ('uuid_ops', '{uuid}'),
    ('enum_ops', '{anyenum}')
  LOOP
    EXECUTE format('CREATE OPERATOR FAMILY winnow.%I USING winnow', family);
    FOREACH left_type IN ARRAY types LOOP
      EXECUTE format(
        'CREATE OPERATOR CLASS winnow.%I DEFAULT FOR TYPE %2$s USING winnow
           FAMILY winnow.%3$I AS STORAGE %2$s',
        replace(left_type, 'any', '') || '_ops', left_type, family);
      FOREACH right_type IN ARRAY types LOOP
        EXECUTE format(add_comparisons, family, left_type, right_type);
      END LOOP;
    END LOOP;
  END LOOP;

  EXECUTE format(add_comparisons, 'keyword_ops', 'text', 'text');
  EXECUTE format(add_comparisons, 'keyword_ops', 'text', 'name');
END
$$;

-- The planner asks the index how many rows a search matches.
CREATE FUNCTION winnow.search_selectivity(internal, oid, internal, integer) RETURNS float8
  AS 'MODULE_PATHNAME', 'winnow_search_selectivity' LANGUAGE c STABLE STRICT PARALLEL SAFE;

ALTER OPERATOR winnow.@@@ (text, winnow.bound_query) SET (RESTRICT = winnow.search_selectivity);
ALTER OPERATOR winnow.@@~ (text, winnow.bound_query) SET (RESTRICT = winnow.search_selectivity);
ALTER OPERATOR winnow.@@@ (text[], winnow.bound_query) SET (RESTRICT = winnow.search_selectivity);
ALTER OPERATOR winnow.@@~ (text[], winnow.bound_query) SET (RESTRICT = winnow.search_selectivity);

ALTER OPERATOR winnow.@@@ (jsonb, winnow.bound_query) SET (RESTRICT = winnow.search_selectivity);
ALTER OPERATOR winnow.@@~ (jsonb, winnow.bound_query) SET (RESTRICT = winnow.search_selectivity);
