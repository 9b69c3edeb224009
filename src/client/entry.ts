import { backoff, type Clock } from '../protocol/clock.ts';
import type { ErrorInfo, HoldlineError } from '../protocol/errors.ts';
import { type FileInfo, isEnded } from '../protocol/events.ts';
import type { CancelRequest, DecisionRequest, SendRequest } from '../protocol/wire.ts';
import { isPassing } from './faults.ts';
import { retryDelay } from './retry.ts';
import type { MessageTree } from './tree.ts';
import type { ChatMessage, OutboxStatus } from './types.ts';

export const DAY_MS = 86_400_000;

/** A held send is woken by the log. This is for a hidden tab, which does not follow the log. */
const HELD_RECHECK_MS = 15_000;

export type Command =
  | { kind: 'send'; body: SendRequest; files: FileInfo[] }
  | { kind: 'cancel'; body: CancelRequest }
  | { kind: 'decide'; body: DecisionRequest; actionId: string; messageId?: string | undefined };

/** A command that the log does not show yet (W5). */
export type Entry = Command & {
  /** For a send, its request ID. */
  id: string;
  at: number;
  /** Like `at`, but it never runs backwards or repeats. */
  order: number;
  /** Before the first snapshot, the last principal that the storage saw. Undefined if it has seen none. */
  principal: string | undefined;
  status: OutboxStatus | 'accepted';
  error?: ErrorInfo | undefined;
};

export const EXPIRED: ErrorInfo = {
  kind: 'timeout',
  code: 'expired',
  message: 'This could not be sent within a day.',
  next: 'retry',
};

export const OTHER_PRINCIPAL: ErrorInfo = {
  kind: 'auth',
  code: 'wrong-principal',
  message: 'The account changed before this was sent.',
  next: 'retry',
};

export const WITHDRAWN: ErrorInfo = {
  kind: 'interrupted',
  code: 'cancelled',
  message: 'This was stopped before it was sent.',
  next: 'edit',
};

/** The message, request or action that a cancel or a decision is about. */
export function targetOf(entry: Exclude<Command, { kind: 'send' }>): string {
  if (entry.kind === 'decide') return entry.actionId;
  return 'messageId' in entry.body ? entry.body.messageId : entry.body.requestId;
}

/** Whether the log shows the entry's result, or shows that it can have none. */
export function isSettled(entry: Entry, tree: MessageTree): boolean {
  if (entry.kind === 'send') return tree.ofRequest(entry.id) !== undefined;
  const target = targetOf(entry);
  if (entry.kind === 'decide') {
    const action = tree.get(entry.messageId)?.actions.find(({ id }) => id === target);
    return action !== undefined && action.status !== 'awaiting-approval' && action.status !== 'preparing';
  }
  const answer = tree.get(target) ?? tree.ofRequest(target);
  return answer?.role === 'assistant' && isEnded(answer.status);
}

function isOpen({ status }: Entry): boolean {
  return status === 'unsent' || status === 'held';
}

/**
 * The entries that may go now: every cancel and decision, and the first send. That waits for a cancel that names it,
 * and for earlier commands unless they are stuck, since it would deny an approval that it overtook (L4).
 */
export function dueEntries(entries: readonly Entry[], isStuck: (entry: Entry) => boolean): Entry[] {
  const open = entries.filter(isOpen);
  const send = open.find(({ kind }) => kind === 'send');
  const controls = open.filter((entry) => entry.kind !== 'send');
  if (!send) return controls;
  const waits = controls.some((entry) => targetOf(entry) === send.id || (entry.order < send.order && !isStuck(entry)));
  return waits ? controls : [...controls, send];
}

/** A send that passes a stuck decision claims to have seen no approval, so the server holds it and denies none. */
export function sparingDecisions(entry: Entry, entries: readonly Entry[]): Entry {
  const passes = entries.some((other) => other.kind === 'decide' && isOpen(other) && other.order < entry.order);
  return passes ? unseeing(entry) : entry;
}

export function unseeing(entry: Entry): Entry {
  return entry.kind === 'send' ? { ...entry, body: { ...entry.body, seen: 0 } } : entry;
}

export interface Verdict {
  status: OutboxStatus;
  /** Only an error that the person can act on. */
  error: ErrorInfo | undefined;
  delayMs: number;
}

/** What becomes of an entry whose request failed. */
export function verdictOn(fault: HoldlineError, failures: number, clock: Clock): Verdict {
  const error = fault.toJSON();
  if (fault.code === 'busy') return { status: 'held', error: undefined, delayMs: HELD_RECHECK_MS };
  if (fault.code === 'unseen-approval') return { status: 'held', error, delayMs: HELD_RECHECK_MS };
  if (fault.status === 401) return { status: 'unsent', error, delayMs: backoff(clock, failures, 2000, 30_000) };
  if (fault.code !== 'wrong-principal' && !isPassing(fault)) return { status: 'refused', error, delayMs: 0 };
  const delayMs = retryDelay(clock, failures, fault);
  return { status: 'unsent', error: fault.kind === 'limit' ? error : undefined, delayMs };
}

/** The row that stands in for a question. Other entries have none. */
export function questionOf(entry: Entry, held: boolean, stopping: boolean): ChatMessage | undefined {
  if (entry.kind !== 'send' || entry.body.text === undefined) return undefined;
  const { id, at, files, error, status, body } = entry;
  const text = entry.body.text;
  return {
    id,
    key: id,
    requestId: id,
    parentId: body.parentId ?? null,
    role: 'user',
    status: held && status === 'unsent' ? 'held' : status,
    text,
    parts: text ? [{ kind: 'text', text }] : [],
    actions: [],
    files,
    at,
    ...(error && { error }),
    ...(stopping && status !== 'refused' && { stopping }),
  };
}
