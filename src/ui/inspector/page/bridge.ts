// Frames Stately's inspector. Each time that it says it is ready, it gets the stream from the start.
const page = new URL(await (await fetch('page')).text());
const frame = Object.assign(document.createElement('iframe'), {
  src: page.href,
  title: 'Stately inspector',
  className: 'hosted',
});
frame.sandbox.add('allow-scripts', 'allow-same-origin');
let stream: EventSource | undefined;

addEventListener('message', ({ source, origin, data }) => {
  if (source !== frame.contentWindow || origin !== page.origin || data?.type !== '@statelyai.connected') return;
  stream?.close();
  stream = new EventSource('events');
  stream.addEventListener('message', (message) =>
    frame.contentWindow?.postMessage(JSON.parse(message.data), page.origin),
  );
  stream.addEventListener('end', () => stream?.close());
});
document.body.append(frame);
