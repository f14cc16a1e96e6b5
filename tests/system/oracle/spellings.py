"""Scores and snippets, put together again from their parts and their offsets."""

FUNCTIONS = """
CREATE OR REPLACE FUNCTION sum_of_parts(parts jsonb) RETURNS real IMMUTABLE STRICT PARALLEL SAFE
RETURN (SELECT coalesce(sum((p ->> 'score')::float8), 0) FROM jsonb_array_elements(parts) p);

CREATE OR REPLACE FUNCTION bracketed(body text, marks int[]) RETURNS text
IMMUTABLE STRICT PARALLEL SAFE LANGUAGE plpgsql AS $$
BEGIN
  FOR i IN REVERSE coalesce(array_length(marks, 1), 0)..1 LOOP
    body := overlay(body PLACING ']' FROM marks[i][2] + 1 FOR 0);
    body := overlay(body PLACING '[' FROM marks[i][1] + 1 FOR 0);
  END LOOP;
  RETURN body;
END $$
"""
SCORES = ("winnow.score({})",) * 3 + ("sum_of_parts(winnow.explain_score({}))",)
SNIPPETS = (
    "winnow.snippet({0}, '[', ']', max_chars => 999)",
    "array_to_string(winnow.snippets({0}, '[', ']', max_chars => 20, max_passages => 99), ' ')",
    "bracketed({0}, winnow.match_positions({0}))",
)
