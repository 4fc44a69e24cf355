import { createServer } from 'node:http';
import { causeOf, UsageError } from '../core/errors.ts';
import { kebabCase } from '../core/text.ts';
import type { Run } from '../engine/run.ts';
import { type Report, ratio, reportOf } from './report.ts';

const GROUPS = ['records', 'execution', 'cache', 'rateControl'] as const;
const GAUGES = ['retryRate', 'hitRate', 'queueDepth'];

/** Serves `/metrics` on loopback for these runs, by recipe name. */
export function serveMetrics(port: number, runs: () => Map<string, Run>): Promise<void> {
  const server = createServer((request, response) => {
    const { pathname, searchParams } = new URL(request.url ?? '', 'http://localhost');
    if (pathname !== '/metrics') return void response.writeHead(404).end('Try /metrics\n');
    const reports = new Map([...runs()].map(([name, run]) => [name, reportOf(run)]));
    const accept = request.headers.accept ?? '';
    const isScraper =
      searchParams.get('format') === 'prometheus' ||
      (/openmetrics|text\/plain/.test(accept) && !accept.includes('application/json'));
    response.writeHead(200, { 'content-type': isScraper ? 'text/plain; version=0.0.4' : 'application/json' });
    response.end(isScraper ? prometheusText(reports) : `${JSON.stringify(combined(reports))}\n`);
  });
  return new Promise((resolve, reject) => {
    server.on('error', (error) => reject(new UsageError(`cannot serve metrics on port ${port}: ${causeOf(error)}`)));
    server.listen(port, '127.0.0.1', resolve);
  });
}

function combined(reports: Map<string, Report>): object {
  const all = [...reports.values()];
  if (reports.has('')) return all[0];
  const total: Record<string, Record<string, number>> = Object.fromEntries(GROUPS.map((group) => [group, {}]));
  for (const report of all) {
    for (const group of GROUPS)
      for (const [name, value] of Object.entries(report[group])) total[group][name] = (total[group][name] ?? 0) + value;
  }
  const { execution, cache, rateControl } = total;
  execution.retryRate = ratio(execution.retries ?? 0, execution.calls ?? 0);
  cache.hitRate = ratio(cache.hits ?? 0, (cache.hits ?? 0) + (cache.misses ?? 0));
  rateControl.queueDepth ??= 0;
  const stages = [...reports].flatMap(([recipe, report]) => report.stages.map((stage) => ({ recipe, ...stage })));
  return { version: 1, ...total, stages, recipes: Object.fromEntries(reports) };
}

function prometheusText(reports: Map<string, Report>): string {
  const families = new Map<string, string[]>();
  const add = (name: string, isGauge: boolean, labels: Record<string, string>, value: number): void => {
    const family = `pipeline_${kebabCase(name).replaceAll('-', '_')}${isGauge ? '' : '_total'}`;
    const pairs = Object.entries(labels).flatMap(([label, text]) =>
      text ? `${label}="${text.replace(/[\\"]/g, '\\$&').replaceAll('\n', '\\n')}"` : [],
    );
    const lines = families.get(family) ?? [`# TYPE ${family} ${isGauge ? 'gauge' : 'counter'}`];
    families.set(family, [...lines, `${family}${pairs.length > 0 ? `{${pairs}}` : ''} ${value}`]);
  };
  for (const [recipe, report] of reports) {
    for (const group of GROUPS)
      for (const [name, value] of Object.entries(report[group]))
        add(`${group}_${name}`, GAUGES.includes(name), { recipe }, value);
    report.stages.forEach((stage, position) => {
      const labels = { recipe, stage: stage.name, position: String(position) };
      for (const name of ['in', 'out', 'failed'] as const) add(`stage_${name}`, false, labels, stage[name]);
      add('stage_busy_seconds', false, labels, stage.busyMs / 1000);
      add('stage_waiting_seconds', false, labels, stage.waitingMs / 1000);
    });
  }
  return `${[...families.values()].flat().join('\n')}\n`;
}
