# A statement that waits for a row's lock searches the row's new version again.

setup
{
  CREATE TABLE docs (id int, body text, votes int);
  INSERT INTO docs VALUES (1, 'she runs', 5), (2, 'they run', 5), (3, 'running', 5), (4, 'sits', 5);
  CREATE INDEX docs_idx ON docs USING winnow (body winnow.text_ops(language = 'english'), votes);
}
teardown { DROP TABLE docs; }

session writer
setup { BEGIN; }
step change
{
  UPDATE docs SET body = 'she walks' WHERE id = 1;
  UPDATE docs SET body = 'he runs too' WHERE id = 2;
  UPDATE docs SET votes = 0 WHERE id = 3;
}
step commit { COMMIT; }

session locker
setup { SET enable_seqscan = off; }
step lock
{
  SELECT id, body FROM docs WHERE body ||| 'running' AND votes > 1
    ORDER BY winnow.score(id) DESC, id LIMIT 10 FOR UPDATE;
}
step update { UPDATE docs SET votes = votes + 1 WHERE body ||| 'running' AND votes > 1 RETURNING *; }

permutation change lock commit
permutation change update commit
