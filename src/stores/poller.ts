import { Watchers } from './watchers.ts';

const BUSY_MS = 20;
/** A little longer than a tick, so a server that is appending, and looks as it does so, seldom polls. */
const QUIET_MS = 60;
const FAILED_MS = 500;
/** Polls stay quick for this long after someone else wrote. */
const BUSY_FOR_MS = 2000;

/** Times the looks for other servers' writes, for as long as anyone watches. */
export class Poller {
  readonly watchers: Watchers = new Watchers();
  readonly #forget: () => void;
  readonly #poll: () => Promise<void>;
  #timer: NodeJS.Timeout | undefined;
  #polling = false;
  #busyUntil = 0;

  /** `poll` calls `looked`, finds the poller at rest, or rejects. `forget` is called when the looks break off. */
  constructor(poll: () => Promise<void>, forget: () => void) {
    this.#poll = poll;
    this.#forget = forget;
  }

  watch(name: string, wake: () => void): () => void {
    const stop = this.watchers.add(name, wake);
    if (!this.#timer && this.watchers.size > 0) this.#pollIn(0);
    return stop;
  }

  /** Stops polling if no one watches, and says whether it did. */
  restIfUnwatched(): boolean {
    if (this.watchers.size > 0) return false;
    clearTimeout(this.#timer);
    this.#timer = undefined;
    this.#forget();
    return true;
  }

  /** Any look, in a poll or not, puts off the next poll. */
  looked(foundWrites: boolean): void {
    const now = performance.now();
    if (foundWrites) this.#busyUntil = now + BUSY_FOR_MS;
    if (this.#timer) this.#pollIn(now < this.#busyUntil ? BUSY_MS : QUIET_MS);
  }

  /** For good: a later `watch` starts nothing. */
  close(): void {
    this.watchers.close();
    this.restIfUnwatched();
  }

  #pollIn(ms: number): void {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => void this.#run(), ms).unref();
  }

  async #run(): Promise<void> {
    if (this.restIfUnwatched()) return;
    if (this.#polling) return this.#pollIn(QUIET_MS);
    this.#polling = true;
    try {
      await this.#poll();
    } catch {
      // Reads and appends report the fault.
      if (this.#timer) this.#pollIn(FAILED_MS);
    } finally {
      this.#polling = false;
    }
  }
}
