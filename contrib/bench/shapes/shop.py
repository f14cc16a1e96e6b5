"""A shop: products in families, their variants with the stock, and tags in a join table."""

from contrib.bench.shapes.shape import ENGLISH, Baseline, Schema, Shape

_TABLES = """
CREATE TABLE products (id int PRIMARY KEY, family_id int, brand text, colours text[],
                       price numeric(8, 2), title text, description text);
INSERT INTO products
SELECT n, n / 4, 'brand ' || draw(n / 4, 'brand', 200),
       ARRAY['dark ' || draw(n, 'dark', 12), 'light ' || draw(n, 'light', 12)],
       5 + draw(n, 'price', 20000) / 100.0, title, text
FROM sample(75000) ORDER BY n;

CREATE TABLE variants (id serial PRIMARY KEY, product_id int, size int, stock int);
INSERT INTO variants (product_id, size, stock)
SELECT id, size, greatest(0, draw(3 * id + size, 'stock', 40) - 19)
FROM products, generate_series(1, 1 + draw(id, 'sizes', 3)) AS size ORDER BY id, size;
ALTER TABLE variants ADD FOREIGN KEY (product_id) REFERENCES products;
CREATE INDEX ON variants (product_id);

CREATE TABLE tags (id int PRIMARY KEY, name text UNIQUE);
INSERT INTO tags SELECT n, 'tag ' || n FROM generate_series(0, 99) AS n;
CREATE TABLE product_tags AS
SELECT DISTINCT id AS product_id, draw(2 * id + i, 'tag', 100) AS tag_id
FROM products, generate_series(0, 1) AS i ORDER BY 1, 2;
ALTER TABLE product_tags ADD PRIMARY KEY (product_id, tag_id),
    ADD FOREIGN KEY (product_id) REFERENCES products, ADD FOREIGN KEY (tag_id) REFERENCES tags"""

_INDEXES = f"""
CREATE INDEX ON products USING winnow
    (description {ENGLISH}, id, family_id, brand winnow.keyword_ops, colours, price)"""

_MATCHES = "FROM products p WHERE description @@@ $1"
_FACET = Baseline("facet", f"SELECT brand, count(*) {_MATCHES} GROUP BY brand")

_SHAPES = (
    Shape(
        "count(DISTINCT) of each brand",
        f"SELECT brand, count(DISTINCT family_id) {_MATCHES} GROUP BY brand",
        _FACET,
    ),
    Shape(
        "facet with EXISTS a variant in stock",
        f"""SELECT brand, count(*) {_MATCHES}
            AND EXISTS (SELECT FROM variants v WHERE v.product_id = p.id AND v.stock > 0)
            GROUP BY brand""",
        _FACET,
        keys="SELECT product_id FROM variants WHERE stock > 0",
    ),
    Shape(
        "facet through a join table",
        """SELECT t.name, count(*)
           FROM products p JOIN product_tags pt ON pt.product_id = p.id
               JOIN tags t ON t.id = pt.tag_id
           WHERE description @@@ $1 GROUP BY t.name""",
        _FACET,
        keys="SELECT product_id FROM product_tags",
    ),
    Shape(
        "GROUP BY unnest",
        f"SELECT unnest(colours) AS colour, count(*) {_MATCHES} GROUP BY colour",
        Baseline("winnow.facet", f"SELECT winnow.facet(colours, 24) {_MATCHES}"),
    ),
)

SHOP = Schema("shop", _TABLES, _INDEXES, _SHAPES)
