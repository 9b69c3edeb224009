import { isDelta } from '../../protocol/events.ts';
import { type EventDraft, encodeEvents, type StoredEvent, turnOf } from '../../protocol/stored.ts';
import type { Append, Archive, Commit, LogKey } from '../../stores/store.ts';
import type { Settings } from '../settings.ts';
import { groupByTurn, namesOf } from './history.ts';
import { markChanges, taskMark } from './marks.ts';
import { advance, archived, recentOf, type View } from './view.ts';

const LARGEST_BACKLOG = 64 * 1024;

export interface Plan {
  append: Append & { commit: Commit };
  events: StoredEvent[];
  /** The view once the append is accepted. */
  next: View;
}

/** The IDs of the answers that these events end. A posted message is no answer to a request. */
export function endedAnswers(before: View, events: readonly StoredEvent[]): string[] {
  const answers = [before.state.run?.id];
  const ended: string[] = [];
  for (const event of events) {
    if (event.type === 'message/start' && event.role === 'assistant' && !event.author) answers.push(event.id);
    else if (event.type === 'message/end' && answers.includes(event.id)) ended.push(event.id);
  }
  return ended;
}

/** Whether the event starts an action that must not run again, as it might if the store lost the event (A2). */
function startsOnce(event: StoredEvent): boolean {
  return event.type === 'action/update' && event.status === 'running' && event.hidden?.effect === 'once';
}

/** Nearly every event is a delta, and spreading objects of many shapes is slow. */
function numbered(draft: EventDraft, seq: number): StoredEvent {
  return isDelta(draft)
    ? { type: draft.type, id: draft.id, part: draft.part, text: draft.text, seq }
    : { ...draft, seq };
}

/** Turns decided events into one append: their commit, the marks that follow from them and, when due, compaction (L6). */
export function planAppend(
  log: LogKey,
  view: View,
  drafts: readonly EventDraft[],
  commitId: string,
  settings: Settings,
  now: () => number,
): Plan {
  const events = drafts.map((draft, index) => numbered(draft, view.seq + index + 1));
  const commit = { id: commitId, seq: view.seq + events.length, data: encodeEvents(events) };
  const next = advance(view, commit, events);
  // Every field is there from the start, so that the stores see one shape.
  const append: Plan['append'] = {
    log,
    after: view.commit,
    commit,
    yields: false,
    reserve: undefined,
    marks: undefined,
    durable: undefined,
    archive: undefined,
    trim: undefined,
  };
  const { limits, timing, onTurnEnd } = settings;
  const resting = !next.state.run?.holder;

  if (next.state !== view.state) {
    append.marks = markChanges(view.state, next.state, settings, now());
    if (events.some(startsOnce)) append.durable = true;
    if (resting) append.marks.push(taskMark('tail', '', timing.tailMs));
    if (onTurnEnd) append.marks.push(...endedAnswers(view, events).map((id) => taskMark('ended', id, timing.retryMs)));
  }
  if (!resting && next.seq - next.archived < limits.tailEvents / 2 && next.recentSize < LARGEST_BACKLOG) {
    return { append, events, next };
  }
  append.archive = archiveOf(next);
  if (next.seq > limits.tailEvents) append.trim = next.seq - limits.tailEvents;
  return { append, events, next: archived(next) };
}

function archiveOf(view: View): Archive {
  const { state, seq } = view;
  const recent = recentOf(view);
  const names = new Map(recent.flatMap((event) => namesOf(event).map((name) => [name, turnOf(event)] as const)));
  return {
    state: JSON.stringify(state),
    pieces: [...groupByTurn(recent)].map(([turn, events]) => ({ turn, seq, data: encodeEvents(events) })),
    names: [...names],
  };
}
