// Each limit of rule S2: at a tenth of it, right at it and far over it, on a server with a small heap.
// Limits on time are set to two seconds, and the others are the defaults. `--only <pattern>` picks limits by name.
import assert from 'node:assert/strict';
import { parseArgs } from 'node:util';
import { type App, type AppSetup, startApp } from './app/start.ts';
import { arrive, LARGEST_GROWTH, leave } from './features/feature.ts';
import { AT_ONCE, type SizeLimit, sizeLimits } from './limits/sizes.ts';
import { type WaitLimit, waitLimits } from './limits/waits.ts';
import { startBackend } from './server/processes.ts';
import { type Result, report, wallTime } from './support/index.ts';

const HEAP_MEGABYTES = 96;
const LONGEST_CASE_MS = 60_000;
const QUICK_MS = 1000;
const WAIT_MS = 2000;
const MB = 1024 * 1024;

const only = RegExp(parseArgs({ options: { only: { type: 'string', default: '' } } }).values.only, 'i');

async function onServer(limits: AppSetup['limits'], work: (app: App) => Promise<Result[]>): Promise<Result[]> {
  const backend = await startBackend('sqlite');
  const app = await startApp({ store: backend.url, limits, heapMegabytes: HEAP_MEGABYTES });
  const timer = setTimeout(() => assert.fail(`A limit took over ${LONGEST_CASE_MS} ms to try.`), LONGEST_CASE_MS);
  try {
    return await work(app);
  } finally {
    clearTimeout(timer);
    leave();
    await app.stop();
    await backend.stop();
  }
}

async function trySize(app: App, { name, limit, far, code, reached, counted, attempt }: SizeLimit): Promise<Result[]> {
  async function cost(size: number): Promise<{ refusal?: string; cpu: number; wall: number; peak: number }> {
    let before = { cpu: 0, wall: 0 };
    const restart = async (): Promise<void> => {
      before = { cpu: await app.ask('cpu'), wall: performance.now() };
    };
    await restart();
    const refusal = await attempt(app, size, restart);
    const wall = performance.now() - before.wall;
    if (size <= limit) assert.equal(refusal, undefined, `${size} ${name}`);
    return { refusal, cpu: (await app.ask('cpu')) - before.cpu, wall, peak: await app.ask('peakRss') };
  }
  await cost(Math.ceil(limit / 10));
  const [tenth, whole, over] = [await cost(Math.ceil(limit / 10)), await cost(limit), await cost(far)];
  const [at, past] = [limit, far].map((size) => `${size.toLocaleString('en')} ${name}`);
  return [
    { name: `${at}: server CPU`, value: whole.cpu, unit: 'ms' },
    { name: '  over that at a tenth', value: whole.cpu / tenth.cpu, unit: '×', atMost: LARGEST_GROWTH },
    { name: '  more peak RSS than at a tenth', value: (whole.peak - tenth.peak) / MB, unit: 'MB' },
    {
      name: `${past}: ${over.refusal ?? 'no refusal'}${counted ? ', each' : ''} after`,
      value: over.refusal === code ? over.wall / (counted ? far / AT_ONCE : 1) : Number.POSITIVE_INFINITY,
      unit: 'ms',
      atMost: QUICK_MS + (reached ? 2 * whole.wall : 0),
    },
    { name: '  more peak RSS than at the limit', value: (over.peak - whole.peak) / MB, unit: 'MB' },
  ];
}

async function tryWait(app: App, { setting, code, attempt }: WaitLimit): Promise<Result[]> {
  const { client } = await arrive(app);
  assert.equal(await attempt(client, 0.7 * WAIT_MS), undefined, setting);
  const wall = await wallTime(async () => assert.equal(await attempt(client, 1000 * WAIT_MS), code, setting));
  // An approval expires at the next sweep, which comes every second.
  return [
    { name: `${setting}: ${code}, past the limit by`, value: wall - WAIT_MS, unit: 'ms', atLeast: 0, atMost: 1500 },
  ];
}

const results: Result[] = [];
for (const limit of sizeLimits.filter(({ name }) => only.test(name))) {
  results.push(...(await onServer({}, (app) => trySize(app, limit))));
}
for (const limit of waitLimits.filter(({ setting }) => only.test(setting))) {
  results.push(...(await onServer({ [limit.setting]: WAIT_MS }, (app) => tryWait(app, limit))));
}
report(`Limits, with a heap of ${HEAP_MEGABYTES} MB`, results);
