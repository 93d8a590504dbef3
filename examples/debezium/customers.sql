-- Keeps a table equal to one that Debezium captures. Run it with: penstock run examples/debezium/customers.sql
CREATE TABLE customers (id INT PRIMARY KEY, name VARCHAR NOT NULL, email VARCHAR, lsn BIGINT);

-- Each line has one message's key and value. With schemas.enable=true, each is inside "payload".
-- From the topic itself, write $after for $value.after and so on, and METADATA('key') ->> 'id' for $key.id.
CREATE PIPELINE customers
  SOURCE FILESYSTEM PREFIX 'changes/'
  EXTRACT FORMAT json
INTO customers
SELECT
  coalesce($key.id, $key.payload.id) AS id,
  coalesce($value.after.name, $value.payload.after.name) AS name,
  coalesce($value.after.email, $value.payload.after.email) AS email,
  coalesce($value.source.lsn, $value.payload.source.lsn) AS lsn
-- A tombstone has no value, and no version. The d event before it has done the deleting.
WHERE coalesce($value.op, $value.payload.op) IS NOT NULL
ON DUPLICATE KEY REPLACE
DELETE WHEN coalesce($value.op, $value.payload.op) = 'd'
-- Debezium repeats events after a crash of its own.
VERSION BY lsn;

START PIPELINE customers;
