-- Which columns an index takes, and what it says about the rest.
SELECT opcname, opcintype::regtype, opcdefault, amvalidate(c.oid)
FROM pg_opclass c JOIN pg_am a ON a.oid = opcmethod
WHERE amname = 'winnow' ORDER BY opcname;

CREATE DOMAIN label AS varchar(20);
CREATE DOMAIN positive AS int CHECK (VALUE > 0);
CREATE TABLE things (n int, p positive, l label, ls label[], ns date[], spot point, code char(3));

CREATE INDEX ON things USING winnow (n, p, l, l winnow.keyword_ops, ls, (code::text));

CREATE INDEX ON things USING winnow (spot);
CREATE INDEX ON things USING winnow (ns);
CREATE INDEX ON things USING winnow (n winnow.keyword_ops);
CREATE INDEX ON things USING winnow (code winnow.keyword_ops);
CREATE INDEX ON things USING winnow (n winnow.text_ops);

-- A class that mixes searches with comparisons is reported.
CREATE OPERATOR CLASS mixed_ops FOR TYPE text USING winnow AS
  OPERATOR 3 =, FUNCTION 1 winnow.text_options(internal);
SELECT amvalidate(oid) FROM pg_opclass WHERE opcname = 'mixed_ops';
