import { deleteConversation, listConversations, renameConversation } from '../../client/index.ts';
import type { Endpoint } from '../../client/types.ts';
import type { ConversationSummary } from '../../protocol/wire.ts';
import { forgetDraft } from '../chat/draft.ts';

/** One principal's conversations, as far as they have been loaded. Requests run in turn, so none undoes a later one. */
export class ListState {
  items: ConversationSummary[] = [];
  older: string | null = null;
  loaded = false;
  error: unknown;
  readonly #endpoint: Endpoint;
  readonly #onChange: () => void;
  #queue: Promise<unknown> = Promise.resolve();
  #pages = 1;
  #nextRefresh: Promise<boolean> | undefined;

  constructor(endpoint: Endpoint, onChange: () => void) {
    this.#endpoint = endpoint;
    this.#onChange = onChange;
  }

  /** Reads again as many pages as are on show. Calls made while one is waiting share it. */
  refresh(): Promise<boolean> {
    this.#nextRefresh ??= this.#run(async () => {
      this.#nextRefresh = undefined;
      let { conversations, older } = await listConversations(this.#endpoint);
      for (let page = 1; page < this.#pages && older; page++) {
        const next = await listConversations(this.#endpoint, { before: older });
        conversations = [...conversations, ...next.conversations];
        older = next.older;
      }
      this.#show(conversations, older);
    });
    return this.#nextRefresh;
  }

  more(): Promise<boolean> {
    return this.#run(async () => {
      if (!this.older) return;
      const { conversations, older } = await listConversations(this.#endpoint, { before: this.older });
      this.#pages++;
      this.#show([...this.items, ...conversations], older);
    });
  }

  rename(id: string, title: string): Promise<boolean> {
    return this.#run(async () => {
      await renameConversation(this.#endpoint, id, title);
      this.items = this.items.map((item) => (item.id === id ? { ...item, title } : item));
    });
  }

  delete(id: string): Promise<boolean> {
    return this.#run(async () => {
      await deleteConversation(this.#endpoint, id);
      forgetDraft(this.#endpoint.url, id);
      this.items = this.items.filter((item) => item.id !== id);
    });
  }

  #show(conversations: ConversationSummary[], older: string | null): void {
    this.items = [...new Map(conversations.map((item) => [item.id, item])).values()];
    this.older = older;
    this.loaded = true;
  }

  /** Resolves to whether `task` worked. If not, `error` says why. */
  #run(task: () => Promise<void>): Promise<boolean> {
    const settle = (error: unknown): boolean => {
      this.error = error;
      this.#onChange();
      return error === undefined;
    };
    const result = this.#queue.then(task).then(settle, settle);
    this.#queue = result;
    return result;
  }
}
