import { createRequire } from 'node:module';
import type { AddressInfo } from 'node:net';
import { dirname, join } from 'node:path';
import serveStatic from '@fastify/static';
import swagger from '@fastify/swagger';
import { Ajv } from 'ajv';
import {
  type FastifyBaseLogger,
  type FastifyError,
  type FastifyInstance,
  type FastifyReply,
  fastify,
  LogController,
} from 'fastify';
import manifest from '../../../package.json' with { type: 'json' };
import { PenstockError, StatementError } from '../../core/errors.ts';
import { NoSuchPipeline, Overview } from '../../engine/daemon/overview.ts';
import { Denied } from '../../engine/read-only/denied.ts';
import { bytesOf } from '../../settings/settings.ts';
import type { Listener, Service } from '../service.ts';
import { Conversations } from './conversations.ts';
import { gateOf } from './gate.ts';
import { HttpError } from './http-error.ts';
import { addPipelineRoutes } from './pipeline-routes.ts';
import type { Api } from './schemas.ts';
import { addSqlRoutes } from './sql-routes.ts';
import { addStatusRoutes } from './status-routes.ts';

const REQUEST_TIMEOUT_MS = 60_000;

function statusOf(error: FastifyError): number {
  if (error instanceof Denied) return 403;
  if (error instanceof NoSuchPipeline) return 404;
  return error.statusCode ?? (error instanceof PenstockError ? 400 : 500);
}

function refuse(reply: FastifyReply, error: FastifyError): FastifyReply {
  const status = statusOf(error);
  const at = error instanceof HttpError || error instanceof StatementError ? error.at : undefined;
  const message = status === 500 ? 'An internal error. See the log.' : error.message;
  const unknown = error.validation?.[0].params.additionalProperty;
  return reply.code(status).send({ error: { message: unknown ? `There is no field ${unknown}.` : message, ...at } });
}

async function serveConsole(app: FastifyInstance): Promise<void> {
  const built = dirname(createRequire(import.meta.url).resolve('#extract-worker'));
  app.addHook('onRoute', (route) => {
    route.config = { ...route.config, needs: 'nothing' };
  });
  // A route for each file that is there, so that no other path is open.
  await app.register(serveStatic, { root: join(built, 'console'), wildcard: false, cacheControl: false });
}

export async function listenHttp(service: Service): Promise<Listener> {
  const { engine, settings, log, tls } = service;
  const app = fastify({
    ...(tls && ({ https: tls } as object)),
    loggerInstance: log.child({}, { level: 'error' }) as FastifyBaseLogger,
    logController: new LogController({ disableRequestLogging: true }),
    bodyLimit: bytesOf(settings.max_request_size),
    requestTimeout: REQUEST_TIMEOUT_MS,
    forceCloseConnections: true,
    routerOptions: { maxParamLength: 2000 },
    frameworkErrors: (error, _, reply) => refuse(reply as FastifyReply, error),
  });
  // Only an address is all text. Coerced, a null in a body would be taken for 0.
  const [exact, coercing] = [false, true].map(
    (coerceTypes) => new Ajv({ coerceTypes, useDefaults: true, allowUnionTypes: true }),
  );
  app.setValidatorCompiler(({ schema, httpPart }) => (httpPart === 'body' ? exact : coercing).compile(schema));
  app.removeContentTypeParser('text/plain');
  app.addHook('onRequest', gateOf(service));
  app.addHook('preValidation', async (request) => {
    if (request.method === 'POST') request.body ??= {};
  });
  // The route and not the address, in which a client may have put anything.
  app.addHook('onResponse', async ({ method, routeOptions, access, ip }, { statusCode: status, elapsedTime }) => {
    const level = method === 'GET' && status < 400 ? 'debug' : 'info';
    log[level]({ method, route: routeOptions.url, status, ms: Math.round(elapsedTime), access, ip }, 'request');
  });
  app.setNotFoundHandler(() => {
    throw new HttpError(404, 'There is no such route. See /v1/openapi.json.');
  });
  app.setErrorHandler((error: FastifyError, _, reply) => {
    if (statusOf(error) === 500) log.error(error.stack);
    return refuse(reply, error);
  });
  await app.register(swagger, {
    openapi: {
      openapi: '3.1.0',
      info: { title: 'Penstock', version: manifest.version },
      components: { securitySchemes: { token: { type: 'http', scheme: 'bearer' } } },
      security: [{ token: [] }],
    },
  });

  const overview = new Overview(engine);
  const conversations = new Conversations(engine);
  const api: Api = app.withTypeProvider();
  addStatusRoutes(api, service, overview);
  addSqlRoutes(api, conversations);
  addPipelineRoutes(api, engine, overview, conversations);
  await app.register(serveConsole);
  await app.listen({ host: settings.host, port: settings.port });
  return {
    port: (app.server.address() as AddressInfo).port,
    async close() {
      overview.monitor.close();
      await app.close();
      await conversations.close();
    },
  };
}
