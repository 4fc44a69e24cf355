import { listOf } from '../core/option-types.ts';
import type { Setting } from '../core/options.ts';
import { redact } from '../core/secrets.ts';
import { excerpt, printable } from '../core/text.ts';
import { textOfValue } from '../json/values.ts';
import type { Recipe } from '../recipe/recipe.ts';

interface Node {
  title: string;
  notes: string[];
  branches: { label: string; nodes: Node[] }[];
}

const NOTED = [
  'name',
  'as',
  'when',
  'lazy',
  'node',
  'concurrency',
  'batchSize',
  'priority',
  'retry',
  'timeout',
  'throttle',
  'cache',
  'breaker',
  'onError',
  'deadLetter',
  'fallback',
];
const ONE_LIST = ['pre', 'iteratee', 'default', 'fallback', 'else', 'post', 'finalize'];

function nodesOf(steps: Setting[], recipe: Recipe): Node[] {
  const brief = ({ value, flowText }: Setting): string =>
    printable(excerpt(redact(flowText ?? textOfValue(value)), 60));
  return steps.map((setting) => {
    const { type, definition, own, common } = recipe.types.specOf(setting);
    const all = new Map([...own, ...common]);
    const main = [...own].find(
      ([name]) => definition.options[name].main && definition.options[name].argument !== 'STEPS',
    )?.[1];
    const cases = own.get('cases');
    const lists: [string, Setting | undefined][] = [
      ...['tasks', 'branches'].flatMap((name) =>
        (own.get(name)?.items ?? []).map((branch, index): [string, Setting] => [`branch ${index + 1}`, branch]),
      ),
      ...(cases?.entries ??
        cases?.items?.map(({ entries }): [string, Setting | undefined] => [
          brief(entries?.get('key') ?? setting),
          entries?.get('tasks') ?? entries?.get('steps'),
        ]) ??
        []),
      ...ONE_LIST.map((name): [string, Setting | undefined] => [name, all.get(name)]),
    ];
    const branches = lists.flatMap(([label, list]) =>
      list && recipe.types.namesSteps(list) ? { label, nodes: nodesOf(listOf(list), recipe) } : [],
    );
    const notes = NOTED.flatMap((name) =>
      common.has(name) && !branches.some(({ label }) => label === name)
        ? `${name}: ${brief(common.get(name) as Setting)}`
        : [],
    );
    const label = common.get('label');
    return { title: `${type}${label || main ? ` ${brief((label ?? main) as Setting)}` : ''}`, notes, branches };
  });
}

export function drawText(recipe: Recipe): string {
  const draw = (nodes: Node[]): string[] =>
    nodes.flatMap(({ title, notes, branches }, index) => {
      const rail = index < nodes.length - 1 ? '│' : ' ';
      const inner = branches.flatMap(({ label, nodes: steps }, position) => {
        const isLast = position === branches.length - 1;
        return [`${isLast ? '└' : '├'}─ ${label}`, ...draw(steps).map((line) => `${isLast ? ' ' : '│'}  ${line}`)];
      });
      const below = [...(notes.length > 0 ? [notes.join(', ')] : []), ...inner].map((line) => `${rail}   ${line}`);
      return [`● ${title}`, ...below, ...(rail === '│' ? [rail] : [])];
    });
  return `${[...(recipe.name ? [printable(recipe.name), ''] : []), ...draw(nodesOf(recipe.steps, recipe))].join('\n')}\n`;
}

export function drawMermaid(recipe: Recipe): string {
  const lines = ['flowchart TD'];
  const escaped = (text: string): string => text.replace(/["<>#&|`]/g, (sign) => `#${sign.charCodeAt(0)};`);
  let count = 0;
  const draw = (nodes: Node[], firstEdge?: string): void => {
    let edge = firstEdge;
    for (const { title, notes, branches } of nodes) {
      const id = `step${++count}`;
      lines.push(`  ${id}["${[title, ...notes].map(escaped).join('<br>')}"]`, ...(edge ? [`  ${edge} ${id}`] : []));
      for (const branch of branches) draw(branch.nodes, `${id} -.->|"${escaped(branch.label)}"|`);
      edge = `${id} -->`;
    }
  };
  draw(nodesOf(recipe.steps, recipe));
  return `${lines.join('\n')}\n`;
}
