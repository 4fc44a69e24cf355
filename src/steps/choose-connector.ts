import type { Connector } from '../connectors/connector.ts';
import { UsageError } from '../core/errors.ts';
import { type Options, parseOptions, type Setting, type Values } from '../core/options.ts';
import { textOfValue } from '../json/values.ts';
import type { StepContext } from './step.ts';

/** The options of all connectors. Of two with one name, the first stands in help. */
export function optionsOfAll(connectors: { options: Options }[]): Options {
  const all: Options = {};
  for (const { options } of connectors)
    for (const [name, option] of Object.entries(options)) all[name] ??= { ...option, default: undefined };
  return all;
}

/** How a target starts, as far as inputs tell. Nothing where data decides. */
function startOf(target: Setting, { language, blank, isCheck }: StepContext): string | undefined {
  const template = language.with('$cursor', '$page').template(target);
  const [first] = template.holes;
  if (!first || template.literals[0] !== '') return template.literals[0];
  if (!language.isConstant(first) || isCheck) return undefined;
  return textOfValue(template.holeValue(0, blank)) + template.literals[1];
}

/** `connectors` end with the one that takes any name. `own` are the options that the step itself handles. */
export function chooseConnector<Chosen extends Connector<Options, never, unknown>>(
  connectors: Chosen[],
  targets: Setting[],
  own: string[],
  context: StepContext,
): { connector: Chosen; options: Values<Options> } {
  const { given, place, type } = context;
  const foreignTo = ({ options }: Chosen): string | undefined =>
    [...given.keys()].find((name) => !own.includes(name) && !(name in options));
  const chosen = targets.map((target) => {
    const start = startOf(target, context);
    if (start === undefined) {
      // A check does not know the input. Retries and batches suggest that it will be a URL.
      const suggestsUrl = context.isCheck && (context.policy.retry || context.batched);
      const fitting = connectors.filter((connector) => !foreignTo(connector));
      const forUrl = suggestsUrl ? fitting.slice(0, -1).find(({ accepts }) => accepts('https://', {})) : undefined;
      return forUrl ?? fitting.at(-1) ?? connectors[0];
    }
    const connector = connectors.find(({ accepts }) => accepts(start, Object.fromEntries(given))) as Chosen;
    const scheme = /^([a-z][\w+.-]*):\/\//i.exec(start)?.[1];
    if (scheme && connector === connectors.at(-1))
      throw new UsageError(`${scheme}:// is not supported. Use http, https, amqp, amqps or a file.`, target.place);
    return connector;
  });
  const [connector] = chosen;
  if (chosen.some((other) => other !== connector)) throw new UsageError(`one ${type} takes one kind of source.`, place);
  const foreign = foreignTo(connector);
  if (foreign) {
    const owners = connectors.filter(({ options }) => foreign in options).map(({ name }) => name);
    throw new UsageError(
      `this is only for ${owners.join(', and ')}, not for ${connector.name}.`,
      given.get(foreign)?.keyPlace ?? given.get(foreign)?.place,
    );
  }
  return { connector, options: parseOptions(connector.options, given, { name: type, place }) };
}
