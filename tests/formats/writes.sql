-- Fills the relations of schema.sql with every structure that the format has.

-- A segment of more than one window and one group of skip entries, and a small one.
INSERT INTO items SELECT * FROM sample(1, 4600);
ALTER INDEX items_idx SET (target_segment_count = 1);
REINDEX INDEX items_idx;
ALTER INDEX items_idx SET (target_segment_count = 4);
SET winnow.background_merge = off;
INSERT INTO items SELECT * FROM sample(4601, 4800);

-- Groups from before and after the column `letter` has a dictionary.
INSERT INTO archive
SELECT s.*, CASE WHEN id % 50 <> 0 THEN id || repeat(' dear ' || source || ', ' || body, 24) END
FROM sample(101, 4100) AS s;
INSERT INTO archive SELECT s.*, id || repeat(body, 20) FROM sample(4101, 4700) AS s;

-- Deleted docs, scattered and in a run, and groups with rows missing.
DELETE FROM items WHERE id % 37 = 0 OR id BETWEEN 1000 AND 1200;
DELETE FROM archive WHERE id % 37 = 0;
VACUUM items, archive;

-- Pending rows, plain rows, and docs whose rows are gone.
INSERT INTO items SELECT * FROM sample(4801, 4900);
UPDATE archive SET letter = 'changed' WHERE id % 500 = 0;
DELETE FROM items WHERE id % 1000 = 2;

-- Arrays and jsonb, in a segment and pending.
INSERT INTO lists SELECT * FROM sample_lists(1, 200);
REINDEX INDEX lists_idx;
INSERT INTO lists SELECT * FROM sample_lists(201, 220);
