# A backend remembers what it has seen in the table. That must not outlast a change, rest on a
# transaction that has not finished, or be shown to an older snapshot.

setup
{
  CREATE TABLE docs (id int, body text, note int) WITH (autovacuum_enabled = off);
  INSERT INTO docs SELECT n, 'word' FROM generate_series(1, 100) n;
  CREATE INDEX docs_idx ON docs USING winnow (body);
}
teardown { DROP TABLE docs; }

session reader
setup { SET enable_seqscan = off; }
step count { SELECT count(*) FROM docs WHERE body ||| 'word'; }
step begin { BEGIN; }
step open { DECLARE c CURSOR FOR SELECT count(*) FROM docs WHERE body ||| 'word'; }
step fetch { FETCH c; }
step own_id { DO $$ BEGIN PERFORM txid_current(); END $$; }
step commit { COMMIT; }
step own_delete { DELETE FROM docs WHERE id = 2; }
step rollback { ROLLBACK; }

session writer
step w_begin { BEGIN; }
step w_id { DO $$ BEGIN PERFORM txid_current(); END $$; }
step w_hot_update { UPDATE docs SET note = 1 WHERE id = 1; }
step w_delete { DELETE FROM docs WHERE id = 1; }
step w_insert { INSERT INTO docs VALUES (0, 'word'); }
step w_commit { COMMIT; }

session other
step merge { SELECT winnow.merge('docs_idx'); }
step later_commit { DO $$ BEGIN PERFORM txid_current(); END $$; }
step unlogged { ALTER TABLE docs SET UNLOGGED; }

permutation count w_delete count
permutation w_begin w_id later_commit count w_delete w_commit count
permutation unlogged count w_delete count

# A commit does not change the page.
permutation w_begin w_delete later_commit count w_commit count
permutation w_begin w_insert merge count w_commit count
permutation w_hot_update w_begin w_delete count w_commit count
permutation begin own_delete later_commit count rollback count

# Own writes do not change the snapshot.
permutation begin own_id later_commit count own_delete count rollback
permutation begin own_id later_commit count own_delete commit count

# The cursor's snapshot is older by its xmax, and then only by a transaction that it saw running.
permutation begin open w_delete count fetch count rollback
permutation w_begin w_delete later_commit begin open w_commit count fetch count rollback
