# Statements that lock or change the best rows take their scores from the index. A row that has
# changed meanwhile is tested and scored again, as it now is.

setup
{
  CREATE TABLE jobs (id int, body text, votes int, owner text);
  INSERT INTO jobs SELECT n, repeat('run ', 9 - n) || repeat('x ', n), 5 FROM generate_series(1, 6) n;
  INSERT INTO jobs SELECT n, 'sit', 5 FROM generate_series(7, 20) n;
  CREATE INDEX jobs_idx ON jobs USING winnow (body, votes);
  CREATE TABLE tallies AS SELECT n AS id, 0 AS seen FROM generate_series(1, 6) n;
}
teardown { DROP TABLE jobs, tallies; }

session writer
setup { BEGIN; }
step change
{
  UPDATE jobs SET body = 'walk' WHERE id = 1;
  UPDATE jobs SET body = 'run and a long way to go before it is over at last' WHERE id = 2;
  UPDATE jobs SET votes = 0 WHERE id = 3;
  UPDATE jobs SET owner = 'writer' WHERE id = 4;
}
step claim
{
  SELECT id FROM jobs WHERE body ||| 'run' ORDER BY winnow.score(id) DESC LIMIT 2 FOR UPDATE;
}
step tally { UPDATE tallies SET seen = 10; }
step commit { COMMIT; }

session locker
setup { SET enable_seqscan = off; SET enable_indexscan = off; SET enable_bitmapscan = off; }
step explain
{
  EXPLAIN (COSTS OFF)
  SELECT id FROM jobs WHERE body ||| 'run' ORDER BY winnow.score(id) DESC LIMIT 2 FOR UPDATE;
}
step lock
{
  SELECT id, winnow.score(id) > 1.5 AS is_high FROM jobs
    WHERE body ||| 'run' AND votes > 1 AND owner IS NULL
    ORDER BY winnow.score(id) DESC LIMIT 3 FOR UPDATE;
}
step lock_high
{
  SELECT id FROM jobs WHERE body ||| 'run' AND winnow.score(id) > 1.5
    ORDER BY winnow.score(id) * ln(2 + votes) DESC LIMIT 3 FOR SHARE;
}
step skip
{
  UPDATE jobs SET owner = 'locker'
    WHERE id IN (SELECT id FROM jobs WHERE body ||| 'run'
                 ORDER BY winnow.score(id) DESC LIMIT 1 FOR UPDATE SKIP LOCKED)
    RETURNING id;
}
step delete { DELETE FROM jobs WHERE body ||| 'run' AND votes > 1 AND winnow.score(id) > 1.5 RETURNING id; }
step update_from
{
  WITH changed AS (
    UPDATE tallies t SET seen = seen + 1 FROM jobs j
      WHERE j.id = t.id AND j.body ||| 'run' AND j.id < 4 AND winnow.score(j.id) > 1.5
      RETURNING t.id, seen)
  SELECT * FROM changed ORDER BY id;
}

permutation explain change lock commit
permutation change lock_high commit
permutation claim skip commit
permutation change delete commit
permutation change tally update_from commit
