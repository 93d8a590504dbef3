CREATE TABLE customers (id INT PRIMARY KEY, name VARCHAR NOT NULL, joined DATE);

CREATE TABLE orders (
  placed_at TIMESTAMP TIME KEY BUCKET(1, DAY) NOT NULL,
  id BIGINT NOT NULL,
  customer_id INT,
  first_item VARCHAR,
  items VARCHAR[],
  total DECIMAL(10, 2),
  CLUSTERING INDEX by_customer (customer_id)
);
