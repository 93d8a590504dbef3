/** What config/settings.schema.json describes, once it is checked and has its defaults. Paths are absolute. */
export interface Settings {
  readonly data: string;
  readonly host: string;
  readonly port: number;
  readonly pg: boolean;
  readonly pg_port?: number;
  readonly allowed_hosts: readonly string[];
  readonly tls_cert?: string;
  readonly tls_key?: string;
  readonly allow_plaintext: boolean;
  readonly max_request_size: string;
  readonly max_queries: number;
  readonly memory_budget: string;
  readonly warehouse_memory?: string;
  readonly warehouse_threads?: number;
  readonly cluster?: string;
  readonly cluster_brokers?: readonly string[];
  readonly cluster_kafka_config?: string;
  readonly cluster_session_seconds: number;
  readonly log_level: 'debug' | 'info' | 'warn' | 'error';
}

/** A size such as 4MB or 4MiB. */
export function bytesOf(size: string): number {
  const [, count, prefix, binary] = /^(\d+) ?(.)(i?)B$/.exec(size) as RegExpExecArray;
  return Number(count) * (binary ? 1024 : 1000) ** ('KMGT'.indexOf(prefix) + 1);
}

export function isLoopback(host: string): boolean {
  return /^(localhost|127(\.\d{1,3}){3}|::1|\[::1\])$/i.test(host);
}
