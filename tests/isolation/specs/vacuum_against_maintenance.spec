# VACUUM waits for a merge or a seal that is under way, and they for it. Otherwise dead rows would
# come back in the new segment, under TIDs that the table gives to other rows, or the new segment's
# pages would be taken for leaked.

setup
{
  CREATE TABLE docs (id int, body text) WITH (autovacuum_enabled = off);
  INSERT INTO docs SELECT n, CASE WHEN n % 10 = 0 THEN 'doomed' ELSE 'kept' END
    FROM generate_series(1, 1000) n;
  CREATE INDEX docs_idx ON docs USING winnow (body) WITH (target_segment_count = 2);
  ALTER INDEX docs_idx SET (target_segment_count = 1);
  INSERT INTO docs VALUES (0, 'doomed'), (1001, 'kept');
  CREATE PROCEDURE hold(point text) LANGUAGE sql AS 'SELECT pg_advisory_lock(hashtext(point))';
}
teardown { DROP TABLE docs; DROP PROCEDURE hold; }

session merger
setup { SET winnow.pause_points = on; SET winnow.background_merge = off; }
step merge { SELECT winnow.merge('docs_idx'); }
step seal { INSERT INTO docs VALUES (1002, repeat('kept ', 50000)); }
step merged { }

session vacuumer
setup { SET winnow.pause_points = on; }
step vacuum { VACUUM (TRUNCATE false) docs; }
step vacuumed { }

session director
setup { SET enable_seqscan = off; }
step delete { DELETE FROM docs WHERE body = 'doomed'; }
step hold_merge { CALL hold('merge: output written'); }
step hold_seal { CALL hold('seal: segment written'); }
step hold_vacuum { CALL hold('vacuum: deletions written'); }
step hold_leaks { CALL hold('leaks: searching'); }
step release_leaks { SELECT pg_advisory_unlock(hashtext('leaks: searching')); }
step release { DO $$ BEGIN PERFORM pg_advisory_unlock_all(); END $$; }
step refill { INSERT INTO docs SELECT n, 'new' FROM generate_series(1, 200) n; }
step search
{
  SELECT (SELECT count(*) FROM docs WHERE body ||| 'doomed') AS doomed,
         (SELECT count(*) FROM docs WHERE body ||| 'kept') AS kept, winnow.verify('docs_idx');
}

permutation delete hold_merge merge vacuum(merge) release vacuumed refill search
permutation delete hold_vacuum vacuum merge(vacuum) release vacuumed merged refill search
permutation delete hold_seal seal vacuum(seal) release vacuumed refill search
permutation merge hold_leaks hold_seal vacuum(seal) seal release_leaks release vacuumed refill search
