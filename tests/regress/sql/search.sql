-- The operators, the builders, their errors, and snippets.
\pset format unaligned
\pset tuples_only on
\pset null NULL
CREATE TABLE mail (id int, subject varchar, body text);
INSERT INTO mail VALUES
  (1, 'Memory leak', 'The parser leaks memory on <error> & retry'),
  (2, 'Running late', 'Write to ann@example.org about C++ at https://example.org/a/b'),
  (3, NULL, 'A memory of running water'),
  (4, 'Empty', ''),
  (5, 'Missing', NULL);
CREATE INDEX ON mail USING winnow (
  subject winnow.text_ops(language = english), body winnow.text_ops(language = english));

SELECT words,
       array_agg(id) FILTER (WHERE body ||| words) AS any_word,
       array_agg(id) FILTER (WHERE body &&& words) AS all_words,
       array_agg(id) FILTER (WHERE body ### words) AS phrase,
       array_agg(id) FILTER (WHERE body === words) AS token
FROM (VALUES (1, 'leaking MEMORIES'), (2, 'memory leak'), (3, 'Memori'), (4, 'running'),
             (5, 'the'), (6, ''), (7, NULL)) AS w(n, words), mail
GROUP BY n, words ORDER BY n;

SELECT box, ARRAY(SELECT id FROM mail WHERE ARRAY[subject, body] @@@ box ORDER BY id)
FROM unnest(ARRAY[
  'memory', 'memory -leak', '-memory', 'late example.org', 'subject:running', 'water OR empty',
  '"leaks memory', '“memory leaks”', 'ann@example.org', 'example.org@ann', 'C++',
  'https://example.org/a/b', 'ｍｅｍｏｒｙ　ｗａｔｅｒ', 'runni*', 'watre~', 'the water', 'the',
  '((( OR -'
]) AS box;

SELECT query, ARRAY(SELECT id FROM mail WHERE body @@@ query::text::winnow.query ORDER BY id)
FROM unnest(ARRAY[
  winnow.match('memory water fire', min_match => 2),
  winnow.match('memory water', min_match => 3),
  winnow.match('parsr retr', require_all => true, typos => true, prefix => true),
  winnow.match('ain', typos => true),
  winnow.fuzzy('wtaar', 2),
  winnow.phrase('parser memory', 1),
  winnow.phrase('memory parser', 5),
  winnow.regex('W[a-z]+r'),
  winnow.parse(' '),
  winnow.parse(' ', empty_matches_all => true),
  winnow.weights(winnow.boost('water', 0.5), ARRAY[3]),
  winnow.analyzed('the', 'language = English, stopwords = none')
]) AS query;

SELECT $$word('a')  using "x" '', 'language=english'$$::winnow.bound_query;

SELECT id, winnow.snippet(subject), winnow.snippet(body, '[', ']', 30, escape_html => false)
FROM mail WHERE ARRAY[subject, body] @@@ '"leaking memories" OR runs OR missing' ORDER BY id;
SELECT id, winnow.snippet(subject), winnow.snippet(body)
FROM mail WHERE body @@@ 'eror~ pars*' AND NOT subject ||| 'water';
SELECT winnow.snippet(body, winnow.match('waters')) FROM (TABLE mail LIMIT 9) s WHERE id = 3;

\set VERBOSITY terse
SELECT winnow.snippet(body) FROM mail;
SELECT winnow.snippet(body, max_chars => 0) FROM mail WHERE body ||| 'water';
SELECT winnow.match('a', min_match => 0);
SELECT winnow.fuzzy('a', 5);
SELECT winnow.phrase('a', -1);
SELECT winnow.regex('(a');
SELECT winnow.boost('a', 'NaN');
SELECT winnow.weights('a', ARRAY[1, NULL]);
SELECT id FROM mail WHERE ARRAY[subject, body] @@@ winnow.weights('a', ARRAY[1]);
SELECT winnow.analyzed('a', 'language=klingon');
SELECT 'and(word(a))'::text::winnow.query;
SELECT winnow.bind(1, '|||', $$''$$);
\set VERBOSITY default
CREATE INDEX ON mail USING winnow (body winnow.text_ops(colour = red));
CREATE INDEX ON mail USING winnow (body winnow.text_ops(tokenizer = red));
CREATE INDEX ON mail USING winnow (body winnow.text_ops(b = 2));
CREATE INDEX ON mail USING winnow (body winnow.text_ops(dictionaries = absent));
