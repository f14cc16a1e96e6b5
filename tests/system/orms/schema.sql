-- A help desk, a shop and a document store, filled from texts (n, title, body), where n counts from 1.
CREATE TABLE organisations (id bigint PRIMARY KEY, name varchar(80) NOT NULL, plan varchar(20) NOT NULL);
CREATE TABLE tags (id bigint PRIMARY KEY, name varchar(40) NOT NULL UNIQUE);
CREATE TABLE tickets (
  id bigint PRIMARY KEY, organisation_id bigint NOT NULL REFERENCES organisations,
  subject varchar(200) NOT NULL, body text NOT NULL, status varchar(20) NOT NULL,
  priority int NOT NULL, created timestamptz NOT NULL);
CREATE TABLE comments (
  id bigint PRIMARY KEY, ticket_id bigint NOT NULL, body text NOT NULL, public bool NOT NULL,
  created timestamptz NOT NULL);
CREATE TABLE tickets_tags (
  id bigserial PRIMARY KEY, ticket_id bigint NOT NULL, tag_id bigint NOT NULL, UNIQUE (ticket_id, tag_id));

CREATE TABLE brands (id bigint PRIMARY KEY, name varchar(80) NOT NULL);
CREATE TABLE categories (id bigint PRIMARY KEY, name varchar(80) NOT NULL, parent_id bigint);
CREATE TABLE products (
  id bigint PRIMARY KEY, title varchar(200) NOT NULL, description text NOT NULL, brand_id bigint,
  category_id bigint NOT NULL, rating float8 NOT NULL, sales int NOT NULL, active bool NOT NULL);
CREATE TABLE variants (
  id bigint PRIMARY KEY, product_id bigint NOT NULL, colour varchar(20) NOT NULL,
  price numeric(8, 2) NOT NULL);
CREATE TABLE stock (variant_id bigint PRIMARY KEY, quantity int NOT NULL);

CREATE TABLE documents (id bigint PRIMARY KEY, title varchar(200) NOT NULL, folder int NOT NULL);
CREATE TABLE chunks (id bigint PRIMARY KEY, document_id bigint NOT NULL, body text NOT NULL);

CREATE FUNCTION pg_temp.pick(n bigint, salt int, choices bigint) RETURNS int
  RETURN (hashint8extended(n, salt) & 2147483647) % choices + 1;
CREATE TEMPORARY TABLE size AS SELECT count(*) AS total FROM texts;

INSERT INTO organisations
SELECT n, 'org ' || n, (ARRAY['free', 'team'])[n % 2 + 1] FROM generate_series(1, 6) n;
INSERT INTO tags SELECT n, 'tag ' || n FROM generate_series(1, 20) n;
INSERT INTO tickets
SELECT n, pg_temp.pick(n, 1, 6), title, body, (ARRAY['open', 'pending', 'solved'])[pg_temp.pick(n, 2, 3)],
       pg_temp.pick(n, 3, 4), timestamptz '2022-01-01' + n * interval '37 minutes'
FROM texts;
INSERT INTO comments
SELECT n, pg_temp.pick(n, 4, total), body, n % 5 > 0, timestamptz '2022-01-02' + n * interval '37 minutes'
FROM texts, size;
INSERT INTO tickets_tags (ticket_id, tag_id)
SELECT DISTINCT n, pg_temp.pick(n, salt, 20) FROM texts, generate_series(5, 6) salt ORDER BY 1, 2;

INSERT INTO brands SELECT n, 'brand ' || n FROM generate_series(1, 50) n;
INSERT INTO categories SELECT n, 'category ' || n, nullif(n / 6, 0) FROM generate_series(1, 30) n;
INSERT INTO products
SELECT n, title, body, nullif(pg_temp.pick(n, 7, 51), 51), pg_temp.pick(n, 8, 30),
       pg_temp.pick(n, 9, 50) / 10.0, pg_temp.pick(n, 10, 1000), n % 10 > 0
FROM texts;
INSERT INTO variants
SELECT n, (n + 1) / 2, (ARRAY['red', 'green', 'blue', 'black'])[pg_temp.pick(n, 11, 4)],
       pg_temp.pick(n, 12, 20000) / 100.0
FROM size, generate_series(1, 2 * total) n;
INSERT INTO stock SELECT id, pg_temp.pick(id, 13, 3) - 1 FROM variants;

INSERT INTO documents SELECT n / 10, title, pg_temp.pick(n, 14, 8) FROM texts WHERE n % 10 = 0;
INSERT INTO chunks SELECT n, (n + 9) / 10, body FROM texts;

-- The B-trees that an ORM gives each foreign key.
CREATE INDEX ON tickets (organisation_id);
CREATE INDEX ON comments (ticket_id);
CREATE INDEX ON tickets_tags (ticket_id);
CREATE INDEX ON tickets_tags (tag_id);
CREATE INDEX ON products (brand_id);
CREATE INDEX ON products (category_id);
CREATE INDEX ON variants (product_id);
CREATE INDEX ON chunks (document_id);

CREATE INDEX tickets_search ON tickets USING winnow (
  subject winnow.text_ops(language='english'), body winnow.text_ops(language='english'),
  id, organisation_id, status winnow.keyword_ops, priority, created);
CREATE INDEX comments_search ON comments USING winnow (
  body winnow.text_ops(language='english'), id, ticket_id, public, created);
CREATE INDEX products_search ON products USING winnow (
  title winnow.text_ops(language='english'), description winnow.text_ops(language='english'),
  id, brand_id, category_id, rating, sales, active);
CREATE INDEX chunks_search ON chunks USING winnow (
  body winnow.text_ops(language='english'), id, document_id);

ALTER TABLE tickets ENABLE ROW LEVEL SECURITY;
CREATE POLICY tenant ON tickets USING (organisation_id = current_setting('app.organisation')::bigint);
