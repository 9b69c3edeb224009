import type { ConversationEngine, ConversationListener, ConversationNode, Publication, Scheduler } from './types.ts';

export interface Publisher extends Pick<ConversationEngine, 'subscribe' | 'batch' | 'destroy'> {
  /** Records a changed key. With none, everything changed. */
  mark(key?: string): void;
  request(cadence: Publication): void;
}

const nextFrame: Scheduler = (run) => {
  if (typeof requestAnimationFrame === 'function') {
    const frame = requestAnimationFrame(run);
    return () => cancelAnimationFrame(frame);
  }
  let wanted = true;
  void Promise.resolve().then(() => wanted && run());
  return () => {
    wanted = false;
  };
};

export function higher(one: Publication, other: Publication): Publication {
  return one === 'immediate' || other === 'none' ? one : other;
}

/** Decides when listeners hear of changes, and gives each of them every publication, in order (E5, E7, E8). */
export function createPublisher(nodes: () => readonly ConversationNode[], scheduler = nextFrame): Publisher {
  const subscriptions = new Set<{ listener: ConversationListener }>();
  const deliveries: (() => void)[] = [];
  let changed: Set<string> | undefined = new Set();
  let asked: Publication = 'none';
  let depth = 0;
  let framed = false;
  let cancelFrame: (() => void) | undefined;

  function dropFrame(): void {
    if (framed) cancelFrame?.();
    framed = false;
  }

  function publish(): void {
    const keys = changed;
    changed = new Set();
    const delivering = deliveries.length > 0;
    for (const own of subscriptions) {
      const published = nodes();
      deliveries.push(() => subscriptions.has(own) && own.listener(published, keys));
    }
    // A listener pushed: the loop below, further up the stack, reaches these in their turn.
    if (delivering) return;
    const errors: unknown[] = [];
    for (const deliver of deliveries) {
      try {
        deliver();
      } catch (error) {
        errors.push(error);
      }
    }
    deliveries.length = 0;
    if (errors.length > 0) throw errors[0];
  }

  function onFrame(): void {
    framed = false;
    if (depth > 0) asked = 'immediate';
    else publish();
  }

  function settle(): void {
    const due = asked;
    asked = 'none';
    if (due === 'immediate') {
      dropFrame();
      publish();
    } else if (due === 'animation-frame' && !framed) {
      // Set first, since a scheduler may run at once.
      framed = true;
      cancelFrame = scheduler(onFrame);
    }
  }

  return {
    request(cadence) {
      asked = higher(asked, cadence);
      if (depth === 0) settle();
    },
    mark(key) {
      if (key === undefined) changed = undefined;
      else changed?.add(key);
    },
    subscribe(listener) {
      const own = { listener };
      subscriptions.add(own);
      return () => void subscriptions.delete(own);
    },
    batch(run) {
      depth++;
      try {
        return run();
      } finally {
        if (--depth === 0) settle();
      }
    },
    destroy() {
      dropFrame();
      asked = 'none';
      subscriptions.clear();
    },
  };
}
