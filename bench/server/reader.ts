import { Agent, type IncomingMessage, request } from 'node:http';
import { text as readText } from 'node:stream/consumers';
import { textOfLine } from './contender.ts';
import type { Host } from './processes.ts';
import { now, type Schedule, TOKEN_MS, tokenAt } from './tokens.ts';

const streams = new Agent({ keepAlive: false });
/** Commands share a few connections, so that a stream's memory is that of its own socket alone. */
const commands = new Agent({ keepAlive: true, maxSockets: 32, timeout: 2000 });

export function call(
  host: Host,
  id: string,
  path: string,
  body?: object,
  agent: Agent = streams,
): Promise<IncomingMessage> {
  return new Promise((resolve, reject) => {
    const options = {
      host: '127.0.0.1',
      port: host.port,
      path,
      agent,
      method: body ? 'POST' : 'GET',
      headers: { 'x-user': id },
    };
    request(options, (response) => resolve(response.on('error', () => {})))
      .on('error', reject)
      .end(body && JSON.stringify(body));
  });
}

export async function command(host: Host, id: string, route: string, body: object): Promise<unknown> {
  const response = await call(host, id, `/conversations/${id}/${route}`, body, commands);
  const reply = await readText(response);
  if ((response.statusCode ?? 0) >= 300) throw new Error(`${route} was refused: ${reply}`);
  return reply && JSON.parse(reply);
}

export interface Reading {
  /** Tokens so far. */
  received: number;
  /** The text has matched the model's so far. */
  correct: boolean;
  close(): void;
}

/** Asks `writer` for an answer and reads it from `reader`. `onToken` gets each token's due time and lateness. */
export async function ask(
  { writer, reader }: { writer: Host; reader: Host },
  id: string,
  schedule: Schedule,
  onToken: (due: number, lateMs: number) => void,
): Promise<Reading> {
  const holdline = writer.name.startsWith('holdline');
  const response = await (holdline
    ? call(reader, id, `/conversations/${id}/events`)
    : call(writer, id, `/${id}`, schedule));
  const reading = { received: 0, correct: true, close: () => void response.destroy() };
  let rest = '';
  response.setEncoding('utf8').on('data', (chunk: string) => {
    const lines = (rest + chunk).split('\n');
    rest = lines.pop() ?? '';
    const arrived = now();
    for (const line of lines) {
      const text = textOfLine(line);
      for (let offset = 0; offset < text.length; reading.received++) {
        const token = tokenAt(reading.received);
        reading.correct &&= text.startsWith(token, offset);
        offset += token.length;
        const due = schedule.start + reading.received * TOKEN_MS;
        onToken(due, arrived - due);
      }
    }
  });
  if (holdline) await command(writer, id, 'messages', { requestId: id, text: JSON.stringify(schedule) });
  return reading;
}
