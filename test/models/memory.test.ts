import { once } from 'node:events';
import { createServer } from 'node:http';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { openaiCompatible } from 'holdline/models';
import { expect, onTestFinished, test } from 'vitest';
import { chatDelta } from '../support/provider.ts';

function liveMegabytes() {
  setFlagsFromString('--expose-gc');
  runInNewContext('gc(); gc()');
  const { heapUsed, external } = process.memoryUsage();
  return (heapUsed + external) / 2 ** 20;
}

function requestWithFile(signal) {
  const file = { type: 'file', name: 'scan.pdf', mediaType: 'application/pdf', data: new Uint8Array(20 * 2 ** 20) };
  return { messages: [{ role: 'user', content: [file] }], tools: [], signal };
}

test('openaiCompatible lets go of a prompt and its files once the answer flows', async () => {
  const server = createServer((request, response) =>
    request.resume().on('end', () => response.writeHead(200).write(chatDelta({ content: 'Reading' }))),
  ).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const call = new AbortController();
  onTestFinished(() => {
    call.abort();
    server.close();
  });
  const model = openaiCompatible({ baseURL: `http://127.0.0.1:${server.address().port}/v1`, model: 'm' });

  const before = liveMegabytes();
  const chunks = model(requestWithFile(call.signal))[Symbol.asyncIterator]();
  expect((await chunks.next()).value).toMatchObject({ text: 'Reading' });
  await expect.poll(() => liveMegabytes() - before).toBeLessThan(10);
  await chunks.return();
});
