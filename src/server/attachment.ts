import type { Engine } from '../engine/engine.ts';
import type { Client } from '../engine/protocol.ts';

/** What a process wants the data directory for. */
export type Purpose = 'run' | 'serve' | 'shell' | 'statements';

export interface Attachment {
  readonly client: Client;
  /** This process holds the directory, so the pipelines run in it. */
  readonly isHolder: boolean;
  /** Set in the holder. */
  readonly engine?: Engine;
  /** Stops the client's pipelines, and in the holder everyone's. */
  interrupt(): Promise<void>;
  /** The holder first waits for what other clients have under way. */
  close(): Promise<void>;
}
