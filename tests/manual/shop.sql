-- The shop that the manual's examples speak of, for Postgres and SQLite.
CREATE TABLE customers (id int PRIMARY KEY, name text, country text, ssn text, password_hash text);
CREATE TABLE products (id int PRIMARY KEY, name text, description text, price numeric(10,2), cost numeric(10,2), status text);
CREATE TABLE orders (
    id int PRIMARY KEY, customer_id int REFERENCES customers (id), tenant text, status text, total numeric(10,2),
    ordered_at timestamptz, shipped date
);
CREATE TABLE order_items (id int PRIMARY KEY, order_id int REFERENCES orders (id), product_id int REFERENCES products (id), quantity int);
CREATE TABLE reviews (id int PRIMARY KEY, product_id int REFERENCES products (id), body text);
CREATE TABLE tags (id int PRIMARY KEY, name text);
CREATE TABLE order_tags (order_id int REFERENCES orders (id), tag_id int REFERENCES tags (id), PRIMARY KEY (order_id, tag_id));

INSERT INTO customers VALUES (1, 'Mina', 'KR', 'ssn-one', 'hash-one'), (7, 'Otto', 'DE', 'ssn-seven', 'hash-seven');
INSERT INTO products VALUES
    (1, '저소음 무선 키보드', '조용한 사무실용 키보드.', 59, 30, 'live'),
    (2, 'Steel kettle', 'Boils a litre.', 21, 9, 'live'),
    (3, 'Slim laptop', 'Weighs a kilogram.', 900, 700, 'live'),
    (4, 'Zeppelin', 'Not for sale yet.', 5, 1, 'draft');
INSERT INTO orders VALUES
    (10, 1, 'acme', 'paid', 42, '2024-03-31 20:00:00+00:00', '2024-04-02'),
    (11, 1, 'globex', 'paid', 5, '2024-03-05 09:00:00+00:00', '2024-03-06'),
    (12, 7, 'globex', 'open', 59, '2024-02-01 09:00:00+00:00', NULL);
INSERT INTO order_items VALUES (1, 10, 2, 2), (2, 11, 1, 1), (3, 12, 1, 9);
INSERT INTO reviews VALUES (1, 2, 'It whistles.'), (2, 1, 'Quiet keys.');
INSERT INTO tags VALUES (1, 'gift'), (2, 'rush');
INSERT INTO order_tags VALUES (10, 1), (10, 2);
