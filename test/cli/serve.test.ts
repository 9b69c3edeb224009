import { once } from 'node:events';
import { get } from 'node:http';
import { expect, onTestFinished, test } from 'vitest';
import { WebSocket } from 'ws';
import { chatText, refusal as refused, startProvider } from '../support/provider.ts';
import { stores } from '../support/stores.ts';
import { connect, folderWith, holdline, refusal, serve, visit } from './support.ts';

async function provider(...script: Parameters<typeof startProvider>) {
  const started = await startProvider(...script);
  onTestFinished(started.close);
  return started;
}

const statusOf = async (url: string, headers: Record<string, string>) =>
  (await once(get(url, { headers, agent: false }), 'response'))[0].resume().statusCode;

test.each(stores)('on $name, a visitor keeps their conversation on another server, and alone', async ({ start }) => {
  const store = await start();
  onTestFinished(store.stop);
  expect(await refusal(['export', '--store', store.url])).toMatch(/\bno\b/);
  const first = await serve(['--store', store.url]);
  const cookie = await visit(first.url);
  const answer = await connect(first.url, { cookie }).ask('Show my orders');
  expect((await first.child.kill('SIGTERM')).code).toBe(0);

  const { url } = await serve([], { env: { HOLDLINE_STORE: store.url } });
  await expect.poll(connect(url, { cookie }).answer).toEqual(answer);
  const stranger = connect(url, { cookie: await visit(url) }).client;
  await expect.poll(() => stranger.loaded).toBe(true);
  expect(stranger.messages()).toEqual([]);
  expect((await holdline(['export', '--store', store.url]).exited).stdout).toContain('Show my orders');
});

test('only a cookie that this store signed is a visitor, and another store on the host does not replace it', async () => {
  const [{ url }, other] = await Promise.all([serve(), serve()]);
  const page = await fetch(url, { headers: { 'x-forwarded-proto': 'https' } });
  expect(page.headers.get('set-cookie')).toMatch(/HttpOnly; Secure; SameSite=Lax/);
  const [cookie, foreign] = [await visit(url), await visit(other.url)];
  const status = (value: string) => statusOf(`${url}/conversations`, { cookie: value });

  expect(await status(`${foreign}; ${cookie}`)).toBe(200);
  expect(cookie.split('=')[0]).not.toBe(foreign.split('=')[0]);
  for (const wrong of [
    '',
    cookie.replace('visitor-', 'visitor-0'),
    `${cookie.split('=')[0]}=${foreign.split('=')[1]}`,
  ]) {
    expect(await status(wrong)).toBe(401);
  }
  expect((await fetch(url, { headers: { cookie } })).headers.get('set-cookie')).toContain(cookie);
});

test('a Host that is not listed gets neither the page, nor the chat, nor a socket', async () => {
  const { url } = await serve(['--allow-host', 'chat.example']);
  const cookie = await visit(url);
  const socket = (host: string) => new WebSocket(`${url}/conversations/c1/events`, { headers: { cookie, host } });
  for (const path of ['/', '/conversations']) {
    expect(await statusOf(url + path, { cookie, host: 'rebound.example' })).toBe(403);
    expect(await statusOf(url + path, { cookie, host: 'chat.example' })).toBe(200);
  }
  expect(String((await once(socket('rebound.example'), 'error'))[0])).toContain('403');
  const allowed = socket('chat.example');
  expect(String((await once(allowed, 'message'))[0])).toContain('snapshot');
  allowed.close();
});

test('a model named in .env answers with its key, and the page then has no fault panel', async () => {
  const { url: baseUrl, requests } = await provider({ body: chatText('Hello ', 'there') });
  const env = `\uFEFFexport HOLDLINE_API_KEY = "sk-from-file"\r\nHOLDLINE_MODEL=loses\r\nHOLDLINE_BASE_URL=${baseUrl}\r\n`;
  const { url } = await serve([], { cwd: folderWith({ '.env': env }), env: { HOLDLINE_MODEL: '<b>wins' } });
  const cookie = await visit(url);

  expect(await connect(url, { cookie }).ask('Hi')).toMatchObject({ text: 'Hello there' });
  expect(requests).toMatchObject([{ headers: { authorization: 'Bearer sk-from-file' }, body: { model: '<b>wins' } }]);
  const html = await (await fetch(url)).text();
  expect(html).toContain('<h1>&lt;b&gt;wins</h1>');
  expect(html).not.toContain('Break it');
  expect((await fetch(`${url}/page/stall`, { method: 'POST', headers: { cookie } })).status).toBe(404);
});

test('a wrong key gets one line that names its variable and not its value', async () => {
  const key = 'sk-wrong-0123456789';
  const { url: baseUrl } = await provider(refused(401, `Incorrect API key provided: ${key}`));
  const { url, child } = await serve(['--model', 'm', '--base-url', baseUrl], { env: { OPENAI_API_KEY: key } });
  await connect(url, { cookie: await visit(url) }).ask('Hi', 'failed');
  await child.line(/refused the API key in/);
  const { stderr } = await child.kill();
  const lines = stderr
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  expect(lines.filter(({ level }) => level !== 'info')).toMatchObject([
    { level: 'error', msg: 'The provider refused the API key in OPENAI_API_KEY' },
  ]);
  expect(stderr).not.toContain(key);
});

test('a config replaces the model, the path and the authentication, and no cookie is given', async () => {
  const config = `import { scriptedModel } from 'holdline/testing';
    export const basePath = 'help/';
    export default async () => ({
      model: scriptedModel(({ system }) => system),
      system: ({ id }) => 'For ' + id,
      authenticate: ({ headers }) => headers.has('x-user') ? { id: headers.get('x-user') } : null,
    });`;
  const { url } = await serve(['--config', 'my chat.mjs'], { cwd: folderWith({ 'my chat.mjs': config }) });
  expect(url).toMatch(/\/help$/);
  expect(await visit(url)).toBe('');
  expect((await fetch(`${url}/page/style.css`)).status).toBe(200);
  expect(await statusOf(`${url}/conversations`, {})).toBe(401);
  expect(await connect(url, { 'x-user': 'ada' }).ask('Hi')).toMatchObject({ text: 'For ada' });
});

test('a busy port gets one line', async () => {
  const { port } = await serve();
  expect(await refusal(['serve', '--port', port])).toContain(`Port ${port} is already in use`);
});

test.each([
  ['a file that is no database', ['--store', 'x.db'], { 'x.db': 'Dear diary, '.repeat(99) }, 'x.db is not a SQLite'],
  ['a file name that the system refuses', ['--store', 'x'.repeat(300)], {}, 'name too long'],
  ['one port for the chat and its metrics', ['--port', '3000', '--metrics-port', '3000'], {}, 'must differ'],
  ['a store of another kind', ['--store', 'mysql://db/chat'], {}, 'not a mysql:// URL'],
  ['a port that is no number', ['--port', '80a'], {}, 'whole number'],
  ['an empty host', ['--host', ''], {}, 'must not be empty'],
  ['a base URL with no model', ['--base-url', 'localhost:11434'], {}, 'also needs --model'],
  ['a hosted model with no key', ['--model', 'm'], {}, 'Set OPENAI_API_KEY'],
  ['a UTF-16 .env', [], { '.env': Buffer.from('\uFEFFA=1', 'utf16le') }, 'UTF-16'],
  ['a config that is not there', ['--config', 'c.mjs'], {}, 'c.mjs does not exist'],
  ['a config that throws', ['--config', 'c.mjs'], { 'c.mjs': 'throw new Error("one\\ntwo")' }, 'loaded: one two'],
  ['a misspelt option', ['--config', 'c.mjs'], { 'c.mjs': 'export default { authenicate() {} }' }, '"authenicate"'],
  [
    'a misspelt option beside a default export',
    ['--config', 'c.mjs'],
    { 'c.mjs': 'export function authenicate() {}; export default { system: "x" }' },
    '"authenicate"',
  ],
  [
    'a bad limit, in a config that holds the process open',
    ['--config', 'c.mjs'],
    { 'c.mjs': 'setInterval(() => {}, 1000); export default { limits: { steps: -1 } }' },
    'limits.steps',
  ],
])('%s gets one line', async (_, args, files, cause) => {
  expect(await refusal(['serve', '--port', '0', ...args], { cwd: folderWith(files) })).toContain(cause);
});
