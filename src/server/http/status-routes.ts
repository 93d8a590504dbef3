import manifest from '../../../package.json' with { type: 'json' };
import type { Overview } from '../../engine/daemon/overview.ts';
import type { Service } from '../service.ts';
import { Metrics } from './metrics.ts';
import { type Api, COUNT, FLAG, READS, record, TEXT, TIME } from './schemas.ts';

const OPEN = { needs: 'nothing' } as const;
const STATE = record({ ok: FLAG });
const SERVER = record({
  version: TEXT,
  read_only: { ...FLAG, description: 'Which token the request has.' },
  started_at: TIME,
  budget: record({ limit: COUNT, used: COUNT }),
});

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

  api.get('/metrics', { config: READS, schema: { summary: 'Metrics, for Prometheus' } }, async (_, reply) =>
    reply.type(metrics.contentType).send(await metrics.text()),
  );

  api.get(
    '/v1/server',
    { config: READS, schema: { summary: 'The daemon, and its memory budget', response: { 200: SERVER } } },
    async ({ access }) => {
      const { limit, used } = engine.resources.budget;
      return { version: manifest.version, read_only: access !== 'full', started_at, budget: { limit, used } };
    },
  );

  api.get('/v1/openapi.json', { config: READS, schema: { summary: 'This description' } }, async () => api.swagger());
}
