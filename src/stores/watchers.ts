/** The callbacks that wait on each log, by whatever name a store gives its logs. */
export class Watchers {
  readonly #byName = new Map<string, Set<() => void>>();
  #closed = false;

  get size(): number {
    return this.#byName.size;
  }

  /** Returns its own undo. After `close` it adds nothing. */
  add(name: string, wake: () => void): () => void {
    if (this.#closed) return () => {};
    const wakes = this.#byName.get(name) ?? new Set();
    // Wrapped, so that one function can be added twice and removed once.
    const entry = (): void => wake();
    this.#byName.set(name, wakes.add(entry));
    return () => {
      if (wakes.delete(entry) && wakes.size === 0) this.#byName.delete(name);
    };
  }

  /** Callbacks run outside the caller's stack, which may be a transaction or a driver's parser. */
  wake(name: string): void {
    const wakes = this.#byName.get(name);
    if (!wakes) return;
    for (const entry of wakes) queueMicrotask(() => wakes.has(entry) && entry());
  }

  /** For when wake-ups may have been missed. */
  wakeAll(): void {
    for (const name of this.#byName.keys()) this.wake(name);
  }

  close(): void {
    this.#closed = true;
    for (const wakes of this.#byName.values()) wakes.clear();
    this.#byName.clear();
  }
}
