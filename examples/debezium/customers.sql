-- Keeps a table equal to one that Debezium captures. Run it with: penstock run examples/debezium/customers.sql
CREATE TABLE customers (id INT PRIMARY KEY, name VARCHAR NOT NULL, email VARCHAR, lsn BIGINT);

-- Each line is the value of one message. With schemas.enable=true, the event is inside "payload".
-- To read the topic itself, write: SOURCE KAFKA BOOTSTRAP_SERVERS '…' TOPIC 'shop.public.customers'
CREATE PIPELINE customers
  SOURCE FILESYSTEM PREFIX 'changes/'
  EXTRACT FORMAT json
INTO customers
SELECT
  coalesce($after.id, $before.id, $payload.after.id, $payload.before.id) AS id,
  coalesce($after.name, $payload.after.name) AS name,
  coalesce($after.email, $payload.after.email) AS email,
  coalesce($source.lsn, $payload.source.lsn) AS lsn
-- A tombstone has no op. The d event before it has done the deleting.
WHERE coalesce($op, $payload.op) IS NOT NULL
ON DUPLICATE KEY REPLACE
DELETE WHEN coalesce($op, $payload.op) = 'd'
-- Debezium repeats events after a crash of its own.
VERSION BY lsn;

START PIPELINE customers;
