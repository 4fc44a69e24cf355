import { expression } from '../core/option-types.ts';
import { startsWith } from '../core/path.ts';
import { spelledJson } from './spelling.ts';
import { defineStep } from './step.ts';

export const explode = defineStep({
  summary:
    'Make one record of each element of a list. With "as", each is a copy of the record with the element in that field.',
  options: { expression: expression({ main: true, required: true, help: 'The list.' }) },
  create(options, { language }) {
    const list = language.expression(options.expression);
    return {
      kind: 'pure',
      isLast: true,
      emit(row, into) {
        // Emptying the field first keeps a long list from being copied once per element.
        const empty = into && list.path && startsWith(list.path, into) ? row.place('"null"', into) : '';
        const [remember, restore] = into ? ['const $$record = $$row.text();', '$$row.replace($$record);'] : ['', ''];
        return `const $$elements = $$library.elements(${spelledJson(row, list)}); ${empty} ${remember}
          for (const $$element of $$elements) { ${restore} ${row.place('$$element', into)} $$row.keep(); }`;
      },
    };
  },
});
