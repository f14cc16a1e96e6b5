-- The table that the examples search.
CREATE EXTENSION IF NOT EXISTS pg_winnow;

CREATE TABLE posts (id integer PRIMARY KEY, body text, project text, votes integer);
INSERT INTO posts
SELECT n,
       (ARRAY['Fix', 'Test', 'Explain'])[n % 3 + 1] || ' the ' ||
       (ARRAY['memory leak', 'slow query', 'leaking socket', 'lost lock', 'crash'])[n % 5 + 1] ||
       repeat(' again', n % 7),
       (ARRAY['client', 'server', 'server', 'tools'])[n % 4 + 1],
       n % 41
FROM generate_series(1, 5000) n;

CREATE INDEX posts_search ON posts USING winnow
  (body winnow.text_ops(language='english'), project winnow.keyword_ops, votes);
VACUUM ANALYZE posts;
