import { readFileSync } from 'node:fs';
import { messagesOf } from 'holdline/client';
import { createGate, scriptedModel } from 'holdline/testing';
import type { Browser } from 'playwright-core';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { buildPage, launchBrowser, type PageHandler } from '../../support/browser.ts';
import { startChat } from '../../support/chat.ts';

const ref = { principal: { id: 'ada' }, conversationId: 'c1' };
const source = readFileSync(new URL('use-chat-page.tsx', import.meta.url), 'utf8');

let browser: Browser;
beforeAll(async () => {
  browser = await launchBrowser();
});
afterAll(() => browser.close());

describe.each(['ai-sdk-6-react', '@ai-sdk/react'])('useChat from %s', (library) => {
  let served: PageHandler;
  beforeAll(async () => {
    const entry = { source: source.replace('@ai-sdk/react', library), loader: 'tsx' } as const;
    const body = '<main></main><button>Close widget</button>';
    served = await buildPage({ entry, body, build: { jsx: 'automatic' } });
  });

  /** A page in mid-answer, which it has resumed or asked for itself. */
  async function open(query: string, asks = false) {
    const gate = createGate();
    const server = await startChat({ page: served, model: scriptedModel([['Refund is ', gate, 'NOT possible']]) });
    const proxy = await server.proxy();
    if (!asks) await server.chat.send({ ...ref, requestId: 'r1', text: 'Refund?' });
    const page = await browser.newPage();
    onTestFinished(() => page.close());
    await page.goto(`${proxy.url}/${query}`);
    const button = (name: string) => page.getByRole('button', { name, exact: true });
    if (asks) await button('Send').click();
    const shown = () => page.locator('output').textContent();
    await expect.poll(shown).toContain('Refund is ');
    const status = async () => messagesOf(await server.chat.read(ref))[1]?.status;

    async function goesOn(streams: number) {
      // A client lets go only once its commands have arrived.
      await expect.poll(() => proxy.streams).toBe(streams);
      gate.open();
      await expect.poll(status).toBe('completed');
    }
    return { page, proxy, button, shown, status, goesOn };
  }

  test.each(['Stop', 'Stop later'])('with a watch, %s cancels, and the message says so (R2)', async (name) => {
    const { button, status, shown } = await open('?watch');
    await button(name).click();
    await expect.poll(status).toBe('cancelled');
    await expect.poll(shown).toContain('"status":"cancelled"');
  });

  test.each([
    ['Stop', '', true],
    ['Stop', '', false],
    ['Stop', '?shadow', false],
    ['Count and stop', '', false],
    ['Stop by form', '', false],
  ])('with the transport alone, %s at /%s cancels; asked here: %s (R2)', async (name, query, asks) => {
    const { button, status } = await open(query, asks);
    await button(name).click();
    await expect.poll(status).toBe('cancelled');
  });

  test.each(['Enter', 'Escape'])('with the transport alone, a Stop by the %s key cancels (R2)', async (key) => {
    const { button, status } = await open('');
    await button('Stop').press(key);
    await expect.poll(status).toBe('cancelled');
  });

  test.each([
    ['Unmount', '?watch', 0],
    ['Switch', '?watch', 1],
    ['Unmount', '', 0],
    ['Unmount at once', '', 0],
    ['Unmount', '?layout', 0],
    ['Unmount later', '', 0],
    ['Navigate', '', 0],
    ['Switch', '', 0],
    ['Hide', '', 0],
    ['Close widget', '', 0],
    ['Close widget', '?shadow', 0],
  ])('%s at /%s is no cancel (R1)', async (name, query, streams) => {
    const { proxy, button, goesOn } = await open(query);
    await button(name).click();
    if (name === 'Switch') await expect.poll(() => proxy.requests.join()).toContain('/c2/');
    await goesOn(streams);
  });

  test.each([
    ['Navigate slowly', ''],
    ['Navigate slowly', '?shadow'],
    ['Hide slowly', ''],
  ])('a press between %s at /%s and its clean-up is no cancel (R1)', async (name, query) => {
    const { page, button, goesOn } = await open(query);
    const { x = 0, y = 0 } = (await button('Count').boundingBox()) ?? {};
    const committing = page.waitForEvent('console', (message) => message.text() === 'committing');
    await button(name).dispatchEvent('click', { composed: false });
    await committing;
    await page.mouse.click(x + 5, y + 5);
    await goesOn(0);
  });

  test('a press during a view transition, which puts off the clean-up, is no cancel (R1)', async () => {
    const { page, button, goesOn } = await open('?fade');
    await page.addStyleTag({ content: '::view-transition-old(*) { animation-duration: 60s }' });
    await button('Navigate').click();
    await page.waitForFunction(() => document.getAnimations().some(({ currentTime }) => Number(currentTime) > 100));
    await button('Count').press('Enter');
    await goesOn(0);
  });

  test.each([
    ['', 1],
    ['?watch', 0],
  ])('at /%s, typing searches no page, and no observer outlasts the answer', async (query, observers) => {
    const { page, goesOn } = await open(query);
    const spy = await page.evaluateHandle(() => {
      const seen = { observing: new Set<MutationObserver>(), calls: 0 };
      const { observe, disconnect } = MutationObserver.prototype;
      MutationObserver.prototype.observe = function (...args) {
        seen.calls++;
        seen.observing.add(this);
        observe.apply(this, args);
      };
      MutationObserver.prototype.disconnect = function () {
        seen.observing.delete(this);
        disconnect.call(this);
      };
      return seen;
    });
    await page.keyboard.type('And my order?');
    await page.keyboard.press('Backspace');
    await page.keyboard.press('Enter');
    expect(await spy.evaluate(({ calls }) => calls)).toBe(observers);
    await goesOn(1);
    await expect.poll(() => spy.evaluate(({ observing }) => observing.size)).toBe(0);
    await page.keyboard.press('Enter');
    expect(await spy.evaluate(({ calls }) => calls)).toBe(observers);
  });

  test('a newer resume, a reload, a link and a closed tab are no cancel (R1)', async () => {
    const { page, button, shown, goesOn } = await open('', true);
    const follow = () => Promise.all([page.waitForURL(/elsewhere/), page.getByRole('link').click()]);
    for (const leave of [() => page.reload(), () => button('Resume').click(), follow]) {
      await leave();
      await expect.poll(shown).toContain('Refund is ');
    }
    await page.close({ runBeforeUnload: true });
    await goesOn(0);
  });
});
