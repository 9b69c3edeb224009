import { setTimeout as delay } from 'node:timers/promises';
import { type Host, startBackend, startHost } from './server/processes.ts';
import { ask, command } from './server/reader.ts';
import { mean, type Result, report, standardError } from './support/index.ts';

const STREAMS = 400;
/** Metrics cost by the turn and not by the token, so a short answer is the worst case. */
const LOADS = [
  { tokens: 200, rounds: 24 },
  { tokens: 1000, rounds: 6 },
];

let turns = 0;

/** One whole turn, with the report that a client sends for it when the server collects metrics. */
async function turn(host: Host, tokens: number, reports: boolean): Promise<void> {
  const id = `c${turns++}`;
  const reading = await ask({ writer: host, reader: host }, id, { start: Date.now() + 100, count: tokens }, () => {});
  await delay(1100);
  if (reports) await command(host, id, 'report', { id: `report00${id}`, first: [[120, 'stream']] });
  for (const deadline = Date.now() + 60_000; reading.received < tokens && Date.now() < deadline; ) await delay(200);
  reading.close();
  if (!reading.correct || reading.received < tokens) throw new Error('An answer did not arrive whole.');
}

/** Microseconds of the server's CPU for each token. */
async function measure(host: Host, tokens: number, metrics: boolean): Promise<number> {
  host.child.send({ metrics });
  const before = await host.ask('cpu');
  const one = (index: number): Promise<void> => delay(index * 4).then(() => turn(host, tokens, metrics));
  await Promise.all(Array.from({ length: STREAMS }, (_, index) => one(index)));
  return (((await host.ask('cpu')) - before) * 1000) / (STREAMS * tokens);
}

/**
 * Two servers run at once, one with metrics, and then they swap. So neither the machine's load from moment to moment
 * nor a difference between the processes falls on one side.
 */
async function crossOver(hosts: Host[], tokens: number): Promise<{ on: number; off: number }> {
  const sums = { on: 0, off: 0 };
  for (const measured of hosts) {
    const one = async (host: Host): Promise<void> => {
      const cpu = await measure(host, tokens, host === measured);
      sums[host === measured ? 'on' : 'off'] += cpu / hosts.length;
    };
    await Promise.all(hosts.map(one));
  }
  return sums;
}

const options = new URL('./server/switched-metrics.ts', import.meta.url).href;
const backends = await Promise.all([startBackend('sqlite'), startBackend('sqlite')]);
const hosts = await Promise.all(backends.map(({ url }) => startHost({ name: 'holdline', store: url, options })));
const results: Result[] = [];
try {
  for (let warmUp = 0; warmUp < 3; warmUp++) await crossOver(hosts, 100);
  for (const { tokens, rounds } of LOADS) {
    const samples = [];
    while (samples.length < Number(process.env.BENCH_ROUNDS ?? rounds)) samples.push(await crossOver(hosts, tokens));
    const costs = samples.map(({ on, off }) => 100 * (on / off - 1));
    results.push(
      { name: `${tokens} tokens: CPU per token, metrics off`, value: mean(samples.map(({ off }) => off)), unit: 'µs' },
      { name: `${tokens} tokens: cost of metrics, mean of ${costs.length}`, value: mean(costs), unit: '%', atMost: 5 },
      { name: `${tokens} tokens: its standard error`, value: standardError(costs), unit: '%' },
    );
  }
} finally {
  await Promise.all(hosts.map((host) => host.stop()));
  await Promise.all(backends.map((backend) => backend.stop()));
}
report(`Metrics, with a client's report for each answer: ${STREAMS} answers at once, on SQLite`, results);
