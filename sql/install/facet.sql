-- The aggregates winnow.facet and winnow.value_counts.

CREATE FUNCTION winnow.facet_add(internal, anyelement, integer) RETURNS internal
  AS 'MODULE_PATHNAME', 'winnow_facet_add' LANGUAGE c IMMUTABLE PARALLEL SAFE;
CREATE FUNCTION winnow.facet_combine(internal, internal) RETURNS internal
  AS 'MODULE_PATHNAME', 'winnow_facet_combine' LANGUAGE c IMMUTABLE PARALLEL SAFE;
CREATE FUNCTION winnow.facet_serialize(internal) RETURNS bytea
  AS 'MODULE_PATHNAME', 'winnow_facet_serialize' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION winnow.facet_deserialize(bytea, internal) RETURNS internal
  AS 'MODULE_PATHNAME', 'winnow_facet_deserialize' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION winnow.facet_finish(internal) RETURNS jsonb
  AS 'MODULE_PATHNAME', 'winnow_facet_finish' LANGUAGE c STABLE PARALLEL SAFE;

CREATE AGGREGATE winnow.facet(anyelement, integer) (
  STYPE = internal,
  SSPACE = 4096,
  SFUNC = winnow.facet_add,
  COMBINEFUNC = winnow.facet_combine,
  SERIALFUNC = winnow.facet_serialize,
  DESERIALFUNC = winnow.facet_deserialize,
  FINALFUNC = winnow.facet_finish,
  PARALLEL = SAFE);

COMMENT ON AGGREGATE winnow.facet(anyelement, integer) IS
  'the most frequent values, with their counts';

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
