import { useChat } from '@ai-sdk/react';
import { isToolUIPart, lastAssistantMessageIsCompleteWithApprovalResponses } from 'ai';
import { HoldlineTransport, type HoldlineUIMessage } from 'holdline/ai-sdk';
import { StrictMode, useEffect } from 'react';
import { createRoot } from 'react-dom/client';

const transport = new HoldlineTransport({ url: '/chat' });

function App({ id }: { id: string }) {
  const { messages, setMessages, sendMessage, addToolApprovalResponse, stop, status, error } =
    useChat<HoldlineUIMessage>({
      id,
      transport,
      resume: true,
      sendAutomaticallyWhen: lastAssistantMessageIsCompleteWithApprovalResponses,
    });
  useEffect(() => transport.watch(id, setMessages), [id, setMessages]);

  function draw(part: HoldlineUIMessage['parts'][number], key: number) {
    if (part.type === 'text') return <p key={key}>{part.text}</p>;
    if (!isToolUIPart(part)) return null;
    const decide = (approved: boolean) => () => addToolApprovalResponse({ id: part.toolCallId, approved });
    return (
      <p key={key}>
        {part.type} {JSON.stringify(part.input)}: {part.errorText ?? part.state}
        {part.state === 'approval-requested' && (
          <>
            <button type="button" onClick={decide(true)}>
              Approve
            </button>
            <button type="button" onClick={decide(false)}>
              Deny
            </button>
          </>
        )}
      </p>
    );
  }

  const running = status === 'submitted' || status === 'streaming';
  return (
    <>
      {messages.map(({ id, role, parts, metadata }) => (
        <article key={id} className={role}>
          {parts.map(draw)}
          {metadata?.status !== 'completed' && <small>{metadata?.status}</small>}
        </article>
      ))}
      {error && <p role="alert">{error.message}</p>}
      <form action={(form) => void sendMessage({ text: String(form.get('text')) })}>
        <input name="text" aria-label="Message" required />
        <button type="submit" disabled={running}>
          Send
        </button>
        <button type="button" disabled={!running} onClick={stop}>
          Stop
        </button>
      </form>
    </>
  );
}

createRoot(document.getElementById('root') as HTMLElement).render(
  <StrictMode>
    <App id="example" />
  </StrictMode>,
);
