import { backoff, type Clock } from '../protocol/clock.ts';
import type { ErrorInfo, HoldlineError } from '../protocol/errors.ts';
import { createId } from './conversations.ts';
import { deliver, isDeleted, onlyFor } from './deliver.ts';
import {
  type Command,
  DAY_MS,
  dueEntries,
  type Entry,
  EXPIRED,
  isSettled,
  OTHER_PRINCIPAL,
  sparingDecisions,
  targetOf,
  unseeing,
  verdictOn,
  WITHDRAWN,
} from './entry.ts';
import { asFault } from './faults.ts';
import { uploadFile } from './files.ts';
import type { History } from './history.ts';
import { clockOf } from './http.ts';
import { Ownership } from './ownership.ts';
import type { Projection } from './projection.ts';
import { Shelf } from './shelf.ts';
import { begin, halt, isStuck, type Slot } from './slot.ts';
import type { ChatClientOptions } from './types.ts';

/** How long an acknowledged entry waits for its events before a snapshot is fetched for them. */
const CONFIRM_MS = 3000;

export interface OutboxHost {
  options: ChatClientOptions;
  path: string;
  signal: AbortSignal;
  history: History;
  projection: Projection;
  onChange(): void;
  onAccepted(): void;
  /** A command with no question of its own was refused. */
  onRefused(error: ErrorInfo): void;
}

/** Carries commands to the server until the log shows them (W5). */
export class Outbox {
  readonly #host: OutboxHost;
  readonly #clock: Clock;
  readonly #shelf: Shelf;
  readonly #ownership: Ownership;
  readonly #slots = new Map<string, Slot>();
  /** Counts the moments when a held send became worth trying. */
  #openings = 0;
  #lastOrder = 0;
  /** Stored entries go first, but whose they are is not known before the first snapshot. */
  #backlog: boolean;

  constructor(host: OutboxHost) {
    this.#host = host;
    this.#clock = clockOf(host.options);
    this.#shelf = new Shelf(host.options, host.path);
    this.#ownership = new Ownership(this.#shelf, host.history);
    this.#backlog = this.#shelf.load().some(({ status }) => status !== 'refused');
    host.signal.addEventListener('abort', () => {
      for (const slot of this.#slots.values()) halt(slot);
    });
  }

  /** The present principal's entries, oldest first. */
  entries(): Entry[] {
    return this.#onShow()
      .map(({ entry }) => entry)
      .sort((one, other) => one.order - other.order);
  }

  add(command: Command, uploads = new Map<string, File>()): void {
    const id = command.kind === 'send' ? command.body.requestId : createId(this.#clock);
    const at = this.#clock.now();
    this.#lastOrder = Math.max(at, this.#lastOrder + 1);
    const entry: Entry = {
      ...command,
      id,
      at,
      order: this.#lastOrder,
      principal: this.#ownership.tag,
      status: 'unsent',
    };
    this.#slots.set(id, {
      entry,
      early: this.#host.history.principal === undefined,
      uploads,
      failures: 0,
      tried: false,
    });
    this.#shelf.save(entry);
    this.#pump();
  }

  /** The files of an entry that are not uploaded yet. */
  uploadsOf(id: string): Map<string, File> {
    return new Map(this.#slots.get(id)?.uploads);
  }

  retry(id: string): void {
    const slot = this.#slotOnShow(id);
    if (slot?.entry.kind !== 'send' || slot.entry.status === 'accepted') return;
    halt(slot);
    slot.failures = 0;
    slot.insists ||= slot.entry.error?.code === 'unseen-approval';
    const { seen, principal = slot.entry.principal } = this.#host.history;
    slot.early &&= this.#host.history.principal === undefined;
    const body = { ...slot.entry.body, seen };
    this.#put(slot, { ...slot.entry, body, principal, at: this.#clock.now(), status: 'unsent', error: undefined });
    this.#pump();
  }

  discard(id: string): void {
    const slot = this.#slotOnShow(id);
    if (!slot) return;
    this.#drop(slot);
    this.#shelf.discard(id);
    const { status, error } = slot.entry;
    const turnedDown = status === 'refused' && error?.code !== EXPIRED.code;
    if (slot.tried && !turnedDown) this.add({ kind: 'cancel', body: { requestId: id } });
    else this.#pump();
  }

  /** Drops what the log now shows. With `opening`, a turn may have ended, so held sends go again (L4). */
  reconcile(opening: boolean): void {
    if (opening) this.#openings++;
    if (this.#slots.size === 0) return;
    for (const slot of this.#slots.values()) {
      if (opening && slot.entry.status === 'held' && slot.task?.kind === 'waiting') halt(slot);
    }
    this.#pump();
  }

  /** Takes up a snapshot's principal. After another history, what was acknowledged or seen no longer counts. */
  restore(principal: string, replaced: boolean): void {
    this.#shelf.remember(principal);
    for (const slot of this.#slots.values()) {
      const { entry } = slot;
      if (slot.early || entry.principal === undefined) this.#assign(slot, principal);
      else if (replaced) {
        halt(slot);
        this.#put(slot, { ...unseeing(entry), status: entry.status === 'accepted' ? 'unsent' : entry.status });
      }
    }
    this.#adopt();
    this.reconcile(true);
    // Another tab may have discarded the last entry, which leaves nothing to reconcile.
    this.#host.onChange();
  }

  /** Tries waiting entries now. With `suspect`, requests under way are made again too. */
  hurry(suspect: boolean): void {
    for (const slot of this.#slots.values()) {
      const kind = slot.entry.status === 'accepted' ? undefined : slot.task?.kind;
      const lost = suspect && kind === 'posting';
      this.#ownership.doubted ||= lost;
      if (lost || kind === 'waiting') halt(slot);
    }
    this.#adopt();
    this.#pump();
  }

  /** The connection failed. Before the first snapshot, that decides what is shown and for whom it is sent. */
  noteFailure(fault: HoldlineError): void {
    if (this.#host.history.principal !== undefined) return;
    this.#ownership.noteFailure(fault);
    this.#adopt();
    this.#pump();
  }

  /** The conversation is gone: nothing of it stays in storage, and unsent text stays on show. */
  abandon(error: ErrorInfo): void {
    this.#backlog = false;
    for (const slot of this.#onShow()) {
      if (slot.entry.status === 'accepted') this.#drop(slot);
      else this.#refuse(slot, error);
    }
    // What earlier pages stored may be another principal's, and only the server can tell.
    const { options, path, signal } = this.#host;
    for (const { id, principal } of this.#shelf.load()) {
      void isDeleted(onlyFor(principal, options), path, signal).then((deleted) => deleted && this.#shelf.remove(id));
    }
    this.#pump();
  }

  #onShow(): Slot[] {
    return [...this.#slots.values()].filter((slot) => this.#ownership.shows(slot));
  }

  #slotOnShow(id: string): Slot | undefined {
    return this.#onShow().find(({ entry }) => entry.id === id);
  }

  /** Settles a provisional tag. What was typed here for another principal stays on show, for the person to retry. */
  #assign(slot: Slot, principal: string): void {
    const owner = this.#ownership.ownerOf(slot) ?? principal;
    slot.early &&= owner !== principal;
    if (!slot.early) this.#put(slot, { ...slot.entry, principal: owner });
    else if (slot.entry.status === 'accepted') this.#drop(slot);
    else this.#refuse(slot, OTHER_PRINCIPAL);
  }

  /** Takes in what an earlier page or another tab left, and lets go of what another tab discarded. */
  #adopt(): void {
    for (const slot of this.#slots.values()) if (this.#shelf.isDiscarded(slot.entry.id)) this.#drop(slot);
    for (const entry of this.#shelf.load()) {
      const slot = { entry, early: false, uploads: new Map(), failures: 0, tried: true };
      if (this.#slots.has(entry.id) || !this.#ownership.shows(slot)) continue;
      this.#slots.set(entry.id, slot);
      this.#lastOrder = Math.max(this.#lastOrder, entry.order);
    }
  }

  #put(slot: Slot, entry: Entry): void {
    slot.entry = entry;
    if (entry.status === 'accepted' || entry.error?.code === 'deleted') this.#shelf.remove(entry.id);
    else this.#shelf.save(entry);
  }

  #drop(slot: Slot): void {
    halt(slot);
    this.#slots.delete(slot.entry.id);
    this.#shelf.remove(slot.entry.id);
  }

  #refuse(slot: Slot, error: ErrorInfo): void {
    const { entry } = slot;
    halt(slot);
    if (entry.kind === 'send' && entry.body.text !== undefined) this.#put(slot, { ...entry, status: 'refused', error });
    else {
      this.#drop(slot);
      if (error !== WITHDRAWN) this.#host.onRefused(error);
    }
  }

  #pump(): void {
    const { signal, history, projection, onChange } = this.#host;
    if (signal.aborted) return;
    for (const slot of this.#onShow()) {
      const { entry } = slot;
      if (isSettled(entry, projection.tree) || this.#shelf.isDiscarded(entry.id)) this.#drop(slot);
      else if (!slot.task && entry.status !== 'refused' && this.#clock.now() - entry.at > DAY_MS)
        this.#refuse(slot, EXPIRED);
    }
    const known = history.principal !== undefined;
    for (const { id } of known || !this.#backlog
      ? dueEntries(this.entries(), ({ id }) => isStuck(this.#slots.get(id) as Slot))
      : []) {
      const slot = this.#slots.get(id);
      // An upload is many requests, so it waits to be told whose they are.
      if (slot && !slot.task && (known || this.#ownership.doubted || slot.uploads.size === 0)) void this.#attempt(slot);
    }
    onChange();
  }

  #wait(slot: Slot, kind: 'waiting' | 'throttled', ms: number, then = (): void => this.#pump()): void {
    const stop = this.#clock.after(ms, () => {
      slot.task = undefined;
      then();
    });
    slot.task = { kind, stop };
  }

  async #attempt(slot: Slot): Promise<void> {
    const { options, path, history, onAccepted } = this.#host;
    const openings = this.#openings;
    const [upload] = slot.uploads;
    const endpoint = onlyFor(this.#ownership.ownerOf(slot), options);
    const signal = begin(slot, upload ? 'uploading' : 'posting');
    try {
      if (upload) {
        const [id, file] = upload;
        await uploadFile(endpoint, options.conversationId, file, { id, signal });
        if (signal.aborted) return;
        slot.uploads.delete(id);
        slot.task = undefined;
      } else {
        slot.tried = true;
        const entry = slot.insists ? slot.entry : sparingDecisions(slot.entry, this.entries());
        const reply = await deliver(endpoint, path, entry, { signal, failures: slot.failures });
        if (signal.aborted) return;
        if (reply.messageId === null) this.#refuse(slot, WITHDRAWN);
        else {
          this.#put(slot, { ...slot.entry, status: 'accepted', error: undefined });
          this.#confirm(slot, CONFIRM_MS);
        }
        onAccepted();
      }
    } catch (thrown) {
      if (signal.aborted) return;
      const fault = asFault(thrown);
      const { status, error, delayMs } = verdictOn(fault, slot.failures, this.#clock);
      slot.failures = status === 'held' ? 0 : slot.failures + 1;
      slot.task = undefined;
      if (status === 'unsent') this.#ownership.noteFailure(fault);
      if (status === 'refused') this.#refuse(slot, fault.toJSON());
      else if (slot.early && fault.code === 'wrong-principal') this.#refuse(slot, OTHER_PRINCIPAL);
      else {
        if (status !== slot.entry.status || error?.code !== slot.entry.error?.code)
          this.#put(slot, { ...slot.entry, status, error });
        // The turn may have ended while this refusal was on its way.
        const missedOpening = status === 'held' && openings !== this.#openings;
        if (!missedOpening)
          this.#wait(slot, status === 'unsent' && fault.retryAfterMs ? 'throttled' : 'waiting', delayMs);
      }
      if (fault.code === 'wrong-principal') history.sync().catch(() => {});
    }
    this.#pump();
  }

  /** An acknowledged entry whose events never come is in a turn that is not loaded, which a snapshot proves. */
  #confirm(slot: Slot, ms: number): void {
    const { history, projection } = this.#host;
    this.#wait(slot, 'waiting', ms, () => {
      const signal = begin(slot, 'posting');
      history.sync().then(
        () => {
          if (signal.aborted) return;
          halt(slot);
          const { entry } = slot;
          // If the answer is loaded and still open, the store has lost its cancel, which is safe to repeat.
          if (entry.kind === 'cancel' && projection.tree.get(targetOf(entry)))
            this.#put(slot, { ...entry, status: 'unsent' });
          else this.#drop(slot);
          this.#pump();
        },
        () => signal.aborted || this.#confirm(slot, backoff(this.#clock, slot.failures++, CONFIRM_MS, 30_000)),
      );
    });
  }
}
