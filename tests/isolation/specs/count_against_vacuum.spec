# A count trusts the visibility map. It must not count a dead row whose page VACUUM marks all-visible
# after the count has fixed its docs, nor a row that is inserted on an all-visible page meanwhile.

setup
{
  CREATE TABLE docs (id int, body text) WITH (autovacuum_enabled = off);
  INSERT INTO docs SELECT n, 'word' FROM generate_series(1, 1000) n;
  CREATE INDEX docs_idx ON docs USING winnow (body);
}
teardown { DROP TABLE docs; }

session counter
setup { SET winnow.pause_points = on; SET enable_seqscan = off; }
step count { SELECT count(*) FROM docs WHERE body ||| 'word'; }

session writer
step hold { DO $$ BEGIN PERFORM pg_advisory_lock(hashtext('count: docs fixed')); END $$; }
step delete { DELETE FROM docs WHERE id % 10 = 0; }
step insert { INSERT INTO docs VALUES (0, 'word'); }
step insert_dead { BEGIN; INSERT INTO docs VALUES (0, 'word'); ROLLBACK; }
step vacuum { VACUUM docs; }
step release { DO $$ BEGIN PERFORM pg_advisory_unlock_all(); END $$; }

permutation delete hold count vacuum release
permutation insert_dead hold count vacuum release
permutation vacuum hold count insert release
