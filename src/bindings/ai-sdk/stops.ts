import { Presses } from './presses.ts';

interface Abort {
  /** True until the code that aborted has returned. */
  fresh: boolean;
  settle(meant: boolean): void;
}

/**
 * Tells a person's Stop from the other causes of an abort. The AI SDK fires one signal, with no reason, for `stop()`,
 * an unmount, `dispose()` and a newer resume, so the cause is read from what happens around it. Doubt is no cancel.
 */
export class Stops {
  readonly #hold: () => { release(): void };
  readonly #undecided = new Set<Abort>();
  /** Undefined until the chat has had a watch. */
  #watches: number | undefined;
  #detaching = false;
  #presses: Presses | undefined;

  /** `hold` keeps the client open while an abort is undecided. */
  constructor(hold: () => { release(): void }) {
    this.#hold = hold;
  }

  /** Calls `stop` if `signal` aborts because a person pressed Stop. */
  listen(signal: AbortSignal | undefined, stop: () => void): void {
    signal?.addEventListener('abort', () => {
      // In a page, a watch that goes on shows that the chat is still mounted. With none, it takes a press.
      const present = this.#watches === undefined ? typeof window === 'undefined' : this.#watches > 0;
      const confirm = present ? () => true : this.#presses?.inHandler();
      if (!confirm || this.#detaching) return;
      const { release } = this.#hold();
      const abort: Abort = {
        fresh: true,
        settle: (meant) => {
          if (this.#undecided.delete(abort) && meant) stop();
          release();
        },
      };
      this.#undecided.add(abort);
      queueMicrotask(() => {
        abort.fresh = false;
        if (!confirm()) abort.settle(false);
      });
      // `dispose()` closes the transport some microtasks after it aborts.
      setTimeout(() => abort.settle(true));
    });
  }

  /** Follows the page's presses while there is a stream to stop, and no watch to say that the chat is there. */
  setStreaming(streaming: boolean): void {
    if (streaming && !this.#watches && typeof MutationObserver !== 'undefined') this.#presses ??= new Presses();
    else {
      this.#presses?.close();
      this.#presses = undefined;
    }
  }

  /** Counts a watch, until the result is called. */
  watch(): () => void {
    this.#watches = (this.#watches ?? 0) + 1;
    return () => {
      this.#watches = (this.#watches ?? 1) - 1;
      this.detach();
    };
  }

  /** A watch ends or a resume begins, which explains an abort in the same breath, before or after. */
  detach(): void {
    for (const abort of this.#undecided) if (abort.fresh) abort.settle(false);
    this.#detaching = true;
    queueMicrotask(() => {
      this.#detaching = false;
    });
  }

  /** Decides now: a chat that sends again did mean its Stop, and one that closes did not. */
  settle(meant: boolean): void {
    for (const abort of this.#undecided) abort.settle(meant);
  }
}
