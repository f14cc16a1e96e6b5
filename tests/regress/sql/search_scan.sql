-- Which shapes of query the search scan takes, and what it leaves to PostgreSQL.
CREATE TABLE items (
  id int PRIMARY KEY, body text, title text, votes int, at timestamptz, source text, outside int);
INSERT INTO items
SELECT n, repeat('memory ', n % 3) || repeat('leak ', n % 5 / 4) || 'word' || n % 50, 'title' || n % 9,
  n % 40, timestamptz '2020-01-01 UTC' + n * interval '1 hour', 'source' || n % 7, n % 10
FROM generate_series(1, 10000) n;
CREATE INDEX items_search ON items USING winnow (body, title, votes, at, source winnow.keyword_ops);
VACUUM ANALYZE items;

-- By score, by a fast field, and by several keys.
EXPLAIN (COSTS OFF)
SELECT id, winnow.score(id) FROM items WHERE body ||| 'memory leak' AND votes > 10
ORDER BY 2 DESC LIMIT 10;
EXPLAIN (COSTS OFF)
SELECT id FROM items WHERE body ||| 'memory leak' ORDER BY at DESC NULLS LAST LIMIT 10;
EXPLAIN (COSTS OFF)
SELECT id, winnow.score(id) FROM items WHERE body ||| 'leak' OR title ||| 'title3'
ORDER BY source COLLATE "C", winnow.score(id) DESC, at LIMIT 10;
EXPLAIN (COSTS OFF)
SELECT id FROM items WHERE body ||| 'leak' ORDER BY winnow.score(id) * ln(2 + votes) DESC LIMIT 10;

-- Unordered.
EXPLAIN (COSTS OFF)
SELECT id, winnow.score(id) FROM items WHERE body ||| 'word7';

-- A filter and a sort key outside the index.
EXPLAIN (COSTS OFF)
SELECT id FROM items WHERE body ||| 'memory' AND outside < 5 ORDER BY at DESC, id LIMIT 10;

-- A join reads the best hits only until it has enough.
EXPLAIN (COSTS OFF)
SELECT a.id, b.title FROM items a JOIN items b ON b.id = a.outside
WHERE a.body ||| 'memory' ORDER BY winnow.score(a.id) DESC LIMIT 10;

-- Words from another table, and from parameters.
EXPLAIN (COSTS OFF)
SELECT words, id FROM (VALUES ('leak'), ('word7')) v (words),
  LATERAL (SELECT id FROM items WHERE body ||| words ORDER BY winnow.score(id) DESC LIMIT 3) best;
SET plan_cache_mode = force_generic_plan;
PREPARE best AS
SELECT id FROM items WHERE body ||| $1 AND votes > $2 ORDER BY winnow.score(id) DESC LIMIT $3;
EXPLAIN (COSTS OFF) EXECUTE best('leak', 10, 3);
EXECUTE best('leak', 10, 3);
RESET plan_cache_mode;

-- A unique key is the B-tree's, whose row is then looked up.
EXPLAIN (COSTS OFF)
SELECT winnow.score(id) FROM items WHERE id = 4 AND body ||| 'leak';

-- A row that matches no search scores 0.
SELECT id, winnow.score(id) > 0 AS scored FROM items
WHERE id IN (4, 5) AND (body ||| 'leak' OR votes = 5) ORDER BY id;

-- Where a score has no meaning.
SELECT winnow.score(id) FROM items WHERE votes = 1;
SELECT winnow.score(id) FROM (SELECT DISTINCT id FROM items WHERE body ||| 'leak') hits;
SELECT winnow.score(id) FROM items WHERE source ||| 'source1';
SELECT winnow.score(1);
SET winnow.top_k_algorithm = fastest;
