import { backoff, type Clock, sleep } from '../protocol/clock.ts';
import type { HoldlineError } from '../protocol/errors.ts';
import { asFault, isPassing } from './faults.ts';

/** The wait after `failures` earlier failures in a row. It is never shorter than the server asked for. */
export function retryDelay(clock: Clock, failures: number, fault?: HoldlineError): number {
  return Math.max(fault?.retryAfterMs ?? 0, backoff(clock, failures, 250, 10_000));
}

/** Makes `attempt` again after each passing fault. Rejects with any other, or with the last. */
export async function persist<Result>(
  clock: Clock,
  signal: AbortSignal | undefined,
  attempt: (failures: number) => Promise<Result>,
  attempts = Number.POSITIVE_INFINITY,
): Promise<Result> {
  for (let failures = 0; ; failures++) {
    try {
      return await attempt(failures);
    } catch (thrown) {
      const fault = asFault(thrown);
      if (signal?.aborted || !isPassing(fault) || failures + 1 === attempts) throw fault;
      await sleep(clock, retryDelay(clock, failures, fault), signal);
    }
  }
}
