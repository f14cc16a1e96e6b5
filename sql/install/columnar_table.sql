
-- The table access method.

CREATE FUNCTION winnow.columnar_handler(internal) RETURNS table_am_handler
  AS 'MODULE_PATHNAME', 'winnow_columnar_handler' LANGUAGE c;

CREATE ACCESS METHOD winnow_columnar TYPE TABLE HANDLER winnow.columnar_handler;
COMMENT ON ACCESS METHOD winnow_columnar IS 'a heap whose rows are packed into compressed column groups';

CREATE FUNCTION winnow.compression(columnar_table regclass)
  RETURNS TABLE (column_name name, raw_bytes bigint, stored_bytes bigint, dictionary_bytes bigint,
                 packed_rows bigint, plain_rows bigint, groups bigint)
  AS 'MODULE_PATHNAME', 'winnow_compression' LANGUAGE c STRICT PARALLEL RESTRICTED ROWS 10;
COMMENT ON FUNCTION winnow.compression IS
  'how well each column of a columnar table compresses, and how many of its rows are packed';
