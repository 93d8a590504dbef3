import type { Logger } from 'pino';
import type { Engine } from '../engine/engine.ts';
import type { Settings } from '../settings/settings.ts';
import type { Tokens } from './tokens.ts';

/** What each of a daemon's listeners is given. */
export interface Service {
  readonly engine: Engine;
  readonly settings: Settings;
  readonly tokens: Tokens;
  readonly log: Logger;
  readonly tls: { readonly cert: Buffer; readonly key: Buffer } | undefined;
  /** Its scripts have run, and it is not stopping. */
  isReady: boolean;
}

export interface Listener {
  readonly port: number;
  /** Ends its clients' statements and sessions. */
  close(): Promise<void>;
}
