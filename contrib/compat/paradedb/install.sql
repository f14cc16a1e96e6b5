\echo Use "CREATE EXTENSION pg_winnow_paradedb" to load this file. \quit

-- Others may be able to create functions and operators in the target schema, and a closer match
-- there would run as the superuser. CREATE EXTENSION restores the path.
SET LOCAL search_path = pg_catalog, pg_temp;

DO $$
BEGIN
  IF EXISTS (SELECT FROM pg_extension WHERE extname = 'pg_search') THEN
    RAISE duplicate_object USING
      MESSAGE = 'pg_winnow_paradedb and pg_search cannot be in one database',
      DETAIL = 'They define the same names.',
      HINT = 'Drop pg_search and its indexes first.';
  END IF;
END
$$;

CREATE SCHEMA pdb;
GRANT USAGE ON SCHEMA pdb TO PUBLIC;

CREATE FUNCTION pdb.handler(internal) RETURNS index_am_handler
  AS 'MODULE_PATHNAME', 'winnow_paradedb_handler' LANGUAGE c;

CREATE ACCESS METHOD paradedb TYPE INDEX HANDLER pdb.handler;
COMMENT ON ACCESS METHOD paradedb IS 'a winnow index, declared as in ParadeDB';

-- An operator class belongs to one access method, so this one gets a copy of each of winnow's.
DO $$
DECLARE
  method CONSTANT oid := (SELECT oid FROM pg_am WHERE amname = 'winnow');
  family record;
  member record;
BEGIN
  FOR family IN SELECT * FROM pg_opfamily WHERE opfmethod = method
                  AND opfnamespace = 'winnow'::regnamespace LOOP
    EXECUTE format('CREATE OPERATOR FAMILY pdb.%I USING paradedb', family.opfname);
    FOR member IN SELECT * FROM pg_opclass WHERE opcfamily = family.oid AND opcdefault LOOP
      EXECUTE format(
        'CREATE OPERATOR CLASS pdb.%I DEFAULT FOR TYPE %2$s USING paradedb FAMILY pdb.%3$I
           AS STORAGE %2$s',
        replace(member.opcname, 'default_', ''), member.opcintype::regtype, family.opfname);
    END LOOP;
    -- No class here searches an array or a jsonb.
    FOR member IN SELECT * FROM pg_amop WHERE amopfamily = family.oid
                    AND (family.opfname <> 'text_ops' OR amoplefttype = 'text'::regtype) LOOP
      EXECUTE format('ALTER OPERATOR FAMILY pdb.%I USING paradedb ADD OPERATOR %s %s',
        family.opfname, member.amopstrategy, member.amopopr::regoperator);
    END LOOP;
  END LOOP;
END
$$;

-- Tokenizers. Each is a type that is stored as text is, and whose modifier holds its options. An
-- index on a cast to one is therefore an index on the column itself.
CREATE FUNCTION pdb.filters_in(cstring[]) RETURNS integer
  AS 'MODULE_PATHNAME', 'winnow_paradedb_filters_in' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;

CREATE FUNCTION pdb.grams_in(cstring[]) RETURNS integer
  AS 'MODULE_PATHNAME', 'winnow_paradedb_grams_in' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;

CREATE FUNCTION pdb.unsupported_in(cstring[]) RETURNS integer
  AS 'MODULE_PATHNAME', 'winnow_paradedb_unsupported_in' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;

CREATE FUNCTION pdb.modifier_out(integer) RETURNS cstring
  AS 'MODULE_PATHNAME', 'winnow_paradedb_modifier_out' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;

CREATE FUNCTION pdb.analyzer(internal, integer) RETURNS text
  AS 'MODULE_PATHNAME', 'winnow_paradedb_analyzer' LANGUAGE c STABLE STRICT PARALLEL SAFE;

DO $$
DECLARE
  attributes CONSTANT text := 'IMMUTABLE STRICT PARALLEL SAFE';
  name text;
  modifier text;
BEGIN
  FOR name, modifier IN VALUES
    ('unicode_words', 'filters'), ('simple', 'filters'), ('icu', 'filters'),
    ('whitespace', 'filters'), ('source_code', 'filters'), ('ngram', 'grams'),
    ('literal', 'unsupported'),
    -- These exist so that the error says what to do.
    ('literal_normalized', 'unsupported'), ('regex_pattern', 'unsupported'),
    ('edge_ngram', 'unsupported'), ('chinese_compatible', 'unsupported'),
    ('lindera', 'unsupported'), ('jieba', 'unsupported'), ('alias', 'unsupported'),
    ('boost', 'unsupported'), ('const', 'unsupported'), ('fuzzy', 'unsupported'),
    ('slop', 'unsupported')
  LOOP
    EXECUTE format(
      'CREATE TYPE pdb.%1$s;
       CREATE FUNCTION pdb.%1$s_in(cstring) RETURNS pdb.%1$s AS ''textin'' LANGUAGE internal %3$s;
       CREATE FUNCTION pdb.%1$s_out(pdb.%1$s) RETURNS cstring AS ''textout'' LANGUAGE internal %3$s;
       CREATE TYPE pdb.%1$s (LIKE = text, INPUT = pdb.%1$s_in, OUTPUT = pdb.%1$s_out,
         TYPMOD_IN = pdb.%2$s_in, TYPMOD_OUT = pdb.modifier_out, COLLATABLE = true);
       CREATE CAST (text AS pdb.%1$s) WITHOUT FUNCTION;
       CREATE CAST (varchar AS pdb.%1$s) WITHOUT FUNCTION',
      name, modifier, attributes);
    CONTINUE WHEN name = 'literal';
    EXECUTE format(
      'CREATE OPERATOR CLASS pdb.%1$s_ops DEFAULT FOR TYPE pdb.%1$s USING paradedb
         FAMILY pdb.text_ops AS FUNCTION 2 pdb.analyzer(internal, integer);
       CREATE FUNCTION pdb.tokens(pdb.%1$s) RETURNS text[]
         AS %2$L, ''winnow_paradedb_tokens'' LANGUAGE c STABLE STRICT PARALLEL SAFE;
       CREATE CAST (pdb.%1$s AS text[]) WITH FUNCTION pdb.tokens(pdb.%1$s)',
      name, 'MODULE_PATHNAME');
  END LOOP;
END
$$;

CREATE OPERATOR CLASS pdb.literal_ops DEFAULT FOR TYPE pdb.literal USING paradedb
  FAMILY pdb.keyword_ops AS STORAGE text;

CREATE FUNCTION pdb.tokens(pdb.literal) RETURNS text[]
  LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE RETURN ARRAY[$1::text];
CREATE CAST (pdb.literal AS text[]) WITH FUNCTION pdb.tokens(pdb.literal);

-- The planner replaces these two as it does winnow.score and winnow.snippet.
CREATE FUNCTION pdb.score(anyelement) RETURNS real
  AS 'MODULE_PATHNAME', 'winnow_score' LANGUAGE c STABLE PARALLEL RESTRICTED
  SUPPORT winnow.score_support;

CREATE FUNCTION pdb.snippet(
    field text, start_tag text DEFAULT '<b>', end_tag text DEFAULT '</b>',
    max_num_chars integer DEFAULT 150, escape_html boolean DEFAULT true)
  RETURNS text
  AS 'MODULE_PATHNAME', 'winnow_snippet' LANGUAGE c STABLE STRICT PARALLEL SAFE
  SUPPORT winnow.snippet_support;

CREATE FUNCTION pdb.regex(pattern text) RETURNS winnow.query
  LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE RETURN winnow.regex(pattern);

-- `key @@@ pdb.all()` is true of every row. `key @@@ 'column:word'` finds the same operator, and
-- the type's input function refuses it.
CREATE TYPE pdb.every_row;

CREATE FUNCTION pdb.every_row_in(cstring) RETURNS pdb.every_row
  AS 'MODULE_PATHNAME', 'winnow_paradedb_key_query_in' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;

CREATE FUNCTION pdb.every_row_out(pdb.every_row) RETURNS cstring
  AS 'textout' LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE;

CREATE TYPE pdb.every_row (LIKE = text, INPUT = pdb.every_row_in, OUTPUT = pdb.every_row_out);

CREATE FUNCTION pdb.all() RETURNS pdb.every_row
  AS 'MODULE_PATHNAME', 'winnow_paradedb_all' LANGUAGE c IMMUTABLE PARALLEL SAFE;

-- A NULL query matches nothing. Not STRICT, since a row whose key is NULL is still a row.
CREATE FUNCTION pdb.is_row(anyelement, pdb.every_row) RETURNS boolean
  AS 'SELECT CASE WHEN $2 IS NOT NULL THEN true END' LANGUAGE sql IMMUTABLE PARALLEL SAFE;

CREATE OPERATOR @extschema@.@@@ (
  LEFTARG = anyelement, RIGHTARG = pdb.every_row, FUNCTION = pdb.is_row);
