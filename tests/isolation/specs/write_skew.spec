# Two serializable transactions each search for what the other writes. One must fail, whichever kind
# of scan they use, and even where the search reads no page of the table.

setup
{
  CREATE TABLE docs (id int PRIMARY KEY, body text) WITH (autovacuum_enabled = off);
  INSERT INTO docs SELECT n, CASE WHEN n IN (1, 1000) THEN 'duty' ELSE 'rest' END
    FROM generate_series(1, 1000) n;
  CREATE INDEX docs_idx ON docs USING winnow (body);
}
setup { VACUUM docs; }
teardown { DROP TABLE docs; }

session a
setup { BEGIN ISOLATION LEVEL SERIALIZABLE; SET LOCAL enable_seqscan = off; }
step a_plain { SET LOCAL winnow.enable_pushdown = off; }
step a_pausable { SET LOCAL winnow.pause_points = on; }
step a_count { SELECT count(*) FROM docs WHERE body ||| 'duty'; }
step a_search { SELECT id FROM docs WHERE body ||| 'claim' ORDER BY winnow.score(id) DESC LIMIT 1; }
step a_delete { DELETE FROM docs WHERE id = 1; }
step a_insert { INSERT INTO docs VALUES (1001, 'claim'); }
step a_commit { COMMIT; }

session b
setup { BEGIN ISOLATION LEVEL SERIALIZABLE; SET LOCAL enable_seqscan = off; }
step b_plain { SET LOCAL winnow.enable_pushdown = off; }
step b_hold { DO $$ BEGIN PERFORM pg_advisory_lock(hashtext('insert: before append')); END $$; }
step b_release { DO $$ BEGIN PERFORM pg_advisory_unlock_all(); END $$; }
step b_count { SELECT count(*) FROM docs WHERE body ||| 'duty'; }
step b_search { SELECT id FROM docs WHERE body ||| 'claim' ORDER BY winnow.score(id) DESC LIMIT 1; }
step b_delete { DELETE FROM docs WHERE id = 1000; }
step b_insert { INSERT INTO docs VALUES (1002, 'claim'); }
step b_commit { COMMIT; }

permutation a_count b_count a_delete b_delete a_commit b_commit
permutation a_count a_delete b_count b_delete a_commit b_commit
permutation a_search b_search a_insert b_insert a_commit b_commit
permutation a_search a_insert b_search b_insert a_commit b_commit
permutation a_plain b_plain a_search b_search a_insert b_insert a_commit b_commit

# b searches after PostgreSQL has checked a's insert for conflicts, but before the index has the row.
permutation a_pausable b_hold a_search a_insert b_search b_insert b_release a_commit b_commit
