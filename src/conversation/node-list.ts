import { higher, type Publisher } from './publisher.ts';
import type { ConversationDefinition, ConversationEngine, ConversationNode, Publication } from './types.ts';

/** The nodes, in order. It marks what changes, and leaves it to its owner to ask for a publication. */
export interface NodeList<Event> extends Pick<ConversationEngine, 'nodes' | 'reset'> {
  /** Shows the event to some of the definitions, or all, and returns the cadence that they ask for. */
  push(event: Event, to?: readonly ConversationDefinition<Event>[]): Publication;
  /** Opens or changes a node whose state is worked out elsewhere. */
  put(kind: string, id: string, state: unknown): void;
  /** Drops the nodes from this place on, and returns them unmarked. */
  dropFrom(place: number): ConversationNode[];
}

/** Where the nodes of one kind are. */
interface KindIndex {
  byId: Map<string, number>;
  places: number[];
}

/** The last of the ascending `places` that is before `place`, or -1. */
function placeBefore(places: readonly number[], place: number): number {
  let low = 0;
  let high = places.length;
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((places[middle] as number) < place) low = middle + 1;
    else high = middle;
  }
  return places[low - 1] ?? -1;
}

export function createNodeList<Event>(
  definitions: readonly ConversationDefinition<Event>[],
  mark: Publisher['mark'],
): NodeList<Event> {
  // Never frozen or handed out: copying a frozen array is a hundred times slower.
  const list: ConversationNode[] = [];
  const kinds = new Map<string, KindIndex>();
  let copy: readonly ConversationNode[] | undefined;
  let opened = 0;
  for (const { kind } of definitions) {
    if (kinds.has(kind)) throw new TypeError(`Two definitions have the kind "${kind}".`);
    indexOf(kind);
  }

  function indexOf(kind: string): KindIndex {
    let index = kinds.get(kind);
    if (!index) {
      index = { byId: new Map(), places: [] };
      kinds.set(kind, index);
    }
    return index;
  }

  function placeOf(kind: string, id: string): number {
    return indexOf(kind).byId.get(id) ?? list.length;
  }

  /** Returns the node's key. */
  function write(place: number, kind: string, id: string, state: unknown): string {
    const old = list[place];
    if (!old) {
      const { byId, places } = indexOf(kind);
      byId.set(id, place);
      places.push(place);
    }
    const key = old?.key ?? `${kind}:${id}`;
    list[place] = Object.freeze({ key, kind, id, seq: old?.seq ?? ++opened, state });
    copy = undefined;
    return key;
  }

  function dropFrom(place: number): ConversationNode[] {
    const dropped = list.splice(place);
    for (const { kind, id } of dropped) {
      const { byId, places } = indexOf(kind);
      byId.delete(id);
      places.pop();
    }
    copy = undefined;
    return dropped;
  }

  return {
    nodes() {
      copy ??= list.slice();
      return copy;
    },
    put: (kind, id, state) => mark(write(placeOf(kind, id), kind, id, state)),
    push(event, to = definitions) {
      const before = { length: list.length, opened, copy };
      const moved: { key: string; place: number; old: ConversationNode | undefined }[] = [];
      let cadence: Publication = 'none';
      try {
        for (const definition of to) {
          const match = definition.match(event);
          if (!match) continue;
          const place = placeOf(definition.kind, match.id);
          const old = list[place];
          let state: unknown;
          if (match.role === 'start') {
            state = definition.start(event, { previous: (kind) => list[placeBefore(indexOf(kind).places, place)] });
          } else if (old) state = definition.update(old.state, event);
          else continue;
          cadence = higher(cadence, definition.publication?.(event) ?? 'immediate');
          moved.push({ key: write(place, definition.kind, match.id, state), place, old });
        }
      } catch (error) {
        dropFrom(before.length);
        for (const { place, old } of moved) if (old) list[place] = old;
        ({ opened, copy } = before);
        throw error;
      }
      for (const { key } of moved) mark(key);
      return cadence;
    },
    dropFrom,
    reset() {
      kinds.clear();
      list.length = 0;
      copy = undefined;
      opened = 0;
      mark();
    },
  };
}
