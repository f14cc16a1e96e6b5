-- Completions and corrections of typed words, from the rows that the caller may see.
CREATE FUNCTION winnow.suggest(index regclass, "column" text, words text, n integer DEFAULT 5)
  RETURNS TABLE (suggestion text, rows bigint)
  AS 'MODULE_PATHNAME', 'winnow_suggest' LANGUAGE c STABLE STRICT PARALLEL RESTRICTED
  COST 1000 ROWS 5;
