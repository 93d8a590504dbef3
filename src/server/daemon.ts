import { readFile } from 'node:fs/promises';
import { isIPv6 } from 'node:net';
import { createSecureContext } from 'node:tls';
import { destination, type Logger, pino, stdTimeFunctions } from 'pino';
import { filter, firstValueFrom } from 'rxjs';
import { messageOf, needsRestart, PenstockError } from '../core/errors.ts';
import { resumeAll } from '../engine/daemon/resume.ts';
import type { Engine } from '../engine/engine.ts';
import type { Output, Sink } from '../engine/protocol.ts';
import type { Session } from '../engine/session.ts';
import { bytesOf, type Settings } from '../settings/settings.ts';
import { attach } from './attach.ts';
import type { Attachment } from './attachment.ts';
import { listenHttp } from './http/app.ts';
import type { Listener, Service } from './service.ts';
import { Tokens } from './tokens.ts';

const LEVELS = { info: 'info', warning: 'warn', error: 'error' } as const;

function logTo(log: Logger, output: Output): void {
  if (output.kind === 'log') log[LEVELS[output.level]]({ pipeline: output.pipeline }, output.message);
}

async function tlsOf({ tls_cert, tls_key }: Settings): Promise<Service['tls']> {
  if (!tls_cert || !tls_key) return undefined;
  try {
    const tls = { cert: await readFile(tls_cert), key: await readFile(tls_key) };
    createSecureContext(tls);
    return tls;
  } catch (error) {
    throw new PenstockError(`tls_cert and tls_key cannot be used: ${messageOf(error)}`);
  }
}

/** An engine that stays up, with its listeners. */
export class Daemon {
  /** Resolves once a pipeline has failed in a way that only a new process mends. */
  readonly broken: Promise<unknown>;
  private readonly attachment: Attachment;
  private readonly service: Service;
  private readonly listeners: Listener[] = [];
  private readonly sessions: Session[] = [];
  private readonly closing = new AbortController();
  private resumed: Promise<void> | undefined;
  private addresses = {};

  private constructor(attachment: Attachment, service: Service) {
    this.attachment = attachment;
    this.service = service;
    this.broken = firstValueFrom(
      service.engine.pipelines.runs.ends.pipe(filter(({ end }) => needsRestart(end.message))),
    );
  }

  static async open(settings: Settings): Promise<Daemon> {
    const log = pino(
      { level: settings.log_level, timestamp: stdTimeFunctions.isoTime, formatters: { level: (level) => ({ level }) } },
      destination({ fd: process.stderr.fd, sync: true }),
    );
    const tls = await tlsOf(settings);
    const cluster = settings.cluster
      ? await (await import('../cluster/node.ts')).ClusterNode.open(settings.cluster, settings)
      : undefined;
    const attachment = await attach(settings.data, (output) => logTo(log, output), 'serve', {
      budgetBytes: bytesOf(settings.memory_budget),
      warehouseBytes: settings.warehouse_memory ? bytesOf(settings.warehouse_memory) : undefined,
      warehouseThreads: settings.warehouse_threads,
      queries: settings.max_queries,
      cluster,
    });
    const engine = attachment.engine as Engine;
    let daemon: Daemon | undefined;
    try {
      const tokens = await Tokens.open(settings.data);
      daemon = new Daemon(attachment, { engine, settings, tokens, log, tls, isReady: false });
      await daemon.listen();
      return daemon;
    } catch (error) {
      await (daemon ?? attachment).close();
      throw error;
    }
  }

  /** A session for the scripts that it was started with. Its results go to `sink`, and its messages to the log. */
  async connect(sink: Sink, relocate: (message: string) => string): Promise<Session> {
    const { engine, log } = this.service;
    const session = await engine.connect((output) => {
      if (output.kind !== 'log') return sink(output);
      // What pipelines say is logged already.
      return output.pipeline ? undefined : logTo(log, { ...output, message: relocate(output.message) });
    });
    this.sessions.push(session);
    return session;
  }

  /** Starts what was running when the last process ended. A pipeline whose target is down does not delay readiness. */
  resume(): void {
    const { service } = this;
    const { signal } = this.closing;
    if (signal.aborted) return;
    this.resumed = resumeAll(service.engine.pipelines, (output) => logTo(service.log, output), signal);
    service.isReady = true;
    service.log.info(this.addresses, 'ready');
  }

  /** Commits what is in hand. The pipelines that ran are resumed by the next daemon. */
  async close(): Promise<void> {
    const { service, attachment } = this;
    service.isReady = false;
    this.closing.abort();
    const closed = [...this.listeners, ...this.sessions].map((each) => each.close());
    await Promise.all([...closed, service.engine.stopAll(), this.resumed]);
    await attachment.interrupt();
    await attachment.close();
    service.log.info('stopped');
  }

  private async listen(): Promise<void> {
    const { service } = this;
    const { host, port, pg, pg_port = port && port + 1 } = service.settings;
    const open = async (setting: string, listen: () => Promise<Listener>): Promise<number> => {
      const listener = await listen().catch((error: unknown) => {
        throw new PenstockError(`Cannot listen: ${messageOf(error)}. See the settings host and ${setting}.`);
      });
      this.listeners.push(listener);
      return listener.port;
    };
    const origin = `${service.tls ? 'https' : 'http'}://${isIPv6(host) ? `[${host}]` : host}`;
    const url = `${origin}:${await open('port', () => listenHttp(service))}`;
    const listenPostgres = async (): Promise<Listener> =>
      (await import('./postgres/listener.ts')).listen(service, pg_port);
    this.addresses = { url, pg_port: pg ? await open('pg_port', listenPostgres) : undefined };
    service.log.info({ ...this.addresses, data: service.settings.data }, 'listening');
  }
}
