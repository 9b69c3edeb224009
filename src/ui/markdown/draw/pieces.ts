import type { MarkdownStatus } from '../options.ts';
import type { Block } from '../parse/blocks.ts';
import { type Content, create, type Drawn, patch, setAttribute } from './dom.ts';
import type { Painter } from './scene.ts';

/**
 * Looks for the end of the piece that begins at `start`, knowing that the text up to `seen` had none. The answer
 * depends only on the text up to the `seen` that it returns, so it is the same however the text arrived.
 */
export type Split = (text: string, start: number, seen: number) => { end?: number; seen: number };

/**
 * While a line grows, its pieces from this one on are laid out apart, or each step would lay out the whole line.
 * The styles also end the earlier pieces with an empty block, which lets the browser keep their layout. Unlike a
 * block element, neither that nor an inline block puts a line break into copied text.
 */
const FAR = 4;

export interface Piece extends Painter {
  /** The element of the piece that began this one's line, and how many pieces into that line this one is. */
  readonly line: HTMLElement;
  readonly along: number;
  readonly previous: Piece | undefined;
  source: string;
  status: MarkdownStatus;
}

/**
 * The text of one block, drawn in pieces of bounded size, so that a step parses and lays out only the last.
 * The first piece, which is the only one in most blocks, has no element of its own. A piece that begins a line
 * is a box, and one that begins in mid-line flows on inside that box.
 */
export class Pieces {
  text = '';
  readonly #element: HTMLElement;
  readonly #split: Split;
  readonly #render: (piece: Piece) => Content[];
  readonly #pieces: Piece[] = [];
  #settled = 0;
  #start = 0;
  #seen = 0;

  constructor(element: HTMLElement, split: Split, render: (piece: Piece) => Content[]) {
    this.#element = element;
    this.#split = split;
    this.#render = render;
  }

  /** Draws the block's text; `status` is that of its end. */
  draw(block: Block, status: MarkdownStatus): void {
    const text = this.text.slice(0, block.kept) + block.text;
    const rewritten = text.slice(block.kept, this.#seen) !== this.text.slice(block.kept, this.#seen);
    if (rewritten) this.#settled = this.#start = this.#seen = 0;
    this.text = text;
    for (;;) {
      const { end, seen } = this.#split(text, this.#start, this.#seen);
      this.#seen = Math.max(this.#seen, seen);
      this.#set(text.slice(this.#start, end), end ? 'completed' : status, rewritten);
      if (!end) break;
      this.#settled++;
      this.#start = end;
    }
    this.#dropFrom(this.#settled + 1);
    setAttribute(this.#element, 'data-growing', status === 'streaming' && this.#settled >= FAR ? '' : undefined);
  }

  #dropFrom(index: number): void {
    for (const piece of this.#pieces.splice(index)) piece.element.remove();
  }

  #set(source: string, status: MarkdownStatus, force: boolean): void {
    const old = this.#pieces[this.#settled];
    if (old?.source === source && old.status === status && !force) return;
    const piece = old ?? this.#add();
    // Where the next piece belongs depends on how this one ends.
    if (piece.source.endsWith('\n') !== source.endsWith('\n')) this.#dropFrom(this.#settled + 1);
    piece.source = source;
    piece.status = status;
    piece.paint();
  }

  #add(): Piece {
    const previous = this.#pieces.at(-1);
    const line = previous?.source.endsWith('\n') ? undefined : previous?.line;
    const along = previous && line ? previous.along + 1 : 0;
    const name = `md-piece ${along === 0 ? 'md-line' : along < FAR ? 'md-near' : 'md-far'}`;
    const element = previous ? (line ?? this.#element).appendChild(create('span', { class: name })) : this.#element;
    const drawn: Drawn[] = [];
    const paint = (): void => patch(element, drawn, this.#render(piece));
    const piece: Piece = { element, line: line ?? element, along, previous, source: '', status: 'completed', paint };
    this.#pieces.push(piece);
    return piece;
  }
}

/** `position`, or the one before it if that would split a surrogate pair. */
export function wholeCharacter(text: string, position: number): number {
  return /[\udc00-\udfff]/.test(text.charAt(position)) ? position - 1 : position;
}
