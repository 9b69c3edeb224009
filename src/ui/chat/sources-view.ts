import { html, nothing } from 'lit';
import type { ChatMessage } from '../../client/types.ts';
import type { Wording } from '../strings/wording.ts';

function webUrl(text = ''): URL | undefined {
  return /^https?:\/\//i.test(text) && URL.canParse(text) ? new URL(text) : undefined;
}

/** An answer's sources, each once. Only web addresses are links, and each shows the host that it really leads to. */
export function sourcesView({ text }: Wording, message: ChatMessage): unknown {
  const all = message.parts.filter((part) => part.kind === 'source');
  const sources = new Map(all.map((source) => [source.url ?? source.title, source]));
  sources.delete(undefined);
  if (sources.size === 0) return nothing;
  const items = Array.from(sources.values(), ({ url, title }) => {
    const link = webUrl(url);
    if (!link) return html`<li><bdi class="source" part="source">${title || url}</bdi></li>`;
    // Like every link, it is inert unless the answer completed (U5).
    const href = message.status === 'completed' ? link.href : nothing;
    return html`<li><a class="source" part="source" href=${href} target="_blank" rel="noopener noreferrer"
      ><bdi>${title}</bdi> <small dir="ltr">${link.host}</small></a></li>`;
  });
  return html`<div class="sources" part="sources"><h3>${text('sources')}</h3><ul>${items}</ul></div>`;
}
