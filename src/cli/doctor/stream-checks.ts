import { isSnapshot } from '../../client/decode.ts';
import type { Check, Visit } from './check.ts';
import { Deployment, unexpected } from './deployment.ts';
import { demand, hasPassed, seconds, Undecided } from './findings.ts';
import { type Frame, framesIn, withStream } from './stream.ts';

/** A client takes this much silence for a dead connection (W3). */
const SILENCE_MS = 25_000;

const UNBUFFER =
  'Turn off buffering and compression for /events. In nginx, drop X-Accel-Buffering from proxy_ignore_headers, or set proxy_buffering off.';

async function poll(deployment: Deployment, query: string, headers?: Record<string, string>): Promise<Frame[]> {
  const reply = await deployment.call(`/events?${query}`, { headers });
  const frames = framesIn(reply.text);
  if (frames.length === 0) throw unexpected(reply);
  return frames;
}

export const buffering: Check = {
  name: 'buffering',
  needs: ['connection'],
  fix: UNBUFFER,
  run: ({ deployment, patienceMs }) =>
    withStream(deployment, 'sse', async (stream) => {
      const first = await stream.next(patienceMs);
      demand(first || !stream.ended, `The stream did not open: ${stream.ended}`, 'Pass GET /events to the server.');
      demand(
        first,
        `A proxy buffers the stream: its first frame, sent at once, had not come in ${seconds(patienceMs)}.`,
      );
      return 'A stream is passed on as it is written.';
    }),
};

export const compression: Check = {
  name: 'compression',
  needs: ['connection'],
  fix: 'Do not compress text/event-stream. In nginx, take it out of gzip_types.',
  async run({ deployment, findings }) {
    // A poll has a stream's type and comes to an end, so its headers arrive even through a buffer.
    const reply = await deployment.call('/events?poll=now', { headers: { 'accept-encoding': 'gzip, deflate, br' } });
    if (reply.status !== 200) throw unexpected(reply);
    const encoding = reply.headers.get('content-encoding') ?? 'identity';
    if (encoding === 'identity') return 'Streams are not compressed.';
    const flows = hasPassed(findings, buffering.name);
    demand(flows, `A proxy compresses the stream with ${encoding}, which holds frames back until a block is full.`);
    return `Streams are compressed with ${encoding}, and still flow.`;
  },
};

function deliver({ deployment, patienceMs }: Visit, transport: 'sse' | 'websocket'): Promise<string> {
  return withStream(deployment, transport, async (stream) => {
    demand(await stream.next(patienceMs), `It did not open: ${stream.ended ?? 'nothing came'}`);
    const mark = await deployment.probe();
    const heard = await stream.next(patienceMs, ({ data }) => data.includes(mark));
    const why = stream.ended ?? `nothing came in ${seconds(patienceMs)}`;
    demand(heard, `It opened, but did not bring a new event: ${why}`, `Give all servers one store. ${UNBUFFER}`);
    return 'A new event arrived live.';
  });
}

export const sse: Check = {
  name: 'sse',
  needs: ['buffering', 'idempotency'],
  fix: UNBUFFER,
  run: (visit) => deliver(visit, 'sse'),
};

export const websocket: Check = {
  name: 'websocket',
  needs: ['idempotency'],
  fix: 'Call attachWebSocket on the server, and pass Upgrade, Connection and Host through each proxy, over HTTP/1.1. If no client uses WebSocket, pass --no-websocket.',
  run: (visit) => deliver(visit, 'websocket'),
};

export const polling: Check = {
  name: 'polling',
  needs: ['idempotency'],
  fix: 'Pass the query string of /events to the server, and do not cache it.',
  async run({ deployment }) {
    const { cursor } = await deployment.snapshot();
    const mark = await deployment.probe();
    const frames = await poll(deployment, `poll=1&after=${cursor}`);
    const arrived = frames.some(({ data }) => data.includes(mark));
    demand(arrived, 'A poll did not bring a new event.');
    return 'A poll brought a new event.';
  },
};

export const resume: Check = {
  name: 'resume',
  needs: ['idempotency'],
  fix: 'Pass the query string and the Last-Event-ID header to the server, and give all servers one store.',
  async run({ deployment }) {
    const { cursor, seq } = await deployment.snapshot();
    await deployment.probe();
    const last = await deployment.probe();
    const ways = {
      '?after=': await poll(deployment, `poll=now&after=${cursor}`),
      'Last-Event-ID': await poll(deployment, 'poll=now', { 'last-event-id': cursor }),
    };
    for (const [way, frames] of Object.entries(ways)) {
      const events = frames.filter(({ event }) => event === undefined);
      const inOrder = events.every(({ id = '' }, at) => Number.parseInt(id, 10) === seq + 1 + at);
      const whole = events.some(({ data }) => data.includes(last));
      demand(inOrder && whole, `Resuming by ${way} did not bring exactly the missed events.`);
    }
    return 'Resuming brought the missed events, each once.';
  },
};

export const snapshot: Check = {
  name: 'snapshot',
  needs: ['idempotency'],
  fix: "Do not cache anything under /conversations: a cache would also show one person another's chat. Give all servers one store.",
  async run({ deployment }) {
    const mark = await deployment.probe();
    // The connection check asked for this same address, so a cache would have it.
    const { events } = await deployment.json('/snapshot', {}, isSnapshot);
    demand(JSON.stringify(events).includes(mark), 'A snapshot was stale: it lacked an event that had been stored.');
    const [first] = await poll(deployment, 'poll=now&after=1.elsewhere');
    demand(first?.event === 'snapshot' && first.data.includes(mark), 'A reader with a lost cursor got no snapshot.');
    return 'Snapshots are fresh, and replace a lost cursor.';
  },
};

export const idle: Check = {
  name: 'idle timeout',
  needs: ['buffering'],
  fix: "Raise each proxy's read or idle timeout well above the server's heartbeat, 10 s by default. In nginx: proxy_read_timeout 60s.",
  run: ({ deployment: { url, headers, signal }, patienceMs }) =>
    // Nothing is ever written to this other conversation, so it is idle and leaves nothing behind.
    withStream(new Deployment(url, headers, signal), 'sse', async (stream) => {
      if (!(await stream.next(patienceMs))) throw new Undecided('The stream did not open.');
      const began = stream.heardAt;
      for (let beats = 0; beats < 2; beats++) {
        if (await stream.next(SILENCE_MS)) continue;
        const silence = seconds(performance.now() - stream.heardAt);
        demand(!stream.ended, `A proxy's read timeout cut an idle stream after ${silence}, before the next heartbeat.`);
        demand(false, `No heartbeat came in ${silence}.`, `Keep timing.heartbeatMs under 25 s. ${UNBUFFER}`);
      }
      return `An idle stream stayed open for two heartbeats, ${seconds(stream.heardAt - began)}.`;
    }),
};
