import assert from 'node:assert/strict';
import { createHook } from 'node:async_hooks';
import { sleep, systemClock } from '../../protocol/clock.ts';
import type { LogKey, Store } from '../../stores/store.ts';
import { accept, type Cases, eventually, step } from './context.ts';

/** Commits until a wake-up comes, since the first may be lost while the store subscribes. Returns the head's `seq`. */
async function warmUp(writer: Store, log: LogKey, woken: () => boolean): Promise<number> {
  let seq = 0;
  await eventually('a first wake-up', async () => {
    await accept(writer, step(log, ++seq));
    return woken();
  });
  // Lets wake-ups for those commits arrive, so that they cannot pass for later ones.
  await sleep(systemClock, 150);
  return seq;
}

/** The kinds of timers and connections that `work` makes before it returns. */
function startedBy<Result>(work: () => Result): { result: Result; started: string[] } {
  const made: string[] = [];
  // `process.getActiveResourcesInfo` would miss a timer that does not keep the process alive.
  const hook = createHook({ init: (_id, kind) => void made.push(kind) }).enable();
  try {
    return { result: work(), started: made.filter((kind) => !/^(PROMISE|Microtask|TickObject)$/.test(kind)) };
  } finally {
    hook.disable();
  }
}

export const watchCases: Cases = {
  'a commit or an erasure by another object wakes a watcher': async ({ a, b, log }) => {
    let wakes = 0;
    b.watch(log, () => wakes++);
    const seq = await warmUp(a, log, () => wakes > 0);
    for (const append of [step(log, seq + 1), { log, after: `c${seq + 1}`, erase: true }]) {
      wakes = 0;
      await accept(a, append);
      await eventually('a wake-up', () => wakes > 0);
    }
  },

  'stopping one watcher, even twice, leaves the others': async ({ a, b, log }) => {
    let stopped = 0;
    let kept = 0;
    const stop = b.watch(log, () => stopped++);
    stop();
    b.watch(log, () => kept++);
    stop();
    await warmUp(a, log, () => kept > 0);
    assert.equal(stopped, 0);
  },

  'watching after close starts no timer or connection, and wakes no one': async ({ a, b, open, log }) => {
    const closed = await open();
    await closed.open();
    await closed.close();
    let late = 0;
    let kept = 0;
    const { result: stop, started } = startedBy(() => closed.watch(log, () => late++));
    b.watch(log, () => kept++);
    await warmUp(a, log, () => kept > 0);
    stop();
    assert.deepEqual({ started, late }, { started: [], late: 0 });
  },
};
