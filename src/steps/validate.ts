import { UsageError } from '../core/errors.ts';
import { structure } from '../core/option-types.ts';
import { defineStep } from './step.ts';

export const validate = defineStep({
  summary: 'Fail the records that do not fit a JSON Schema. Its result is the record.',
  options: {
    schema: structure({
      main: true,
      required: true,
      argument: 'SCHEMA',
      help: 'A JSON Schema file, or in a recipe the schema itself.',
    }),
  },
  async create({ schema }, { language, blank, folder }) {
    const { compileSchema } = await import('./validate-schema.ts');
    if (schema.items) throw new UsageError('a schema is a file name or a mapping.', schema.place);
    const check = compileSchema(
      schema.entries ? JSON.stringify(schema.value) : { path: language.template(schema).fill(blank), folder },
      schema.place,
    );
    return {
      kind: 'pure',
      emit: (row, into) => `${row.bind(check)}($$row.text()); ${into ? row.place('$$row.text()', into) : ''}`,
    };
  },
});
