-- Loads paid orders from Kafka into PostgreSQL. `penstock test examples/tests` runs it with neither.
CREATE CONNECTION pg TYPE = 'postgres' URL = '${PG_URL}';
CREATE TABLE pg.public.orders (id BIGINT PRIMARY KEY, customer TEXT, total NUMERIC(10, 2) NOT NULL);

CREATE CONTINUOUS PIPELINE orders
  SOURCE KAFKA BOOTSTRAP_SERVERS '${KAFKA_BROKERS}' TOPIC 'orders'
    SASL_USERNAME 'loader' SASL_PASSWORD '${KAFKA_PASSWORD}'
  EXTRACT FORMAT json
INTO pg.public.orders SELECT $id, lower($customer) AS customer, $total WHERE $status = 'paid';

START PIPELINE orders;
