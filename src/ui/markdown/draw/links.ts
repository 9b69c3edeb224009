import type { Token } from 'markdown-it';
import { wordsOf } from '../parse/inline.ts';
import { type Content, type Shape, shape } from './dom.ts';
import type { Painter, Scene } from './scene.ts';

/** What painters watch to learn that links have become live, or inert again. */
export const LINKS = Symbol('links');

/** A definition can be used thousands of times, so its size is bounded. */
const MAX_URL = 8192;
/** The parser has percent-encoded spaces and control characters, so none can hide a scheme. */
const SAFE_LINK = /^(?:(?:https?|mailto|tel):|(?![a-z][a-z\d+.-]*:))/i;
const EMBEDDED_IMAGE = /^data:image\/(?:png|gif|jpeg|webp|avif)[;,]/i;

function attribute(token: Token, name: string): string | undefined {
  return token.attrGet(name)?.toString();
}

/** A link has an address only in a completed answer, and only a safe one (U5). */
export function link(token: Token, scene: Scene, painter: Painter): Shape {
  const href = attribute(token, 'href');
  if (href !== undefined && (href.length > MAX_URL || !SAFE_LINK.test(href))) return shape('span');
  scene.watch(LINKS, painter);
  if (!scene.liveLinks) return shape('a');
  const title = attribute(token, 'title')?.slice(0, MAX_URL);
  return shape('a', { href, title, target: '_blank', rel: 'noopener noreferrer nofollow' });
}

function webAddress(src: string): URL | undefined {
  const url = src.length <= MAX_URL && URL.canParse(src, document.baseURI) ? new URL(src, document.baseURI) : undefined;
  return url && /^https?:$/.test(url.protocol) ? url : undefined;
}

/** Fetching an image tells its host whatever the model put in the address, so a person asks first (U5). */
export function image(token: Token, scene: Scene, painter: Painter): Content {
  const src = attribute(token, 'src') ?? '';
  const alt = wordsOf(token.children ?? []);
  const url = webAddress(src);
  if (!url && !EMBEDDED_IMAGE.test(src)) return alt;
  const requested = scene.requestedImages.has(src);
  if (!url || requested || scene.options.imageHosts?.some((host) => host.toLowerCase() === url.host)) {
    const title = attribute(token, 'title')?.slice(0, MAX_URL);
    const tabindex = requested ? '-1' : undefined;
    return shape('img', { referrerpolicy: 'no-referrer', loading: 'lazy', alt, title, tabindex, src });
  }
  const key = `image ${src}`;
  scene.watch(key, painter);
  const label = `${scene.strings.loadImage}${alt && `: ${alt}`} `;
  const button = shape('button', { type: 'button', class: 'md-image' }, [label, shape('small', {}, [url.host])]);
  function fill(element: HTMLElement): void {
    element.addEventListener('click', (event) => {
      // The image may be inside a link.
      event.preventDefault();
      const siblings = element.parentElement?.children;
      const index = [...(siblings ?? [])].indexOf(element);
      scene.requestedImages.add(src);
      scene.change(() => scene.notify([key]));
      (siblings?.[index] as HTMLElement | undefined)?.focus({ preventScroll: true });
    });
  }
  return { ...button, key, fill };
}
