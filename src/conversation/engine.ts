import { createNodeList } from './node-list.ts';
import { createPublisher } from './publisher.ts';
import type { ConversationEngine, ConversationEngineOptions, ConversationNode } from './types.ts';

/** Projects an append-only log of events into an ordered list of nodes (E1–E8). */
export function createConversationEngine<Event>({
  definitions,
  scheduler,
}: ConversationEngineOptions<Event>): ConversationEngine<Event> {
  const nodes = (): readonly ConversationNode[] => list.nodes();
  const { mark, request, ...publishing } = createPublisher(nodes, scheduler);
  const list = createNodeList([...definitions], mark);
  return {
    ...publishing,
    nodes,
    push: (event) => request(list.push(event)),
    truncate(key) {
      const place = nodes().findLastIndex((node) => node.key === key);
      if (place < 0) return 0;
      const dropped = list.dropFrom(place);
      for (const node of dropped) mark(node.key);
      request('immediate');
      return dropped.length;
    },
    reset() {
      list.reset();
      request('immediate');
    },
  };
}
