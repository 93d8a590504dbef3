import { setTimeout as sleep } from 'node:timers/promises';

const PATIENCE_MS = 10_000;
const LONGEST_PAUSE_MS = 250;

/** Repeats a request while its answer is one that soon passes, and gives the last answer. */
export async function patiently<Answer>(
  ask: () => Promise<Answer>,
  willPass: (answer: Answer) => boolean,
): Promise<Answer> {
  const deadline = performance.now() + PATIENCE_MS;
  for (let pause = 2; ; pause = Math.min(pause * 2, LONGEST_PAUSE_MS)) {
    const answer = await ask();
    if (!willPass(answer) || performance.now() > deadline) return answer;
    await sleep(pause);
  }
}
