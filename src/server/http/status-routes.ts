import manifest from '../../../package.json' with { type: 'json' };
import type { Overview } from '../../engine/daemon/overview.ts';
import type { Service } from '../service.ts';
import { Metrics } from './metrics.ts';
import { type Api, FLAG, fields, giving, READS, record, SERVER, TIME, TOTALS } from './schemas.ts';

const OPEN = { needs: 'nothing' } as const;
const STATE = record({ ok: FLAG });

export function addStatusRoutes(api: Api, service: Service, overview: Overview): void {
  const { engine } = service;
  const metrics = new Metrics(engine, overview);
  const started_at = Date.now();

  api.get(
    '/healthz',
    { config: OPEN, schema: { summary: 'Whether the process answers', security: [], response: { 200: STATE } } },
    async () => ({ ok: true }),
  );

  api.get(
    '/readyz',
    {
      config: OPEN,
      schema: { summary: 'Whether its scripts have run', security: [], response: { 200: STATE, 503: STATE } },
    },
    async (_, reply) => reply.code(service.isReady ? 200 : 503).send({ ok: service.isReady }),
  );

  api.get(
    '/metrics',
    { config: READS, schema: { summary: 'Metrics, for Prometheus', response: giving('text/plain') } },
    async (_, reply) => reply.type(metrics.contentType).send(await metrics.text()),
  );

  api.get(
    '/v1/server',
    { config: READS, schema: { summary: 'The daemon, and its memory budget', response: { 200: SERVER } } },
    async ({ access }) => {
      const { limit, used } = engine.resources.budget;
      return { version: manifest.version, read_only: access !== 'full', started_at, budget: { limit, used } };
    },
  );

  api.get(
    '/v1/history',
    {
      config: READS,
      schema: {
        summary: 'The throughput and lag of all pipelines together, over the last fifteen minutes',
        querystring: fields({ since: { ...TIME, default: 0 } }),
        response: { 200: TOTALS },
      },
    },
    async ({ query }) => ({ samples: overview.monitor.totals.filter(({ at }) => at > query.since) }),
  );

  api.get('/v1/openapi.json', { config: READS, schema: { summary: 'This description' } }, async () => api.swagger());
}
