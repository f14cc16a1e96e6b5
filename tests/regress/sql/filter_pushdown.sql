-- Which conditions the index answers, and which stay with PostgreSQL.
SET TimeZone = 'UTC';
SET DateStyle = 'ISO';
CREATE TYPE state AS ENUM ('draft', 'live', 'gone');
CREATE TABLE posts (
  id int PRIMARY KEY, body text, votes int, price numeric, ratio real, flag bool, day date,
  made timestamptz, site varchar(20), tags varchar[], state state, doc jsonb, other int
);
INSERT INTO posts
SELECT n, 'common word' || n % 100, n % 50, n / 4.0, n / 8.0, n % 2 = 0, date '2024-01-01' + n,
       timestamptz '2024-01-01' + n * interval '1 hour', 'site' || n % 7, ARRAY['t' || n % 9],
       'live', jsonb_build_object('size', n % 5), n
FROM generate_series(1, 10000) n;
CREATE INDEX posts_all ON posts USING winnow (body, id, votes, price, ratio, flag, day, made,
  site winnow.keyword_ops, tags, state, doc, ((doc ->> 'size')::int));
VACUUM ANALYZE posts;

CREATE FUNCTION scan_of(query text) RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE plan jsonb;
BEGIN
  EXECUTE 'EXPLAIN (FORMAT JSON) ' || query INTO plan;
  RETURN plan -> 0 -> 'Plan';
END $$;

CREATE FUNCTION split(condition text, OUT in_index text, OUT outside text)
LANGUAGE sql SET enable_seqscan = off SET enable_indexscan = off SET enable_bitmapscan = off AS $$
  SELECT scan ->> 'Index Cond', scan ->> 'Filter'
  FROM scan_of('SELECT * FROM posts WHERE ' || condition) scan
$$;

\pset format unaligned
\pset fieldsep '  |  '
SELECT condition, (split(condition)).* FROM unnest(ARRAY[
  $$votes BETWEEN 1 AND 2$$,
  $$10 < votes$$,
  $$votes > 10.5$$,
  $$votes > 10.5::float8$$,
  $$votes NOT IN (1, 2)$$,
  $$votes IS DISTINCT FROM 3$$,
  $$ratio < 0.5 AND price >= 3$$,
  $$NOT flag$$,
  $$flag IS NOT TRUE$$,
  $$day > now()$$,
  $$made < date '2024-02-01'$$,
  $$(made, id) < ('2024-02-01', 7)$$,
  $$site IN ('a', 'b') OR state > 'draft'$$,
  $$site LIKE 'si%'$$,
  $$site = current_user$$,
  $$'t1' = ANY (tags) AND NOT tags && '{t2}'$$,
  $$doc @> '{"size": 1}' AND doc ? 'size'$$,
  $$(doc ->> 'size')::int = 2$$,
  $$coalesce(votes, 0) < 3 AND NOT coalesce(flag, false)$$,
  $$site = coalesce(NULL, site)$$,
  $$CASE WHEN current_user = 'admin' THEN true ELSE flag END$$,
  $$body IS NULL OR tags IS NOT NULL$$
]) condition;

-- These stay outside, in whole or in part.
SELECT condition, (split('flag AND (' || condition || ')')).* FROM unnest(ARRAY[
  $$other = 1$$,
  $$votes = id$$,
  $$votes + 1 = 2$$,
  $$votes > random()$$,
  $$coalesce(votes, other) = 1$$,
  $$CASE WHEN flag THEN votes = 1 END$$,
  $$price > 1.5::float8$$,
  $$site LIKE '%1'$$,
  $$body = 'common'$$,
  $$votes = 1 OR other = 1$$,
  $$(votes = 1 AND other = 1) OR votes = 2$$,
  $$(made, other) < ('2024-02-01', 7)$$
]) condition;

-- Parameters of a generic plan.
SET plan_cache_mode = force_generic_plan;
PREPARE optional (int, text[]) AS
  SELECT * FROM posts WHERE ($1 IS NULL OR votes = $1) AND site = ANY ($2);
SELECT scan_of($$EXECUTE optional (1, '{}')$$) ->> 'Index Cond' AS in_index;
PREPARE defaulted (int, bool) AS
  SELECT * FROM posts WHERE votes = coalesce($1, votes) AND (body ||| 'word7') = $2;
SELECT scan_of($$EXECUTE defaulted (1, true)$$) ->> 'Index Cond' AS in_index;
RESET plan_cache_mode;

-- Row estimates follow the words.
SELECT words, scan_of(format('SELECT * FROM posts WHERE body @@@ %L', words)) -> 'Plan Rows' AS rows
FROM unnest(ARRAY['common', 'word7', 'word7 OR word8', 'common -word7', 'absent']) words;

-- A unique key goes to its B-tree, a search to the winnow index, and most of the table to neither.
SELECT condition, coalesce(scan ->> 'Index Name', scan ->> 'Index',
                           scan #>> '{Plans,0,Index Name}', scan ->> 'Node Type') AS chosen
FROM unnest(ARRAY[
  $$id = 5$$,
  $$id = 5 AND body ||| 'common'$$,
  $$body ||| 'word7'$$,
  $$votes = 3 AND site = 'site1'$$,
  $$votes > 1$$
]) condition, scan_of('SELECT * FROM posts WHERE ' || condition) scan;

-- A partial index serves only queries that imply its predicate, which is then not tested again.
DROP INDEX posts_all;
CREATE INDEX posts_some ON posts USING winnow (body, votes) WHERE other > 9000;
SELECT condition, (split(condition)).* FROM unnest(ARRAY[
  $$votes = 1 AND other > 9000$$,
  $$votes = 1 AND other > 9500$$
]) condition;
SELECT scan_of('SELECT * FROM posts WHERE votes = 1 AND other > 8000') ->> 'Node Type' AS chosen;

-- A partition's columns may be in another order than its parent's.
CREATE TABLE parent (a int, b int) PARTITION BY RANGE (a);
CREATE TABLE child (dropped int, b int, a int);
ALTER TABLE child DROP dropped;
ALTER TABLE parent ATTACH PARTITION child DEFAULT;
INSERT INTO parent SELECT n, -n FROM generate_series(1, 100) n;
CREATE INDEX ON parent USING winnow (a, (b * 2));
SET enable_seqscan = off;
SET enable_indexscan = off;
SET enable_bitmapscan = off;
SELECT scan_of('SELECT * FROM parent WHERE a > 1 AND b * 2 > -7') ->> 'Index Cond' AS in_index;
SELECT * FROM parent WHERE a > 1 AND b * 2 > -7;
