// A long answer on a long history: the client against the AI SDK's and TanStack AI's, then each binding in Chromium.
// `tsx bench/client.ts state` or `page` runs one half.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import { launchBrowser, servePage } from '../test/support/browser.ts';
import type { Contender } from './client/page.ts';
import type { StateContender } from './client/state.ts';
import type { Workload } from './client/wire.ts';
import { alternate, type Result, report } from './support/index.ts';

const USUAL = { messages: 1000, deltas: 20_000 };
const LARGE = { messages: 10_000, deltas: 200_000 };

function titleOf({ messages, deltas, perChunk }: Workload): string {
  return `${deltas.toLocaleString('en')} deltas on ${messages.toLocaleString('en')} messages, ${perChunk} a chunk`;
}

function timesOf(times: Record<string, number>): Result[] {
  return Object.entries(times).map(([name, value]) => ({ name, value, unit: 'ms' }));
}

function startContender(name: StateContender, workload: Workload): { time(): Promise<number>; stop(): void } {
  const child = fork(new URL('./client/host.ts', import.meta.url), [name]);
  const exit = new AbortController();
  child.on('exit', () => exit.abort(new Error(`${name} ended before it answered.`)));
  return {
    async time() {
      child.send(workload);
      const [ms] = await once(child, 'message', { signal: exit.signal });
      return ms;
    },
    stop: () => child.disconnect(),
  };
}

async function toState(workload: Workload, peers: StateContender[], rounds: number, atLeast?: number): Promise<void> {
  const names: StateContender[] = [...peers, 'Holdline', 'AI SDK with HoldlineTransport'];
  const hosts = names.map((name) => ({ name, ...startContender(name, workload) }));
  const contenders = Object.fromEntries(hosts.map(({ name, time }) => [name, time]));
  const times = await alternate<string>(contenders, { rounds, warmups: rounds > 1 ? 1 : 0 });
  for (const { stop } of hosts) stop();
  const value = Math.min(...peers.map((name) => Number(times[name]))) / Number(times.Holdline);
  const ratio = { name: 'Less CPU than the better peer', value, unit: '×', atLeast };
  report(`Bytes to state: ${titleOf(workload)}`, [...timesOf(times), ratio]);
}

async function inChromium(): Promise<void> {
  const site = await servePage({
    entry: new URL('./client/page.ts', import.meta.url),
    // The built package, with this folder's React and Vue in place of the ones beside it.
    build: {
      minify: true,
      absWorkingDir: fileURLToPath(new URL('.', import.meta.url)),
      alias: { react: 'react', vue: 'vue' },
    },
  });
  const browser = await launchBrowser();

  async function cpuOf(name: Contender, workload: Workload): Promise<number> {
    const page = await browser.newPage();
    await page.goto(site.url);
    const devtools = await page.context().newCDPSession(page);
    await devtools.send('Performance.enable');
    const now = async (): Promise<number> => {
      const { metrics } = await devtools.send('Performance.getMetrics');
      return (metrics.find((metric) => metric.name === 'ThreadTime')?.value ?? Number.NaN) * 1000;
    };
    const contender = await page.evaluateHandle((given) => prepareContender(...given), [name, workload] as const);
    const start = await now();
    await contender.evaluate(({ run }) => run());
    const ms = (await now()) - start;
    await contender.evaluate(({ check }) => check());
    await page.close();
    return ms;
  }

  async function compare(workload: Workload, names: Contender[], rounds: number): Promise<void> {
    const entries = names.map((name) => [name, () => cpuOf(name, workload)]);
    const times = await alternate<Contender>(Object.fromEntries(entries), { rounds, warmups: 0 });
    const ratios = names
      .filter((name) => name.startsWith('useChat') && !name.includes('Holdline'))
      .map((peer): Result => {
        const value = times[peer] / times['React, useHoldlineChat'];
        return {
          name: `The React hook against ${peer}`,
          value,
          unit: '×',
          atLeast: peer === 'useChat' ? 2 : undefined,
        };
      });
    report(`Bytes to the DOM, main-thread CPU: ${titleOf(workload)}`, [...timesOf(times), ...ratios]);
  }

  const framed: Contender[] = [
    'useChat, throttled to 50 ms',
    'useChat with HoldlineTransport',
    'React, useHoldlineChat',
    'React, useMessage',
    'Vue, useHoldlineChat',
  ];
  try {
    for (const perChunk of [1, 100]) await compare({ ...USUAL, perChunk }, ['useChat', ...framed], 3);
    // Unthrottled, useChat renders 10,000 rows for each of the 200,000 deltas, which takes many minutes.
    await compare({ ...LARGE, perChunk: 100 }, framed, 1);
  } finally {
    await browser.close();
    await site.close();
  }
}

const [half] = process.argv.slice(2);
if (half !== 'page') {
  for (const perChunk of [1, 100]) await toState({ ...USUAL, perChunk }, ['AI SDK', 'TanStack AI'], 7, 3);
  // TanStack AI is the slower peer, and with it a round of this size takes minutes.
  for (const perChunk of [1, 100]) await toState({ ...LARGE, perChunk }, ['AI SDK'], 1);
}
if (half !== 'state') await inChromium();
