import { randomUUID } from 'node:crypto';
import type { FastifyReply } from 'fastify';
import type { Statement } from '../../engine/daemon/requests.ts';
import type { Engine } from '../../engine/engine.ts';
import type { Script, Sink } from '../../engine/protocol.ts';
import type { Session } from '../../engine/session.ts';
import type { Access } from '../tokens.ts';
import { HttpError } from './http-error.ts';

const IDLE_MS = 30 * 60_000;
const MOST_KEPT = 100;

export interface Turn {
  readonly script: Script;
  readonly statements?: readonly Statement[];
  /** A kept session's id. Without one, the request has a session to itself. */
  readonly session?: string;
}

interface Conversation {
  readonly session: Session;
  readonly access: Access;
  /** That of the request under way. */
  sink?: Sink;
  underWay?: Promise<boolean>;
  isCancelled?: boolean;
  expiry?: NodeJS.Timeout;
}

/** The engine's sessions behind HTTP requests. */
export class Conversations {
  private readonly engine: Engine;
  private readonly open = new Map<string, Conversation>();
  private readonly ending = new Set<Promise<void>>();

  constructor(engine: Engine) {
    this.engine = engine;
  }

  /** Opens a session that lasts between requests, and gives its id. */
  async keep(access: Access): Promise<string> {
    const kept = [...this.open.values()].filter((each) => each.expiry && each.access === access);
    if (kept.length >= MOST_KEPT) throw new HttpError(429, `${MOST_KEPT} sessions are open. End one first.`);
    const id = await this.begin(access);
    const conversation = this.get(id, access);
    conversation.expiry = setTimeout(() => conversation.sink ?? this.end(id, access), IDLE_MS);
    return id;
  }

  /** Says whether every statement succeeded. A client that goes away cancels them. */
  async run(reply: FastifyReply, { script, statements, session: kept }: Turn, sink: Sink): Promise<boolean> {
    const { access } = reply.request;
    const id = kept ?? (await this.begin(access));
    const conversation = this.get(id, access);
    // One that was given up may still be ending.
    if (conversation.isCancelled) await conversation.underWay;
    if (conversation.sink) throw new HttpError(409, 'This session has a request under way.');
    const cancel = (): void => {
      conversation.isCancelled = true;
      void conversation.session.cancel();
    };
    conversation.sink = sink;
    conversation.isCancelled = false;
    reply.raw.on('close', cancel);
    try {
      if (reply.raw.destroyed) return false;
      conversation.underWay = conversation.session.execute(script, statements);
      return await conversation.underWay;
    } finally {
      reply.raw.off('close', cancel);
      conversation.sink = undefined;
      conversation.expiry?.refresh();
      if (!kept && this.open.has(id)) await this.end(id, access);
    }
  }

  end(id: string, access: Access): Promise<void> {
    const { session, expiry } = this.get(id, access);
    this.open.delete(id);
    clearTimeout(expiry);
    const ended: Promise<void> = session.close().finally(() => this.ending.delete(ended));
    this.ending.add(ended);
    return ended;
  }

  async close(): Promise<void> {
    for (const [id, { access }] of this.open) void this.end(id, access);
    await Promise.all(this.ending);
  }

  private async begin(access: Access): Promise<string> {
    const id = randomUUID();
    const options = { isReadOnly: access !== 'full', streams: true };
    const session = await this.engine.connect((output) => this.open.get(id)?.sink?.(output), false, options);
    this.open.set(id, { session, access });
    return id;
  }

  private get(id: string, access: Access): Conversation {
    const conversation = this.open.get(id);
    if (conversation?.access !== access)
      throw new HttpError(404, 'There is no such session. It may have been idle too long.');
    return conversation;
  }
}
