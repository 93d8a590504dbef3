// Tails a topic: KAFKA_BROKERS=localhost:9092 TOPIC=orders node examples/kafka/tail.mjs
import { kafka } from 'penstock';
import { loadOrders } from '../orders.mjs';

const { KAFKA_BROKERS = 'localhost:9092', TOPIC = 'orders' } = process.env;
await loadOrders('live', kafka({ bootstrap_servers: KAFKA_BROKERS, topic: TOPIC }));
