-- The index's options, and who may call winnow.segments, winnow.merge and winnow.verify on what.
CREATE TABLE docs (id int, body text, tags text[]);
INSERT INTO docs SELECT n, 'word ' || n FROM generate_series(1, 1000) n;
CREATE INDEX ON docs USING winnow (body) WITH (target_segment_count = 0);
CREATE INDEX ON docs USING winnow (body) WITH (segments = 2);
CREATE INDEX ON docs USING winnow (body) WITH (partition_by = id);
CREATE INDEX ON docs USING winnow (body) WITH (partition_by = body);
CREATE INDEX docs_idx ON docs USING winnow (body, id) WITH (partition_by = ctid, target_segment_count = 2);
SELECT docs, deleted, first_page, last_page, bytes > 0 AS stored FROM winnow.segments('docs_idx');

-- A bad name is refused later too. One that escapes the check stops only winnow.merge.
ALTER INDEX docs_idx SET (partition_by = nothing);
ALTER EVENT TRIGGER winnow_follow_ddl DISABLE;
ALTER INDEX docs_idx SET (partition_by = nothing, target_segment_count = 1);
ALTER EVENT TRIGGER winnow_follow_ddl ENABLE ALWAYS;
SELECT winnow.merge('docs_idx');
DELETE FROM docs WHERE id % 2 = 0;
VACUUM docs;
SELECT docs, deleted FROM winnow.segments('docs_idx');
ALTER INDEX docs_idx RESET (partition_by);

CREATE INDEX docs_btree ON docs (id);
SELECT winnow.verify('docs_btree');
SELECT winnow.merge('docs');
SELECT * FROM winnow.segments(0);

CREATE ROLE regress_maintenance;
SET ROLE regress_maintenance;
SELECT count(*) FROM winnow.segments('docs_idx');
RESET ROLE;
GRANT ALL ON docs TO regress_maintenance;
SET ROLE regress_maintenance;
SELECT count(*) FROM winnow.segments('docs_idx');
SELECT winnow.merge('docs_idx');
SELECT winnow.verify('docs_idx');
RESET ROLE;

-- Index expressions run as the table's owner, whoever asks.
ALTER TABLE docs OWNER TO regress_maintenance;
CREATE FUNCTION as_owner(n int) RETURNS int LANGUAGE plpgsql IMMUTABLE AS $$
BEGIN
  ASSERT current_user = 'regress_maintenance';
  RETURN n;
END $$;
CREATE INDEX docs_expression ON docs USING winnow (as_owner(id)) WHERE id > 500;
SELECT winnow.verify('docs_expression');

-- A function that changes its answers leaves an index that disagrees with its table.
CREATE OR REPLACE FUNCTION as_owner(n int) RETURNS int LANGUAGE plpgsql IMMUTABLE AS $$
BEGIN
  RETURN CASE WHEN n = 777 THEN 0 ELSE n END;
END $$;
SELECT winnow.verify('docs_expression');
DROP TABLE docs;
DROP ROLE regress_maintenance;

-- So does a row that the index has and should not, or lacks, or has with other words.
CREATE TABLE notes AS SELECT n AS id, 'one two' AS body FROM generate_series(1, 3) n;
CREATE FUNCTION wanted(int) RETURNS bool LANGUAGE plpgsql IMMUTABLE AS 'BEGIN RETURN $1 < 3; END';
CREATE FUNCTION shown(text) RETURNS text LANGUAGE plpgsql IMMUTABLE AS 'BEGIN RETURN $1; END';
CREATE INDEX notes_idx ON notes USING winnow (shown(body)) WHERE wanted(id);
SELECT winnow.verify('notes_idx');
BEGIN;
CREATE OR REPLACE FUNCTION wanted(int) RETURNS bool LANGUAGE plpgsql IMMUTABLE AS 'BEGIN RETURN $1 < 2; END';
SELECT winnow.verify('notes_idx');
ROLLBACK;
BEGIN;
CREATE OR REPLACE FUNCTION wanted(int) RETURNS bool LANGUAGE plpgsql IMMUTABLE AS 'BEGIN RETURN true; END';
SELECT winnow.verify('notes_idx');
ROLLBACK;
CREATE OR REPLACE FUNCTION shown(text) RETURNS text LANGUAGE plpgsql IMMUTABLE AS 'BEGIN RETURN ''two one''; END';
SELECT winnow.verify('notes_idx');

-- On a partitioned index each function works on all partitions.
CREATE TABLE log (day int, body text) PARTITION BY RANGE (day);
CREATE TABLE log_1 PARTITION OF log FOR VALUES FROM (0) TO (10);
CREATE TABLE log_2 PARTITION OF log FOR VALUES FROM (10) TO (30);
CREATE INDEX log_idx ON log USING winnow (body);
INSERT INTO log SELECT n, 'entry' FROM generate_series(0, 29) n;
SELECT winnow.merge('log_idx'), winnow.verify('log_idx');
SELECT stored_in, docs FROM winnow.segments('log_idx');
