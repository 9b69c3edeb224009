import { sleep } from '../protocol/clock.ts';
import { pushMerged } from '../protocol/compaction.ts';
import { type ChatEvent, isDelta, messageIdOf } from '../protocol/events.ts';
import type { Snapshot } from '../protocol/wire.ts';
import { isOfMessage, isSnapshot, isUsable } from './decode.ts';
import { asFault, networkFault } from './faults.ts';
import { clockOf, query, request } from './http.ts';
import { contradicts, coverageOf, firstStart, mergePages, overlapOf, startedIn } from './merge.ts';
import type { Projection } from './projection.ts';
import type { Reporter } from './reporter.ts';
import { retryDelay } from './retry.ts';
import { MessageTree } from './tree.ts';
import type { Endpoint } from './types.ts';

/** How a page that is ahead of the stream waits for it, before a snapshot is fetched in its place. */
const CATCH_UP_MS = 50;
const CATCH_UP_WAITS = 20;

export interface HistoryHost {
  endpoint: Endpoint;
  path: string;
  signal: AbortSignal;
  projection: Projection;
  reporter: Reporter;
  /** Runs a change, and publishes once after it. */
  batch(change: () => void): void;
  /** `replaced`: all that came before belonged to another history or principal. */
  onApplied(item: ChatEvent | Snapshot, replaced: boolean): void;
  /** An older page was applied. */
  onPaged(): void;
  /** A fetched snapshot moved the cursor, so the open stream may follow another history. */
  onDiverged(): void;
}

/** The client's copy of the log: its cursor, its retained events, and the pages behind them (W1, W2). */
export class History {
  events: ChatEvent[] = [];
  seq = 0;
  cursor: string | undefined;
  principal: string | undefined;
  older: string | null = null;
  readonly #host: HistoryHost;
  /** Counts histories, so that a reply to a question about an earlier one is known as such. */
  #era = 0;
  /** The `seq` of the last snapshot. An older page lacks late events that the stream will never bring. */
  #jumpedTo = 0;
  /** Pages back to this `seq` are on show but missed events, and are being fetched again. */
  #staleFrom: number | undefined;
  /** The messages that have missed no event. */
  #current = new Set<string>();
  /** Live events of the others. They wait, unmerged, for the page with what came before them. */
  #early: ChatEvent[] = [];
  /** While the server says that the page before must be loaded too: the last `seq` that was shown in full. */
  #shownTo: number | undefined;
  #paging: Promise<void> | undefined;
  #refilling = false;
  /** A page came from another history, so the next snapshot replaces everything. */
  #disproved = false;

  constructor(host: HistoryHost) {
    this.#host = host;
  }

  /** The `seq` up to which every approval has been shown (L4). */
  get seen(): number {
    return this.#shownTo ?? this.seq;
  }

  /** Whether all that the person must see is loaded. */
  get sufficient(): boolean {
    return this.cursor !== undefined && this.#shownTo === undefined;
  }

  /** Returns false on a gap. */
  accept(event: ChatEvent, cursor: string): boolean {
    const early = this.cursor === undefined || event.seq > this.seq + 1;
    if (early || event.seq <= this.seq) {
      this.#host.reporter.count(early ? 'discarded' : 'duplicates');
      return !early;
    }
    this.seq = event.seq;
    this.cursor = cursor;
    if (!isUsable(event)) return true;
    if (event.type === 'message/start') this.#current.add(event.id);
    if (!this.#current.has(messageIdOf(event)) && isOfMessage(event)) this.#early.push(event);
    else {
      pushMerged(this.events, event);
      this.#host.projection.apply(event, this.events);
    }
    this.#host.onApplied(event, false);
    return true;
  }

  /** Returns whether the snapshot replaced another history. */
  restore(snapshot: Snapshot): boolean {
    const { projection, batch, onApplied, reporter } = this.#host;
    reporter.wanted = snapshot.reports;
    const loaded = this.cursor !== undefined;
    const replaced = loaded && (this.#disproved || this.#isForeign(snapshot));
    const continues = loaded && !replaced;
    if (continues && snapshot.seq <= this.seq) return false;
    if (loaded) reporter.count('snapshots');
    if (!continues) this.#forget();
    const seen = continues ? this.seen : 0;
    const shownFrom = firstStart(this.events);
    if (projection.leaf) projection.bridges.push(projection.leaf.id);
    this.events = mergePages(this.events, [snapshot], snapshot.seq);
    this.seq = snapshot.seq;
    this.#jumpedTo = snapshot.seq;
    this.#current = startedIn(snapshot.events);
    this.#early = [];
    this.cursor = snapshot.cursor;
    this.principal = snapshot.principal;
    this.#staleFrom = shownFrom;
    this.#reach(snapshot, seen);
    batch(() => {
      projection.tree.load(this.events);
      projection.replay(this.events);
      onApplied({ ...snapshot, events: snapshot.events.filter(isUsable), ...(replaced && { reset: true }) }, replaced);
    });
    void this.#refill();
    return replaced;
  }

  /** Empties the history of a conversation that was deleted. */
  erase(): void {
    this.#forget();
    this.#host.projection.replay(this.events);
  }

  /** Resolves once the client has all that was committed before the call. `streaming`: a stream may be open. */
  async sync({ signal = this.#host.signal, streaming = true } = {}): Promise<void> {
    const era = this.#era;
    const snapshot = await this.#fetch(undefined, signal);
    if (era !== this.#era) return this.sync({ signal, streaming });
    const { cursor } = this;
    const replaced = this.restore(snapshot);
    // The server vouched for an open stream's history only up to the cursor that it was opened with (W1).
    if (replaced || (streaming && cursor !== this.cursor)) this.#host.onDiverged();
  }

  /** Loads older pages until the branch on show has grown, since a page may hold other branches only. */
  async loadOlder(): Promise<void> {
    const top = (): { id: string; parentId: string | null } | undefined => this.#host.projection.messages()[0];
    const before = top()?.id;
    do await this.#loadPages();
    while (this.older !== null && top()?.id === before && top()?.parentId !== null);
  }

  #forget(): void {
    this.#era++;
    this.#disproved = false;
    this.events = [];
    this.#early = [];
    this.older = null;
    this.#shownTo = undefined;
    this.#staleFrom = undefined;
    this.#host.projection.tree = new MessageTree();
    this.#host.projection.chosen = undefined;
  }

  #isDisowned({ reset, principal }: Snapshot): boolean {
    return reset === true || principal !== this.principal;
  }

  #isForeign(snapshot: Snapshot): boolean {
    return this.#isDisowned(snapshot) || contradicts(this.events, snapshot);
  }

  #isStaleBefore({ older, events }: Snapshot): boolean {
    return older !== null && firstStart(events) > (this.#staleFrom ?? Number.POSITIVE_INFINITY);
  }

  /** Notes that everything from `page` on is up to date. */
  #reach(page: Snapshot, seen: number): void {
    this.older = page.older;
    this.#shownTo = page.needsOlder && page.older !== null ? seen : undefined;
    if (this.#isStaleBefore(page)) return;
    this.#staleFrom = undefined;
    this.#host.projection.bridges = [];
  }

  async #fetch(before: string | undefined, signal: AbortSignal): Promise<Snapshot> {
    const { endpoint, path } = this.#host;
    return request(endpoint, `${path}/snapshot${query({ before, after: this.cursor })}`, { signal }, isSnapshot);
  }

  #loadPages(): Promise<void> {
    this.#paging ??= this.#fetchPages().finally(() => {
      this.#paging = undefined;
    });
    return this.#paging;
  }

  /** Fetches the next page and those that must follow it. They are applied together, since that costs a replay. */
  async #fetchPages(): Promise<void> {
    const [era, jumpedTo] = [this.#era, this.#jumpedTo];
    const overtaken = (): boolean => era !== this.#era || jumpedTo !== this.#jumpedTo;
    const pages: Snapshot[] = [];
    const fault = await this.#gather(pages, overtaken).catch(asFault);
    if (overtaken()) return this.#fetchPages();
    const events = pages.flatMap((page) => page.events);
    const overlap = overlapOf(this.events, events, this.#host.projection.tree);
    const seq = Math.min(...pages.map(({ seq }) => seq));
    this.#disproved ||= contradicts(this.events.slice(0, overlap), { events, seq });
    if (this.#disproved) return this.sync();
    if (pages[0]) this.#applyPages(pages, pages[0], overlap);
    if (fault) throw fault;
  }

  /** Fills `pages`, oldest first. */
  async #gather(pages: Snapshot[], overtaken: () => boolean): Promise<void> {
    const { endpoint, signal } = this.#host;
    // Merged deltas cannot be cut, so text from beyond the stream can be neither taken nor left out.
    const isAhead = ({ events }: Snapshot): boolean =>
      events.some((event) => isDelta(event) && event.seq > this.seq && !this.#current.has(event.id));
    for (let { older } = this; older !== null; ) {
      const page = await this.#fetch(older, signal);
      for (let waits = 0; waits <= CATCH_UP_WAITS && !overtaken() && isAhead(page) && !this.#isForeign(page); waits++) {
        await (waits < CATCH_UP_WAITS ? sleep(clockOf(endpoint), CATCH_UP_MS, signal) : this.sync());
      }
      if (overtaken()) return;
      if (this.#isDisowned(page) || isAhead(page) || page.seq < this.#jumpedTo || page.older === older) {
        this.#disproved ||= this.#isForeign(page);
        throw networkFault('stale-page');
      }
      pages.unshift(page);
      // What the person must see does not wait for the rest of a refill.
      older = page.needsOlder || (this.sufficient && this.#isStaleBefore(page)) ? page.older : null;
    }
  }

  #applyPages(pages: readonly Snapshot[], oldest: Snapshot, overlap: number): void {
    const { projection, batch, onPaged } = this.#host;
    const coverage = coverageOf(pages);
    for (const id of coverage.keys()) this.#current.add(id);
    const later = this.#early.filter((event) => event.seq > (coverage.get(messageIdOf(event)) ?? event.seq));
    this.#early = this.#early.filter((event) => !coverage.has(messageIdOf(event)));
    const merged = mergePages(this.events.slice(0, overlap), pages, this.seq);
    this.events = merged.concat(this.events.slice(overlap), later);
    if (later.length > 0) this.events.sort((one, other) => one.seq - other.seq);
    this.#reach(oldest, this.seen);
    batch(() => {
      projection.tree.load(merged.concat(later).filter((event) => coverage.has(messageIdOf(event))));
      projection.replay(this.events);
      onPaged();
    });
    void this.#refill();
  }

  async #refill(): Promise<void> {
    if (this.#refilling) return;
    this.#refilling = true;
    const { endpoint, signal } = this.#host;
    const clock = clockOf(endpoint);
    for (let failures = 0; (this.#staleFrom ?? this.#shownTo) !== undefined && !signal.aborted; ) {
      await this.#loadPages().catch(() => sleep(clock, retryDelay(clock, failures++), signal));
    }
    this.#refilling = false;
  }
}
