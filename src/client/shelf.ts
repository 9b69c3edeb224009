import type { Clock } from '../protocol/clock.ts';
import { isError, isFile, isNumber, isString, listOf, oneOf, optional, parse, shape } from './decode.ts';
import { DAY_MS, type Entry } from './entry.ts';
import { clockOf, urlOf } from './http.ts';
import type { ChatClientOptions, ClientStorage } from './types.ts';

const PREFIX = 'holdline:1:';

/** An expired question is no longer sent, but its text can be recovered for this long. */
const KEPT_MS = 7 * DAY_MS;

/** The tags of the first and the last principal that a storage has seen at one server. */
interface Tags {
  first?: string;
  last?: string;
}

const isTags = shape<Tags>({ first: isString, last: isString });
const isDated = shape<{ at: number }>({ at: isNumber });
const isDiscarded = shape({ discarded: Boolean });
const hasHeader = shape<Entry>({
  id: isString,
  at: isNumber,
  order: isNumber,
  principal: optional(isString),
  status: oneOf('unsent', 'held', 'refused'),
  error: optional(isError),
});
const commands = [
  shape({ kind: oneOf('send'), body: shape({ text: optional(isString) }), files: listOf(isFile) }),
  shape({ kind: oneOf('cancel'), body: shape({}) }),
  shape({ kind: oneOf('decide'), body: shape({ decision: oneOf('approve', 'deny') }), actionId: isString }),
];

function isEntry(value: unknown): value is Entry {
  return hasHeader(value) && commands.some((isCommand) => isCommand(value));
}

/**
 * The outbox's entries in storage. Each has a key of its own, so tabs never overwrite one another (W5).
 * Storage may be full, forbidden or damaged at any moment; the outbox then works from memory.
 */
export class Shelf {
  readonly #storage: ClientStorage | undefined;
  readonly #prefix: string;
  readonly #tagsKey: string;
  readonly #clock: Clock;

  constructor(options: ChatClientOptions, path: string) {
    this.#storage = options.storage;
    this.#prefix = `${PREFIX}${urlOf(options, path)} `;
    this.#tagsKey = `holdline:principal:${urlOf(options, '')}`;
    this.#clock = clockOf(options);
  }

  tags(): Tags {
    return parse(this.#read(this.#tagsKey), isTags) ?? {};
  }

  remember(principal: string): void {
    const { first = principal, last } = this.tags();
    if (last !== principal) this.#write(this.#tagsKey, { first, last: principal });
  }

  /** This conversation's entries, of every principal. It also clears what is too old, in any conversation. */
  load(): Entry[] {
    const entries: Entry[] = [];
    // What was written before any principal was seen belongs to the first.
    const { first } = this.tags();
    for (const key of this.#keys()) {
      const text = this.#read(key);
      const at = parse(text, isDated)?.at;
      if (at === undefined || this.#clock.now() - at > KEPT_MS) this.#use((storage) => storage.removeItem(key));
      else {
        const entry = parse(text, isEntry);
        if (entry && key === this.#prefix + entry.id) entries.push({ ...entry, principal: entry.principal ?? first });
      }
    }
    return entries;
  }

  save(entry: Entry): void {
    if (!this.isDiscarded(entry.id)) this.#write(this.#prefix + entry.id, entry);
  }

  remove(id: string): void {
    if (!this.isDiscarded(id)) this.#use((storage) => storage.removeItem(this.#prefix + id));
  }

  /** Leaves a mark, so that another tab that has the entry drops it too. */
  discard(id: string): void {
    this.remove(id);
    this.#write(this.#prefix + id, { discarded: true, at: this.#clock.now() });
  }

  isDiscarded(id: string): boolean {
    return parse(this.#read(this.#prefix + id), isDiscarded) !== undefined;
  }

  #keys(): string[] {
    const keys = this.#use((storage) => Array.from({ length: storage.length }, (_, at) => storage.key(at) ?? ''));
    return keys?.filter((key) => key.startsWith(PREFIX)) ?? [];
  }

  #read(key: string): string {
    return this.#use((storage) => storage.getItem(key)) ?? 'null';
  }

  #write(key: string, value: object): void {
    this.#use((storage) => storage.setItem(key, JSON.stringify(value)));
  }

  #use<Result>(action: (storage: ClientStorage) => Result): Result | undefined {
    try {
      // Node's own localStorage would be shared by every user of a server, so only a page gets the default.
      const storage = this.#storage ?? globalThis.window?.localStorage;
      return storage && action(storage);
    } catch {
      return undefined;
    }
  }
}
