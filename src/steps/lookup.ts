import { UsageError } from '../core/errors.ts';
import { inFolder } from '../core/files.ts';
import { choice, text } from '../core/option-types.ts';
import { placed } from '../core/options.ts';
import { parsePath } from '../core/path.ts';
import { warn } from '../core/stderr.ts';
import { readOptions } from '../formats/options.ts';
import { defineStep } from './step.ts';

export const lookup = defineStep({
  summary:
    'Join against a file in any input format. The matching row goes into "as", or else adds the fields that the record lacks.',
  options: {
    file: text({ main: true, required: true, argument: 'FILE', help: 'The table.' }),
    on: text({
      required: true,
      argument: 'FIELD=COLUMN',
      help: "The record's field and the table's, as in customer_id=id.",
    }),
    match: choice(['first', 'last', 'all'], {
      help: 'Which to take when different rows have the same key. Without it, that is an error.',
    }),
    ...readOptions,
  },
  async create(options, { folder, run, place, isNamed }) {
    const sides = options.on.split(/==?/);
    if (sides.length > 2) throw new UsageError(`"${options.on}" is not FIELD=COLUMN.`, place);
    const [field, column = field] = placed(place, () => sides.map(parsePath));
    const { LookupTable, merged } = await import('./lookup-table.ts');
    const table = new LookupTable(inFolder(folder, options.file), column, options.match);
    run.onOpen(() => table.load(options, run.stop));
    run.onClose(async () => {
      const warning = table.warning();
      if (warning) warn(warning);
    });
    return {
      kind: 'pure',
      emit(row, into) {
        const result = into || isNamed ? '$$found' : `${row.bind(merged)}($$row.text(), $$found)`;
        const otherwise = isNamed ? row.place('"null"', into) : '';
        return `const $$found = ${row.bind(table)}.find(${row.field(field)});
          if ($$found !== undefined) { ${row.place(result, into)} } else { ${otherwise} }`;
      },
    };
  },
});
