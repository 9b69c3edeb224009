const PRESSES = ['click', 'keydown', 'submit'];
const EVERY_CHANGE = { subtree: true, childList: true, attributes: true, characterData: true };

function* rootsOf(root: Document | ShadowRoot): Generator<Node> {
  yield root;
  for (const { shadowRoot } of root.querySelectorAll('*')) if (shadowRoot) yield* rootsOf(shadowRoot);
}

function removesElement({ removedNodes }: MutationRecord): boolean {
  return [...removedNodes].some((node) => node.nodeType === node.ELEMENT_NODE);
}

/**
 * Tells whether the code now running is the handler of a person's press. An unmount often runs inside a press too,
 * but React changes the page first and cleans up effects afterwards, while a handler runs before any change.
 */
export class Presses {
  readonly #observer = new MutationObserver((records) => this.#note(records));
  #press: Event | undefined;
  #changed = false;
  /** Removals so recent that their effects may not have been cleaned up yet. */
  #removals = 0;

  constructor() {
    this.#observer.observe(document, { subtree: true, childList: true });
    for (const type of PRESSES) window.addEventListener(type, this.#begin, true);
  }

  /** Undefined outside a handler. Otherwise a check, to be made one microtask later, that it really was one. */
  inHandler(): (() => boolean) | undefined {
    if (!this.#press?.eventPhase || this.#hasChanged()) return undefined;
    // A press that comes hard on a navigation makes React do that clean-up first, and draw straight after it.
    const late = this.#removals > 0;
    return () => !(late && this.#hasChanged());
  }

  close(): void {
    this.#observer.disconnect();
    for (const type of PRESSES) window.removeEventListener(type, this.#begin, true);
  }

  readonly #begin = (event: Event): void => {
    // An event that a handler dispatches is part of the same press.
    if (this.#press?.eventPhase) return;
    this.#note(this.#observer.takeRecords());
    this.#press = event;
    this.#changed = false;
    for (const root of rootsOf(document)) this.#observer.observe(root, EVERY_CHANGE);
  };

  #hasChanged(): boolean {
    this.#note(this.#observer.takeRecords());
    return this.#changed;
  }

  #note(records: MutationRecord[]): void {
    this.#changed ||= records.length > 0;
    if (!records.some(removesElement)) return;
    this.#removals++;
    setTimeout(() => this.#removals--);
  }
}
