import type { ChatClient, ChatMessage, Endpoint } from '../../client/types.ts';
import type { ErrorInfo } from '../../protocol/errors.ts';
import type { ChatEvent } from '../../protocol/events.ts';
import type { Announcer } from '../announcer.ts';
import type { Wording } from '../strings/wording.ts';
import { pendingState } from './answer-words.ts';
import type { ChatContext, DataCard, ToolCard } from './context.ts';
import type { ComposerDraft, Pending } from './draft.ts';
import { narrateLink } from './link-narrator.ts';
import { rowKey } from './message-view.ts';
import { narrateAnswers } from './narrator.ts';
import { revealed } from './reveal.ts';

/** What a session needs from the element that shows it. */
export interface SessionHost {
  readonly endpoint: Endpoint;
  readonly tools: ReadonlyMap<string, ToolCard>;
  readonly data: ReadonlyMap<string, DataCard>;
  wording(): Wording;
  imageHosts(): readonly string[] | undefined;
  announcer(): Announcer | undefined;
  /** Something outside the rows has changed, and so have the rows with these keys. */
  changed(keys?: string[]): void;
  focusComposer(): void;
  signIn(): void;
}

/** One open conversation. All that belongs to it lives here and ends with it, so two can never mix. */
export class ChatSession implements ChatContext {
  readonly client: ChatClient;
  readonly draft: ComposerDraft;
  readonly endpoint: Endpoint;
  readonly tools: SessionHost['tools'];
  readonly data: SessionHost['data'];
  older: 'idle' | 'loading' | 'failed' = 'idle';
  /** A problem that belongs to no message, in words. */
  problem: string | undefined;
  /** The client's error, once the person has closed it. */
  dismissed: ErrorInfo | undefined;
  readonly #host: SessionHost;
  /** The pending request of an earlier page or connection, which may have been settled unseen. */
  readonly #inherited: Pending | undefined;
  #opened = false;
  readonly #asked = new Set<string>();
  readonly #stops: (() => void)[];
  #tail: { state: string; keys: string[] } = { state: '', keys: [] };

  constructor(client: ChatClient, draft: ComposerDraft, host: SessionHost) {
    this.client = client;
    this.draft = draft;
    this.endpoint = host.endpoint;
    this.tools = host.tools;
    this.data = host.data;
    this.#host = host;
    this.#inherited = draft.pending;
    this.#stops = [
      narrateAnswers(this, host.announcer, this.#asked),
      narrateLink(this, host.announcer),
      client.observe((item) => 'cursor' in item && this.#open(item.principal)),
      client.observe((item) => this.#settle('cursor' in item ? item.events : [item])),
      client.subscribe(() => this.#changed()),
    ];
  }

  get wording(): Wording {
    return this.#host.wording();
  }

  get imageHosts(): readonly string[] | undefined {
    return this.#host.imageHosts();
  }

  get latest(): ChatMessage | undefined {
    return this.client.messages().findLast(({ role }) => role === 'assistant');
  }

  /** Whether to show a regenerate or a continue as waiting. An inherited one shows only while something holds it up. */
  get pending(): boolean {
    const { pending } = this.draft;
    return !!pending && !pending.withdrawn && (pending !== this.#inherited || pendingState(this) !== 'sending');
  }

  /** Whether there is something for Stop to stop. */
  get busy(): boolean {
    const status = this.latest?.status;
    const sending = this.client.messages().at(-1)?.status === 'unsent';
    return sending || status === 'accepted' || status === 'running' || status === 'waiting';
  }

  readonly say = (text: string): void => this.#host.announcer()?.say(text);
  readonly signIn = (): void => this.#host.signIn();
  readonly report = (error: unknown): void => this.#show(this.wording.error(error));

  send(text: string): void {
    this.#asked.add(this.client.send({ text }));
  }

  ask(command: 'regenerate' | 'continue', answerId: string): void {
    // A second click, while the first is still on its way, must not make a second answer.
    this.draft.pending ??= { requestId: this.client[command](answerId) };
    const delay = pendingState(this);
    if (delay !== 'sending') this.say(this.wording.text(delay));
    this.#host.changed();
  }

  withdraw(): void {
    const { client, draft } = this;
    const { pending } = draft;
    if (!pending) return;
    client.discard(pending.requestId);
    draft.pending = client.loaded ? undefined : { ...pending, withdrawn: true };
  }

  /** Sends the draft, and returns whether it went. */
  submit(): boolean {
    const { draft } = this;
    if (draft.isUploading) this.#show(this.wording.text('waitForFiles'));
    if (draft.isEmpty || draft.isUploading) return false;
    this.#asked.add(this.client.send({ text: draft.text, files: draft.files }));
    this.problem = undefined;
    draft.clear();
    return true;
  }

  takeBack({ requestId, text, files }: ChatMessage): void {
    this.draft.restore(text, files);
    this.#host.focusComposer();
    this.client.discard(requestId);
  }

  attach(files: Iterable<File>): void {
    for (const file of files) {
      const name = revealed(file.name);
      const settle = (text: string | false): void => {
        if (!this.draft.isUploading) this.problem = undefined;
        if (text && this.client.connection !== 'closed') this.say(text);
        this.#host.changed();
      };
      this.draft.attach(this.endpoint, file).then(
        (attached) => settle(attached && this.wording.text('attached', { name })),
        (error) => settle(`${this.wording.text('notAttached', { name })} ${this.wording.cause(error)}`),
      );
    }
  }

  loadOlder(): void {
    if (this.older === 'loading') return;
    const settle = (state: ChatSession['older']): void => {
      this.older = state;
      this.#host.changed();
    };
    settle('loading');
    this.client.loadOlder().then(
      () => settle('idle'),
      () => settle('failed'),
    );
  }

  dismiss(): void {
    this.problem = undefined;
    this.dismissed = this.client.error;
    this.#host.changed();
  }

  close(): void {
    for (const stop of this.#stops) stop();
    this.client.close();
  }

  #open(principal: string): void {
    const { client, draft } = this;
    draft.claim(principal);
    if (this.#opened) return;
    this.#opened = true;
    if (draft.pending?.withdrawn) this.withdraw();
    // A conversation opens on its newest version, and an open edit may be in another.
    const edited = [...draft.edits.keys()].at(-1);
    if (edited && !client.messages().some(({ id }) => id === edited)) client.selectBranch(edited);
  }

  #settle(events: readonly ChatEvent[]): void {
    const { draft } = this;
    const requestId = draft.pending?.requestId;
    if (events.some((event) => 'requestId' in event && event.requestId === requestId)) draft.pending = undefined;
  }

  #show(problem: string): void {
    this.problem = problem;
    this.say(problem);
    this.#host.changed();
  }

  /** The newest answer and the outbox also show the connection, so their rows follow it and no other row does. */
  #changed(): void {
    const { client, latest } = this;
    const messages = client.messages();
    // An edit holds its question's words, which must go with the conversation.
    if (client.error?.code === 'deleted') for (const id of this.draft.edits.keys()) this.draft.edit(id, undefined);
    // With nothing in its way an inherited request goes at once, if it is still there.
    if (client.error || (client.connection === 'live' && client.loaded && !this.pending))
      this.draft.pending = undefined;
    const state = `${client.connection} ${latest?.id}`;
    const from = latest ? messages.lastIndexOf(latest) : 0;
    const before = this.#tail;
    this.#tail = { state, keys: messages.slice(from).map(rowKey) };
    this.#host.changed(state === before.state ? [] : [...before.keys, ...this.#tail.keys]);
  }
}
