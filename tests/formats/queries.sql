-- One query a line. A fixture keeps the answers of the version that wrote it.

-- Postings, bitmaps, norms and positions
SELECT count(*) FROM items WHERE body ||| 'common';
SELECT id FROM items WHERE body ||| 'sparse7 single501 single4501' ORDER BY id;
SELECT id FROM items WHERE body &&& 'word3 sparse23 leaks' ORDER BY id;
SELECT count(*) FROM items WHERE body ### 'memory leaking';
SELECT id FROM items WHERE body ### 'word9 sparse49' ORDER BY id;
SELECT id FROM items WHERE body @@@ 'singl* -word2' ORDER BY id;
SELECT count(*) FROM items WHERE body @@@ winnow.fuzzy('wrod1');
SELECT count(*) FROM items WHERE title ### 'cafe au';
SELECT count(*) FROM items WHERE title ||| 'strasse' OR symbol &&& 'write page';
SELECT id, winnow.score(id) FROM items WHERE body ||| 'memory word5 sparse7 echo' ORDER BY 2 DESC, id LIMIT 50;
SELECT id, winnow.score(id) FROM items WHERE body ### 'leaking memory' AND id > 4700 ORDER BY 2 DESC, id LIMIT 50;
SELECT id, winnow.score(id) FROM items WHERE ARRAY[title, symbol] ||| 'cafe page' ORDER BY 2 DESC, id LIMIT 20;

-- Each kind of field, as a filter
SELECT count(*) FROM items WHERE body IS NULL;
SELECT count(*) FROM items WHERE source = 'source 2' OR source IS NULL;
SELECT count(*) FROM items WHERE tags @> '{green}' AND NOT tags && '{blue}';
SELECT count(*) FROM items WHERE id BETWEEN 900 AND 4850 AND small < -1;
SELECT id FROM items WHERE votes NOT BETWEEN 0 AND 15 ORDER BY id;
SELECT count(*) FROM items WHERE ratio > 1;
SELECT count(*) FROM items WHERE weight <= 0.1;
SELECT count(*) FROM items WHERE price = 2.5 OR amount BETWEEN 0 AND 1;
SELECT count(*) FROM items WHERE flag;
SELECT count(*) FROM items WHERE day > '2020-02-01' OR seen < '2000-01-01';
SELECT count(*) FROM items WHERE key = 'c4ca4238-a0b9-2382-0dcc-509a6f75849b';
SELECT count(*) FROM items WHERE mood >= 'calm';
SELECT count(*) FROM items WHERE specs @> '{"b": {"c": "x"}}';
SELECT count(*) FROM items WHERE specs @> '{"a": [2.5]}' OR specs ? 'plain';

-- And as a value
SELECT source, mood, flag, count(*), sum(votes), sum(small) FROM items WHERE body ||| 'common' GROUP BY 1, 2, 3 ORDER BY 1, 2, 3;
SELECT key, price, count(*), min(day), max(day), max(seen) FROM items WHERE body ||| 'memory' GROUP BY 1, 2 ORDER BY 1, 2;
SELECT winnow.facet(tags, 5) FROM items WHERE body ||| 'common';
SELECT id, sent FROM items WHERE body ||| 'word1' ORDER BY sent DESC, id LIMIT 20;

-- Every value of the columnar table, its zone maps, and an index on it
SELECT count(*), md5(string_agg(archive::text, ',' ORDER BY id)) FROM archive;
SELECT count(*), sum(length(letter)) FROM archive WHERE id BETWEEN 2000 AND 2100;
SELECT count(*) FROM archive WHERE sent > '2024-01-19' AND votes IS NULL;
SELECT id, source FROM archive WHERE title ||| 'lait' ORDER BY winnow.score(id) DESC, id LIMIT 10;

-- Arrays of integers and uuids, and the strings of arrays and jsonb
SELECT count(*) FROM lists WHERE readers @> '{-1, 5000000000}' OR keys && '{c4ca4238-a0b9-2382-0dcc-509a6f75849b}';
SELECT winnow.facet(readers, 9), winnow.facet(keys, 9) FROM lists WHERE topics ||| 'memory';
SELECT count(*) FROM lists WHERE topics @@@ '"leaks memory" -"memory word3"~1000';
SELECT id, winnow.score(id) FROM lists WHERE specs @@@ 'colour:"dark red" parts.name:l*' ORDER BY 2 DESC, id LIMIT 80;
SELECT count(*) FROM lists WHERE specs @@@ (repeat('k', 300) || ':red');
