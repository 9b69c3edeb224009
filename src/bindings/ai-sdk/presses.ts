const PRESSES = ['click', 'keydown', 'submit'];
const EVERY_CHANGE = { subtree: true, childList: true, attributes: true, characterData: true };

function* rootsOf(root: Document | ShadowRoot): Generator<Node> {
  yield root;
  for (const { shadowRoot } of root.querySelectorAll('*')) if (shadowRoot) yield* rootsOf(shadowRoot);
}

/** Typing is no press, so that no letter pays for a search of the page. */
function isTyping(event: Event): boolean {
  const { type, key, ctrlKey, metaKey, altKey } = event as KeyboardEvent;
  return type === 'keydown' && key !== 'Escape' && key !== 'Enter' && !ctrlKey && !metaKey && !altKey;
}

function isInViewTransition(): boolean {
  const selector = ':active-view-transition';
  // Older browsers throw on the selector, and jsdom has no `CSS`.
  return globalThis.CSS?.supports?.(`selector(${selector})`) && document.documentElement.matches(selector);
}

/** The elements that a change removed, or hid as `<Activity>` does. */
function takenAway({ removedNodes, attributeName, target }: MutationRecord): Element[] {
  if (attributeName === 'style' && (target as HTMLElement).style?.display === 'none') return [target as Element];
  return [...removedNodes].filter((node) => node instanceof Element);
}

/**
 * Tells whether the code now running is the handler of a person's press. An unmount often runs inside a press too,
 * but React changes the page first and cleans up effects afterwards, while a handler runs before any change.
 */
export class Presses {
  readonly #observer = new MutationObserver((records) => this.#note(records));
  /** The elements whose content has changed during the stream. The chat's are among them. */
  readonly #written = new WeakSet<Node>();
  #press: Event | undefined;
  #changed = false;
  /** The press has taken away an element that was written to. */
  #left = false;
  /** Removals so recent that their effects may not have been cleaned up yet. */
  #removals = 0;

  constructor() {
    this.#observe();
    for (const type of PRESSES) window.addEventListener(type, this.#begin, true);
  }

  /** Undefined outside a handler. Otherwise a check, to be made one microtask later, that it really was one. */
  inHandler(): (() => boolean) | undefined {
    if (!this.#press?.eventPhase || this.#hasChanged()) return undefined;
    // A press that comes hard on a navigation makes React do that clean-up first, and draw straight after it.
    // A view transition puts the clean-up off for as long as it lasts.
    const late = this.#removals > 0 || isInViewTransition();
    // Vue's hooks and React's layout effects clean up first, and the chat goes in the same breath.
    return () => !(this.#hasChanged() && (late || this.#left));
  }

  close(): void {
    this.#observer.disconnect();
    for (const type of PRESSES) window.removeEventListener(type, this.#begin, true);
  }

  readonly #begin = (event: Event): void => {
    // An event that a handler dispatches is part of the same press.
    if (this.#press?.eventPhase || isTyping(event)) return;
    this.#note(this.#observer.takeRecords());
    this.#press = event;
    this.#changed = false;
    this.#left = false;
    this.#observe();
  };

  #observe(): void {
    for (const root of rootsOf(document)) this.#observer.observe(root, EVERY_CHANGE);
  }

  #hasChanged(): boolean {
    this.#note(this.#observer.takeRecords());
    return this.#changed;
  }

  #holdsWritten(element: Element): boolean {
    return [element, ...element.querySelectorAll('*')].some((inner) => this.#written.has(inner));
  }

  #note(records: MutationRecord[]): void {
    this.#changed ||= records.length > 0;
    const gone = records.flatMap(takenAway);
    if (this.#press?.eventPhase) this.#left ||= gone.some((element) => this.#holdsWritten(element));
    for (const { type, target } of records) {
      if (type !== 'attributes') this.#written.add(type === 'childList' ? target : (target.parentNode ?? target));
    }
    if (gone.length === 0) return;
    this.#removals++;
    setTimeout(() => this.#removals--);
  }
}
