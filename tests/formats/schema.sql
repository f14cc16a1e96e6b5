-- The relations of a fixture, empty. A reader runs this, and then puts the stored files in place.

-- Rows and indexes store an enum's OIDs, so these are pinned, as pg_upgrade does.
CREATE TYPE mood AS ENUM ('sad', 'calm', 'glad');
UPDATE pg_enum SET oid = 1000000 + 2 * enumsortorder::int WHERE enumtypid = 'mood'::regtype;

CREATE TABLE items (
  id int8, body text, title text, symbol text, source text, tags text[], small int2, votes int4,
  ratio float4, weight float8, price numeric(8, 2), amount numeric, flag bool, day date,
  seen timestamp, sent timestamptz, key uuid, mood mood, specs jsonb
);

CREATE INDEX items_idx ON items USING winnow (
  body winnow.text_ops(language='english'),
  title winnow.text_ops(positions=false, unaccent=true),
  symbol winnow.text_ops(tokenizer='code'),
  source winnow.keyword_ops,
  tags, id, small, votes, ratio, weight, price, amount, flag, day, seen, sent, key, mood, specs
) WITH (target_segment_count = 4);

CREATE TABLE archive (LIKE items, letter text) USING winnow_columnar;
CREATE INDEX archive_idx ON archive USING winnow (title);

-- The same rows for the same numbers. Short cycles keep the stored files small.
CREATE FUNCTION sample(first int, last int) RETURNS SETOF items LANGUAGE sql AS $$
  SELECT n,
    CASE WHEN n % 64 <> 0 THEN
      concat_ws(' ', 'common', repeat('leaking memory ', n % 4), 'the word' || n % 20,
                'sparse' || n % 60, CASE WHEN n % 500 = 1 THEN 'single' || n END,
                CASE WHEN n = 77 THEN repeat('echo ', 300) END)
    END,
    (ARRAY['Café au lait', 'au café', 'Straße', '', NULL])[n % 5 + 1],
    (ARRAY['readPage', 'read_block', 'io.writePage'])[n % 3 + 1],
    nullif('source ' || n % 6, 'source 0'),
    CASE WHEN n % 10 <> 0 THEN (ARRAY['red', 'green', 'blue'])[1:n % 4] END,
    n % 8 - 4,
    CASE n WHEN 5 THEN -2000000000 WHEN 6 THEN 2000000000 ELSE nullif(n % 16, 3) END,
    (ARRAY['-1.5', '0', 'NaN', 'Infinity'])[n % 4 + 1]::float4,
    (ARRAY[-1e300, 0.1, 2.5, NULL])[n % 4 + 1],
    n % 12 * 1.25,
    (ARRAY['-1e20', '0.001', '12345.678', 'NaN', NULL])[n % 5 + 1]::numeric,
    CASE WHEN n % 5 <> 0 THEN n % 2 = 0 END,
    CASE n WHEN 9 THEN 'infinity' ELSE date '2020-01-01' + n / 100 END,
    timestamp '1999-12-31 23:00' + n / 50 * interval '1 minute',
    timestamptz '2024-01-01 00:00+00' + n / 10 * interval '1 hour',
    md5((n % 10)::text)::uuid,
    (enum_range(NULL::mood))[n % 4],
    (ARRAY['{"a": 1, "b": {"c": "x"}}', '{"a": [true, 2.5]}', '"plain"', NULL])[n % 4 + 1]::jsonb
  FROM generate_series(first, last) AS n
$$;

CREATE TABLE lists (id int, readers int8[], keys uuid[], topics text[], specs jsonb);
CREATE INDEX lists_idx ON lists USING winnow (
  readers, keys, topics winnow.text_ops(language='english'), specs winnow.text_ops);

CREATE FUNCTION sample_lists(first int, last int) RETURNS SETOF lists LANGUAGE sql AS $$
  SELECT n, ARRAY[n % 3 - 1, nullif(n % 4, 0) * 5000000000], ARRAY[md5((n % 3)::text)::uuid],
    (ARRAY['leaking memory', 'the word' || n % 5, NULL, 'memory'])[1:n % 5],
    jsonb_build_object('Colour', (ARRAY['red', 'dark red'])[n % 3], repeat('k', 300), 'red',
                       'parts', jsonb_build_array(jsonb_build_object('name', 'lid ' || n % 2), 'dark'))
  FROM generate_series(first, last) AS n
$$;
