import { useChat } from '@ai-sdk/react';
import { HoldlineTransport } from 'holdline/ai-sdk';
import { Activity, StrictMode, startTransition, useEffect, useLayoutEffect, useState, ViewTransition } from 'react';
import { flushSync } from 'react-dom';
import { createRoot } from 'react-dom/client';

// Every way to stop a chat and to leave one. The query picks `watch`, `shadow`, `layout` and `fade`.

const transport = new HoldlineTransport({ url: '' });
const query = new URLSearchParams(location.search);

function Button({ name, run }: { name: string; run: () => unknown }) {
  return (
    <button type="button" onClick={run}>
      {name}
    </button>
  );
}

function Chat({ id }: { id: string }) {
  const { messages, setMessages, sendMessage, resumeStream, stop, status } = useChat({ id, transport, resume: true });
  const [stops, setStops] = useState(0);
  useEffect(() => (query.has('watch') ? transport.watch(id, setMessages) : undefined), [id, setMessages]);
  useEffect(() => {
    const listening = new AbortController();
    addEventListener('keydown', ({ key }) => key === 'Escape' && stop(), listening);
    addEventListener('pagehide', () => query.has('watch') || stop(), listening);
    return () => listening.abort();
  }, [stop]);
  // As Vue's `onBeforeUnmount` does, this runs while the chat is still in the page.
  useLayoutEffect(() => (query.has('layout') ? () => void stop() : undefined), [stop]);
  const countAndStop = () => {
    setStops(stops + 1);
    void stop();
  };
  return (
    <section data-stops={stops}>
      <Button name="Send" run={() => sendMessage({ text: 'Refund?' })} />
      {status === 'streaming' && <Button name="Stop" run={stop} />}
      <Button name="Count and stop" run={countAndStop} />
      {stops === 0 && <p>Thinking</p>}
      <Button name="Stop later" run={() => setTimeout(stop)} />
      <Button name="Resume" run={() => resumeStream()} />
      <form action={stop}>
        <button type="submit">Stop by form</button>
      </form>
      <output>{JSON.stringify(messages)}</output>
    </section>
  );
}

/** Holds up the commit that leaves the chat, so that a press is waiting before its effects are cleaned up. */
function SlowCommit() {
  useLayoutEffect(() => {
    console.info('committing');
    for (const end = performance.now() + 500; performance.now() < end; );
  }, []);
  return null;
}

function App() {
  const [id, setId] = useState('c1');
  const [hidden, setHidden] = useState(false);
  const [slow, setSlow] = useState(false);
  const [presses, setPresses] = useState(0);
  const slowly = (leave: () => void) => () =>
    startTransition(() => {
      setSlow(true);
      leave();
    });
  const chat = id && <Chat id={id} />;
  return (
    <>
      <Button name="Count" run={() => setPresses(presses + 1)} />
      <Button name="Unmount" run={() => setId('')} />
      <Button name="Unmount at once" run={() => flushSync(() => setId(''))} />
      <Button name="Unmount later" run={() => setTimeout(() => setId(''))} />
      <Button name="Navigate" run={() => startTransition(() => setId(''))} />
      <Button name="Navigate slowly" run={slowly(() => setId(''))} />
      <Button name="Hide slowly" run={slowly(() => setHidden(true))} />
      <Button name="Switch" run={() => setId('c2')} />
      <Button name="Hide" run={() => setHidden(true)} />
      <a href="/?elsewhere">Leave</a>
      <p>{presses}</p>
      {slow && <SlowCommit />}
      <Activity mode={hidden ? 'hidden' : 'visible'}>
        {query.has('fade') ? chat && <ViewTransition>{chat}</ViewTransition> : chat}
      </Activity>
    </>
  );
}

const main = document.querySelector('main') as HTMLElement;
const root = createRoot(query.has('shadow') ? main.attachShadow({ mode: 'open' }) : main);
document.querySelector('body > button')?.addEventListener('click', () => root.unmount());
root.render(
  <StrictMode>
    <App />
  </StrictMode>,
);
