-- penstock run --until-idle examples/databend/orders.sql

CREATE FILE FORMAT headed_csv TYPE = CSV SKIP_HEADER = 1;
CREATE STAGE landing URL = 'fs://landing/' FILE_FORMAT = (FORMAT_NAME = headed_csv);

-- Look before loading. One quantity is a word, so that column is text.
SELECT column_name, type FROM infer_schema(LOCATION => '@landing/orders/');
SELECT METADATA$FILENAME AS file, $3 AS product, $4 AS quantity FROM @landing/orders/ LIMIT 2;

-- One transaction, which reports that record. Run again, it skips the files that it has loaded.
CREATE TABLE orders (id INT, day DATE, product STRING, quantity INT, price DECIMAL(8, 2));
COPY INTO orders FROM @landing/orders/ PATTERN = '.*[.]csv' ON_ERROR = CONTINUE;

-- Without --until-idle, the pipe goes on loading the files that arrive.
CREATE TABLE returns (order_id INT, reason STRING);
CREATE PIPE returns_pipe AUTO_INGEST = TRUE AS
COPY INTO returns FROM (SELECT $1:order:id, $1:reason FROM @landing/returns/)
FILE_FORMAT = (TYPE = NDJSON);

SELECT product, sum(quantity) AS sold, sum(quantity * price) AS revenue, count(order_id) AS returned
FROM orders LEFT JOIN returns ON order_id = id
GROUP BY product
ORDER BY product;
