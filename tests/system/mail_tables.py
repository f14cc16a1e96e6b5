"""Small tables, views and functions, some of several languages."""

ENGLISH, GERMAN = (f"winnow.text_ops(language={name})" for name in ("english", "german"))
ROWS = "(1, 'en', 'running'), (2, 'de', 'Häuser'), (3, 'en', 'Häuser'), (4, 'de', 'running')"
SCHEMA = f"""
CREATE TABLE partial (id int, lang text, body text);
INSERT INTO partial VALUES {ROWS};
CREATE INDEX partial_de ON partial USING winnow (body {GERMAN}) WHERE lang = 'de';
CREATE INDEX partial_en ON partial USING winnow (body {ENGLISH}) WHERE lang = 'en';
CREATE TABLE parted (id int, lang text, body text) PARTITION BY LIST (lang);
CREATE TABLE parted_de PARTITION OF parted FOR VALUES IN ('de');
CREATE TABLE parted_en (body text, id int, lang text);
ALTER TABLE parted ATTACH PARTITION parted_en FOR VALUES IN ('en');
INSERT INTO parted VALUES {ROWS};
CREATE INDEX ON parted_de USING winnow (body {GERMAN});
CREATE INDEX ON parted_en USING winnow (body {ENGLISH});
CREATE VIEW united AS
SELECT id, lang, body FROM parted_de UNION ALL SELECT id, lang, body FROM parted_en;

CREATE TABLE mail (id int, subject text, body text, code text, note text);
INSERT INTO mail VALUES (1, 'pipes', 'it leaks', 'x', 'x'), (2, 'red fox', 'red hen', 'x', 'x'),
  (3, 'owl', 'red owl fox', 'x', 'x'), (4, 'elk', NULL, 'x', 'x');
CREATE INDEX ON mail USING winnow (subject {ENGLISH}, body {ENGLISH}, code);
CREATE TABLE words AS SELECT * FROM (VALUES (2, 'red'), (3, 'fox'), (9, 'elk')) v (id, word);
CREATE VIEW ranked AS SELECT *, winnow.score(id) AS s FROM mail;
CREATE VIEW guarded WITH (security_barrier) AS SELECT *, winnow.score(id) AS s FROM mail;
CREATE VIEW red AS SELECT * FROM mail WHERE body ||| 'red';
CREATE VIEW flagged AS SELECT *, subject ||| 'fox owl' AS hit FROM mail;
CREATE TABLE asked AS SELECT 'run Haus' AS w;
CREATE VIEW both_texts AS SELECT id, ARRAY[subject, body] AS texts FROM mail;
CREATE FUNCTION inlined(text) RETURNS bool STABLE RETURN $1 ||| 'leaking fox';
CREATE FUNCTION relevance(int) RETURNS real STABLE RETURN winnow.score($1);
CREATE FUNCTION plus(int, int) RETURNS int IMMUTABLE RETURN $1 + $2;
CREATE FUNCTION called(text) RETURNS bool STABLE SET jit = off RETURN $1 ||| 'leaking';
CREATE FUNCTION procedural(t text) RETURNS bool STABLE LANGUAGE plpgsql
  AS 'BEGIN RETURN t ||| ''leaking''; END';
CREATE FUNCTION named(t text, q winnow.query) RETURNS bool STABLE LANGUAGE plpgsql
  AS 'BEGIN RETURN t @@@ q; END';
CREATE FUNCTION opaque() RETURNS SETOF mail LANGUAGE sql AS 'TABLE mail';
CREATE FUNCTION body_of(int) RETURNS text STABLE RETURN (SELECT body FROM mail WHERE id = $1);
ANALYZE
"""
LANGUAGES = ["partial", "parted", "united"]
