import type { ServerResponse } from 'node:http';
import { createInspector, type StatelyInspectionEvent } from '@statelyai/inspect';
import { type AnyActorRef, type InspectionEvent, isMachineSnapshot } from 'xstate';
import { badUsage } from '../../core/errors.ts';
import { chartOf } from '../../engine/queries/chart.ts';
import { pathOf } from '../../persistence/runtime/xstate.ts';
import { configOf } from '../charts/formats.ts';
import { serveOnLoopback } from '../loopback.ts';
import { serveAsset } from './assets.ts';

export const HOSTED_PAGE = 'https://stately.ai/inspect';
/** A page that falls this far behind is dropped. It connects again, and is told how things stand. */
const MAX_UNSENT_BYTES = 4 * 1024 * 1024;
const FAREWELL_MS = 500;

type Bridge = { url: string; inspect: (event: InspectionEvent) => void; close: () => Promise<void> };

/** Only numbers and switches go out. Any text could be a person's, a model's or a file's. */
const countersOf = (context: object): object =>
  Object.fromEntries(
    Object.entries(context).filter(([, value]) => typeof value === 'number' || typeof value === 'boolean'),
  );

function pageAt(address: string): URL {
  const url = URL.canParse(address) ? new URL(address) : undefined;
  if (url && /^https?:$/.test(url.protocol) && /^[\w.:[\]-]+$/.test(url.host)) return url;
  throw badUsage(`"${address}" is not the http or https URL of a page.`);
}

/** Serves a page that frames Stately's inspector, and passes on to it what the machines do. */
export async function openBridge(address: string): Promise<Bridge> {
  const page = pageAt(address);
  const listeners = new Set<ServerResponse>();
  /** By actor: how it was announced, and its latest snapshot. That is all that a page which comes late needs. */
  const live = new Map<string, { definition: string; messages: Map<string, string> }>();

  const send = (event: StatelyInspectionEvent): void => {
    const { sessionId = '' } = event;
    const [rootId, parentId] = [sessionId.split('/')[0], /^(.*)\//.exec(sessionId)?.[1]];
    const about = event.type === '@xstate.actor' && {
      parentId,
      name: sessionId.split('/').at(-1),
      definition: live.get(sessionId)?.definition,
    };
    const message = `data: ${JSON.stringify({ ...event, rootId, ...about })}\n\n`;
    if (event.type !== '@xstate.event') live.get(sessionId)?.messages.set(event.type, message);
    for (const listener of listeners) {
      if (listener.writableLength > MAX_UNSENT_BYTES) listener.destroy();
      else listener.write(message);
    }
  };
  const inspector = createInspector({ send });

  const inspect = (seen: InspectionEvent): void => {
    if (seen.type !== '@xstate.snapshot' || !isMachineSnapshot(seen.snapshot)) return;
    const { status, value, context, machine } = seen.snapshot;
    const [actor, event] = [pathOf(seen.actorRef as AnyActorRef), { type: seen.event.type }];
    const snapshot = { status, value, context: countersOf(context) };
    if (!live.has(actor)) {
      live.set(actor, { definition: JSON.stringify(configOf(chartOf(machine))), messages: new Map() });
      inspector.actor(actor, snapshot);
    }
    inspector.event(actor, event);
    inspector.snapshot(actor, snapshot, { event });
    if (status !== 'active') live.delete(actor);
  };

  const server = await serveOnLoopback({
    frames: page.origin,
    handle(visit) {
      const { path, response } = visit;
      if (path === 'page') return void response.writeHead(200, { 'content-type': 'text/plain' }).end(page.href);
      if (path !== 'events') return serveAsset(visit, 'bridge');
      response.writeHead(200, { 'content-type': 'text/event-stream' }).flushHeaders();
      for (const { messages } of live.values()) for (const message of messages.values()) response.write(message);
      listeners.add(response.on('close', () => listeners.delete(response)));
    },
  });

  const close = async (): Promise<void> => {
    const sent = [...listeners].map(
      (listener) => new Promise((resolve) => listener.end('event: end\ndata:\n\n').on('close', resolve)),
    );
    await Promise.race([Promise.all(sent), new Promise((resolve) => setTimeout(resolve, FAREWELL_MS).unref())]);
    await server.close();
  };
  return { url: server.url, inspect, close };
}
