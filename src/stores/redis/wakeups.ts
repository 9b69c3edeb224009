import { randomUUID } from 'node:crypto';
import type { Redis } from 'ioredis';
import { wakeHinted } from '../digest.ts';
import { Watchers } from '../watchers.ts';
import type { Link } from './link.ts';
import type { Servers } from './servers.ts';

const PING_MS = 5000;
const RETRY_MS = 250;

/** Each batch publishes one message of hints on one channel, which a cluster carries to all its nodes. */
export class Wakeups {
  readonly channel: string;
  /** Begins this store object's own messages, which it passes over. */
  readonly #origin = randomUUID();
  readonly #watchers = new Watchers();
  readonly #servers: Servers;
  #link: Link | undefined;
  #timer: NodeJS.Timeout | undefined;
  #attempts = 0;
  #closed = false;

  constructor(servers: Servers, prefix: string) {
    this.#servers = servers;
    this.channel = `${prefix}:wakeups`;
  }

  message(hints: string): string {
    return hints && this.#origin + hints;
  }

  watch(hint: string, wake: () => void): () => void {
    const stop = this.#watchers.add(hint, wake);
    if (!this.#timer) this.#checkIn(0);
    return stop;
  }

  #checkIn(ms: number): void {
    clearTimeout(this.#timer);
    if (!this.#closed) this.#timer = setTimeout(() => void this.#check(), ms).unref();
  }

  async #subscribe(redis: Redis): Promise<void> {
    redis.on('message', (_channel: string, message: string) => {
      if (!message.startsWith(this.#origin)) wakeHinted(this.#watchers, message.slice(this.#origin.length));
    });
    await redis.subscribe(this.channel);
    this.#watchers.wakeAll();
  }

  /** Subscribes if need be, trying each known server in turn. The ping finds a connection that died in silence. */
  async #check(): Promise<void> {
    const addresses = this.#servers.addresses();
    const link =
      this.#link ??
      this.#servers.newLink(addresses[this.#attempts++ % addresses.length] as string, {
        prepare: (redis) => this.#subscribe(redis),
        onLost: () => this.#lost(link),
      });
    this.#link = link;
    try {
      await link.send((redis) => redis.ping());
      if (this.#link === link) this.#checkIn(PING_MS);
    } catch {
      // Reads and appends report the fault. The next subscription wakes everyone.
      this.#lost(link);
    }
  }

  #lost(link: Link): void {
    if (this.#link !== link) return;
    this.#link = undefined;
    link.close();
    this.#checkIn(RETRY_MS);
  }

  close(): void {
    this.#closed = true;
    clearTimeout(this.#timer);
    this.#watchers.close();
    this.#link?.close();
  }
}
