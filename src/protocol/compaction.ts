import { isDelta } from './events.ts';

/** The two events as one, when both are deltas of one part. */
export function merged<Event extends { type: string }>(last: Event | undefined, event: Event): Event | undefined {
  return last && isDelta(last) && isDelta(event) && last.id === event.id && last.part === event.part
    ? { ...event, text: last.text + event.text }
    : undefined;
}

/** Adds `event` to `events`, merged into the last one if it can be. Changes no event. */
export function pushMerged<Event extends { type: string }>(events: Event[], event: Event): void {
  const both = merged(events.at(-1), event);
  if (both) events[events.length - 1] = both;
  else events.push(event);
}

/** The same log with adjacent deltas merged (L7). */
export function compact<Event extends { type: string }>(events: Iterable<Event>): Event[] {
  const compacted: Event[] = [];
  for (const event of events) pushMerged(compacted, event);
  return compacted;
}
