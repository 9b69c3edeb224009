import { createId, uploadFile } from '../../client/index.ts';
import type { Endpoint } from '../../client/types.ts';
import type { FileInfo } from '../../protocol/events.ts';
import { recall, remember } from '../remember.ts';

export interface Attachment {
  info: FileInfo;
  local?: File;
  /** Present until the upload has finished. */
  upload?: { fraction: number; abort: AbortController };
}

/** A regenerate or a continue that the log does not have yet. It has no row of its own. */
export interface Pending {
  requestId: string;
  /** It was cancelled before the first snapshot, when the outbox may not have taken it up yet. */
  withdrawn?: true;
}

interface Saved {
  text: string;
  files: FileInfo[];
  edits: Record<string, string>;
  pending: Pending | undefined;
  principal: string | undefined;
}

function keyOf(url: string, conversationId: string): string {
  return `holdline:draft:${url}:${conversationId}`;
}

/** Drops what is stored of a deleted conversation's draft. */
export function forgetDraft(url: string, conversationId: string): void {
  remember('sessionStorage', keyOf(url, conversationId), undefined);
}

/** The unsent text, files and edits of one conversation. It is kept for the tab's life, so it survives a reload. */
export class ComposerDraft {
  text: string;
  attachments: Attachment[];
  /** Files that the server would not take, until they are dismissed or the draft is sent. */
  refusals: { name: string; error: unknown }[] = [];
  readonly #edits: Map<string, string>;
  readonly #conversationId: string;
  readonly #key: string;
  readonly #onChange: () => void;
  #pending: Pending | undefined;
  #principal: string | undefined;

  constructor(url: string, conversationId: string, onChange: () => void) {
    this.#conversationId = conversationId;
    this.#key = keyOf(url, conversationId);
    this.#onChange = onChange;
    const saved = recall('sessionStorage', this.#key) as Partial<Saved> | null;
    this.text = saved?.text ?? '';
    this.attachments = saved?.files?.map((info) => ({ info })) ?? [];
    this.#edits = new Map(Object.entries(saved?.edits ?? {}));
    this.#pending = saved?.pending;
    this.#principal = saved?.principal;
  }

  /** The text of each open editor, by its question's ID. */
  get edits(): ReadonlyMap<string, string> {
    return this.#edits;
  }

  get pending(): Pending | undefined {
    return this.#pending;
  }

  set pending(pending: Pending | undefined) {
    if (pending === this.#pending) return;
    this.#pending = pending;
    this.#changed();
  }

  get isEmpty(): boolean {
    return !this.text.trim() && this.attachments.length === 0;
  }

  get isUploading(): boolean {
    return this.attachments.some(({ upload }) => upload);
  }

  get files(): FileInfo[] {
    return this.attachments.flatMap(({ info, upload }) => (upload ? [] : info));
  }

  /** One person's draft is never left for the next one who signs in. */
  claim(principal: string): void {
    if (principal === this.#principal) return;
    const foreign = this.#principal !== undefined;
    this.#principal = principal;
    if (foreign) {
      this.#edits.clear();
      this.#pending = undefined;
      this.clear();
    } else this.#changed();
  }

  write(text: string): void {
    this.text = text;
    this.#changed();
  }

  /** Keeps the text of a question's editor, or with none, closes it. */
  edit(questionId: string, text: string | undefined): void {
    if (text === undefined) this.#edits.delete(questionId);
    else this.#edits.set(questionId, text);
    this.#changed();
  }

  /** Puts a question back, before whatever has been typed since. */
  restore(text: string, files: readonly FileInfo[]): void {
    this.attachments.push(...files.map((info) => ({ info })));
    this.write([text, this.text].filter(Boolean).join('\n\n'));
  }

  /** Resolves to false if the file was removed before it arrived. Rejects with the server's refusal. */
  async attach(endpoint: Endpoint, local: File): Promise<boolean> {
    const upload = { fraction: 0, abort: new AbortController() };
    const { signal } = upload.abort;
    const info = { id: createId(), name: local.name, mediaType: local.type, size: local.size };
    const attachment: Attachment = { info, local, upload };
    const onProgress = (sent: number, total: number): void => {
      upload.fraction = sent / (total || 1);
      this.#onChange();
    };
    this.attachments.push(attachment);
    this.#changed();
    try {
      attachment.info = await uploadFile(endpoint, this.#conversationId, local, { id: info.id, onProgress, signal });
      attachment.upload = undefined;
      this.#changed();
    } catch (error) {
      if (signal.aborted) return false;
      this.refusals.push({ name: local.name, error });
      this.remove(attachment);
      throw error;
    }
    return true;
  }

  /** Takes out an attachment or a refusal. */
  remove(item: object): void {
    this.attachments.find((attachment) => attachment === item)?.upload?.abort.abort();
    this.attachments = this.attachments.filter((other) => other !== item);
    this.refusals = this.refusals.filter((other) => other !== item);
    this.#changed();
  }

  clear(): void {
    for (const { upload } of this.attachments) upload?.abort.abort();
    this.attachments = [];
    this.refusals = [];
    this.write('');
  }

  #changed(): void {
    const { text, files, pending } = this;
    const saved: Saved = { text, files, edits: Object.fromEntries(this.#edits), pending, principal: this.#principal };
    remember('sessionStorage', this.#key, this.isEmpty && this.#edits.size === 0 && !pending ? undefined : saved);
    this.#onChange();
  }
}
