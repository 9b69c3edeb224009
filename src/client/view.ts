import type { ConversationNode } from '../conversation/index.ts';
import type { Publisher } from '../conversation/publisher.ts';
import { type Entry, questionOf, targetOf } from './entry.ts';
import type { Intents, Projection } from './projection.ts';
import type { ChatMessage } from './types.ts';

/** Returns a function that joins two arrays, and gives the same array for as long as they stay the same. */
function createJoiner<Item>(): (head: readonly Item[], tail: readonly Item[]) => readonly Item[] {
  let last: { head: readonly Item[]; tail: readonly Item[]; joined: readonly Item[] } | undefined;
  return (head, tail) => {
    if (tail.length === 0) return head;
    if (last?.head !== head || last.tail !== tail) last = { head, tail, joined: head.concat(tail) };
    return last.joined;
  };
}

/** Outbox nodes follow every node of the log, however many of those open meanwhile. */
const FIRST_OUTBOX_SEQ = 2 ** 40;

/** What subscribers see: the log's nodes, then the outbox's questions, published together. */
export class View {
  readonly #projection: Projection;
  readonly #publisher: Publisher;
  readonly #joinNodes = createJoiner<ConversationNode>();
  readonly #joinMessages = createJoiner<ChatMessage>();
  #known = new Map<Entry, ConversationNode<ChatMessage>>();
  #nodes: readonly ConversationNode<ChatMessage>[] = [];
  #questions: readonly ChatMessage[] = [];

  constructor(projection: Projection, publisher: Publisher) {
    this.#projection = projection;
    this.#publisher = publisher;
  }

  nodes(): readonly ConversationNode[] {
    const { list, ownMessages } = this.#projection;
    return ownMessages ? list.nodes() : this.#joinNodes(list.nodes(), this.#nodes);
  }

  messages(): readonly ChatMessage[] {
    return this.#joinMessages(this.#projection.messages(), this.#questions);
  }

  showOutbox(entries: readonly Entry[]): void {
    const intents: Intents = new Map(
      entries.flatMap((entry) =>
        entry.kind === 'send' ? [] : [[targetOf(entry), entry.kind === 'cancel' ? 'cancel' : entry.body.decision]],
      ),
    );
    const known = new Map<Entry, ConversationNode<ChatMessage>>();
    let held = false;
    for (const entry of entries) {
      const state = questionOf(entry, held, intents.has(entry.id));
      held ||= entry.status === 'held';
      if (!state) continue;
      const old = this.#known.get(entry);
      const seq = FIRST_OUTBOX_SEQ + known.size;
      const same = old?.seq === seq && old.state.status === state.status && old.state.stopping === state.stopping;
      known.set(
        entry,
        same ? old : Object.freeze({ key: `message:${entry.id}`, kind: 'message', id: entry.id, seq, state }),
      );
    }
    const nodes = [...known.values()];
    const changed = [...nodes, ...this.#nodes].filter((node) => !nodes.includes(node) || !this.#nodes.includes(node));
    this.#known = known;
    this.#publisher.batch(() => {
      this.#projection.setIntents(intents);
      if (changed.length === 0) return;
      this.#nodes = nodes;
      this.#questions = nodes.map(({ state }) => state);
      if (!this.#projection.ownMessages) for (const { key } of changed) this.#publisher.mark(key);
      this.#publisher.request('immediate');
    });
  }
}
