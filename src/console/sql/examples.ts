const TABLE = `-- A preview needs the table: select its statement and run that first.
CREATE TABLE IF NOT EXISTS events (id BIGINT, kind VARCHAR, amount DECIMAL(12, 2));`;

function script(source: string, format: string, fields: readonly string[]): string {
  const [id, kind, amount] = fields;
  return `${TABLE}

CREATE CONTINUOUS PIPELINE events
  SOURCE ${source}
  EXTRACT FORMAT ${format}
INTO events
SELECT ${id} AS id, ${kind} AS kind, ${amount} AS amount;

START PIPELINE events;
`;
}

const NAMED = ['$id', '$kind', '$amount'];

export const EXAMPLES = [
  {
    id: 'files',
    label: 'Files',
    purpose: 'Watch a landing directory',
    sql: script("FILESYSTEM PREFIX 'landing/' FILTER '**/*.csv'", 'csv NUM_HEADER_LINES 1', ['$1', '$2', '$3']),
  },
  {
    id: 's3',
    label: 'S3',
    purpose: 'Follow a bucket',
    sql: script("S3 BUCKET 'my-bucket' PREFIX 'events/' FILTER '**/*.json'", 'json', NAMED),
  },
  {
    id: 'kafka',
    label: 'Kafka',
    purpose: 'Tail a topic',
    sql: script("KAFKA BOOTSTRAP_SERVERS 'localhost:9092' TOPIC 'events'", 'json', NAMED),
  },
];
