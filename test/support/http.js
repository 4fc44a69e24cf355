import { createServer } from 'node:http';
import { onTestFinished } from 'vitest';

/**
 * A real server on loopback for one test. `handle(request, response)` may return a value to send as JSON, or answer
 * by itself and return nothing. Each request has `text`, `json`, `path`, `query` and its arrival `time`.
 */
export async function httpServer(handle = () => ({}), port = 0) {
  const requests = [];
  const server = createServer(async (request, response) => {
    const time = performance.now();
    const text = await request.toArray().then(
      (chunks) => Buffer.concat(chunks).toString(),
      () => undefined,
    );
    if (text === undefined) return;
    const { pathname, searchParams } = new URL(request.url, 'http://localhost');
    Object.assign(request, { time, text, path: pathname, query: Object.fromEntries(searchParams) });
    Object.defineProperty(request, 'json', { get: () => JSON.parse(text) });
    requests.push(request);
    const value = await handle(request, response);
    if (value === undefined || value === response) return;
    response.setHeader('content-type', 'application/json').end(JSON.stringify(value));
  });
  await new Promise((resolve) => server.listen(port, '127.0.0.1', resolve));
  const close = () => server.close().closeAllConnections();
  onTestFinished(close);
  return { url: `http://127.0.0.1:${server.address().port}`, port: server.address().port, requests, close };
}
