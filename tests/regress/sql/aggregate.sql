-- Which aggregates the index computes, and what winnow.facet returns.
CREATE TABLE items (id int NOT NULL, body text, score int, at timestamp, source text, tags text[],
                    amount numeric, other int);
INSERT INTO items
SELECT i, (ARRAY['red fox', 'red hen', 'blue fox'])[i % 3 + 1], nullif(i % 20, 0),
       timestamp '2024-01-01' + i * interval '20 minutes', (ARRAY['git', 'git', 'svn', NULL])[i % 4 + 1],
       ARRAY['a', 'a', 't' || i % 2], 1.50, i
FROM generate_series(1, 6000) i;
CREATE INDEX items_search ON items USING winnow (
    body, score, at, source winnow.keyword_ops, tags winnow.keyword_ops, amount);
VACUUM ANALYZE items;

EXPLAIN (COSTS OFF) SELECT count(*) FROM items WHERE body ||| 'red' AND score > 10;
SELECT count(*) FROM items WHERE body ||| 'red' AND score > 10;

EXPLAIN (COSTS OFF) SELECT source, avg(score) FROM items WHERE body ||| 'red' GROUP BY 1;
SELECT source, count(*), avg(score), min(amount) FROM items WHERE body ||| 'red'
GROUP BY ROLLUP (1) ORDER BY 1, 2;

EXPLAIN (COSTS OFF)
SELECT id, count(*) OVER (), winnow.facet(source, 2) OVER () FROM items
WHERE body ||| 'red' ORDER BY winnow.score(id) DESC LIMIT 2;
SELECT id, count(*) OVER (), winnow.facet(source, 2) OVER () FROM items
WHERE body ||| 'red' ORDER BY winnow.score(id) DESC LIMIT 2;

CREATE FUNCTION is_pushed(query text) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
    plan text;
BEGIN
    EXECUTE 'EXPLAIN (VERBOSE, FORMAT JSON) ' || query INTO plan;
    RETURN plan LIKE '%Winnow Aggregate%';
END $$;

SELECT is_pushed(format('SELECT %s FROM items WHERE body ||| ''red'' %s', outputs, rest)), outputs, rest
FROM (VALUES
    ('count(id), count(tags), count(1)', ''),
    ('count(*) FILTER (WHERE body ||| ''fox'' OR score < 3)', ''),
    ('sum(score) + 1, max(at)', 'HAVING count(*) > 1'),
    ('sum(amount)', ''),
    ('count(CASE WHEN score > 3 THEN 1 END)', ''),
    ('count(DISTINCT source)', ''),
    ('DISTINCT source', ''),
    ('amount::text', 'GROUP BY 1'),
    ('source', 'GROUP BY 1'),
    ('date_trunc(''month'', at), count(*)', 'GROUP BY 1'),
    ('date_bin(''1 week'', at, ''2024-01-01''), count(*)', 'GROUP BY 1'),
    ('width_bucket(amount, 0, 9, 3), count(*)', 'GROUP BY 1'),
    ('upper(source), score, GROUPING(score)', 'GROUP BY CUBE (1, 2)'),
    ('score, winnow.facet(source, 3)', 'GROUP BY 1'),
    ('winnow.facet(tags, 3) FILTER (WHERE score = 1) OVER ()', 'LIMIT 1'),
    ('id, winnow.facet(date_trunc(''year'', at), 3) OVER ()', 'ORDER BY at DESC LIMIT 1'),
    ('count(*)', 'AND other > 5'),
    ('count(other)', ''),
    ('count(*) FILTER (WHERE other > 5)', ''),
    ('stddev(score)', ''),
    ('source || score', 'GROUP BY 1'),
    ('score + random()', 'GROUP BY 1'),
    ('score, winnow.facet(tags, 3)', 'GROUP BY 1'),
    ('score', 'GROUP BY GROUPING SETS (1, 1)'),
    ('count(*) OVER (PARTITION BY source)', 'LIMIT 1'),
    ('count(*) OVER (ROWS UNBOUNDED PRECEDING)', 'LIMIT 1'),
    ('count(*) OVER (), row_number() OVER ()', 'LIMIT 1')) shapes(outputs, rest);

-- Ties go by value with NULL last, and an element counts once a row.
SELECT winnow.facet(v, 3) FROM unnest(ARRAY[NULL, 3, 2, 2, 1]) v;
SELECT winnow.facet(v, 9) FROM unnest(ARRAY[NULL, 'b', NULL, 'a']) v;
SELECT winnow.facet(v, 9) FROM (VALUES ('{1,1,NULL,NULL}'::int[]), ('{{1},{2}}'), ('{}'), (NULL)) t(v);
SELECT winnow.facet(tags, 2) FROM items WHERE body ||| 'hen';
SELECT winnow.facet(v, 1) OVER (ROWS UNBOUNDED PRECEDING) FROM unnest(ARRAY[true, false, true]) v;
SELECT winnow.facet(source, 0), winnow.facet(source, 5) FILTER (WHERE score > 99) FROM items;
SELECT winnow.facet(source, 5) FROM items WHERE body ||| 'absent';

SELECT winnow.facet(source, -1) FROM items WHERE body ||| 'red';
SELECT winnow.facet(other, NULL) FROM items;
SELECT winnow.facet(point(1, 2), 1);
