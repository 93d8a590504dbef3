import type { FastifyReply } from 'fastify';
import type { FromSchema } from 'json-schema-to-ts';
import { PenstockError } from '../../core/errors.ts';
import type { Fault, Output } from '../../engine/protocol.ts';
import type { Conversations, Turn } from './conversations.ts';
import { HttpError } from './http-error.ts';
import type { RESULTS } from './schemas.ts';

type Results = FromSchema<typeof RESULTS>;

const MOST_MEGABYTES = 32;

/** Runs statements and gives all that they gave, or throws why one failed. */
export async function collect(conversations: Conversations, reply: FastifyReply, turn: Turn): Promise<Results> {
  const answer: Results = { results: [], messages: [] };
  let fault: Fault | undefined;
  let size = 0;
  const take = (output: Output): void => {
    const result = answer.results[answer.results.length - 1];
    if (output.kind === 'columns') {
      const columns = output.names.map((name, index) => ({ name, type: output.types?.[index] ?? null }));
      answer.results.push({ columns, rows: [], truncated: false });
    } else if (output.kind === 'rows') {
      size += JSON.stringify(output.rows).length;
      if (size > MOST_MEGABYTES * 1_000_000)
        throw new PenstockError(`The results are over ${MOST_MEGABYTES} MB. Lower max_rows, or use /v1/sql/stream.`);
      for (const row of output.rows) result.rows.push([...row]);
    } else if (output.kind === 'end') result.truncated = output.isCut === true;
    else if (output.fault) fault = output.fault;
    else answer.messages.push({ level: output.level, message: output.message });
  };
  if (await conversations.run(reply, turn, take)) return answer;
  throw new HttpError(fault?.kind === 'denied' ? 403 : 400, fault?.message ?? 'The request was cancelled.', fault?.at);
}
