import { useChat } from '@ai-sdk/react';
import { HoldlineTransport } from 'holdline/ai-sdk';
import { Activity, StrictMode, startTransition, useEffect, useLayoutEffect, useState } from 'react';
import { flushSync } from 'react-dom';
import { createRoot } from 'react-dom/client';

// Every way to stop a chat and to leave one. The query picks `watch` and `shadow`.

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
  const countAndStop = () => {
    setStops(stops + 1);
    void stop();
  };
  return (
    <section data-stops={stops}>
      <Button name="Send" run={() => sendMessage({ text: 'Refund?' })} />
      {status === 'streaming' && <Button name="Stop" run={stop} />}
      <Button name="Count and stop" run={countAndStop} />
      <Button name="Stop later" run={() => setTimeout(stop)} />
      <Button name="Resume" run={() => resumeStream()} />
      <form action={stop}>
        <button type="submit">Stop by form</button>
      </form>
      <output>{JSON.stringify(messages)}</output>
    </section>
  );
}

/** Holds up the commit that replaces the chat, so that a press is waiting before its effects are cleaned up. */
function SlowPage() {
  useLayoutEffect(() => {
    console.info('committing');
    for (const end = performance.now() + 500; performance.now() < end; );
  }, []);
  return <p>Another page</p>;
}

function App() {
  const [id, setId] = useState('c1');
  const [hidden, setHidden] = useState(false);
  const [presses, setPresses] = useState(0);
  return (
    <>
      <Button name="Count" run={() => setPresses(presses + 1)} />
      <Button name="Unmount" run={() => setId('')} />
      <Button name="Unmount at once" run={() => flushSync(() => setId(''))} />
      <Button name="Unmount later" run={() => setTimeout(() => setId(''))} />
      <Button name="Navigate" run={() => startTransition(() => setId(''))} />
      <Button name="Navigate slowly" run={() => startTransition(() => setId('slow'))} />
      <Button name="Switch" run={() => setId('c2')} />
      <Button name="Hide" run={() => setHidden(true)} />
      <a href="/?elsewhere">Leave</a>
      <p>{presses}</p>
      <Activity mode={hidden ? 'hidden' : 'visible'}>{id === 'slow' ? <SlowPage /> : id && <Chat id={id} />}</Activity>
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
