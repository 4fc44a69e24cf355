import { Language } from '../../src/expr/language.ts';
import { FieldWatch } from '../../src/expr/watch.ts';

export const language = () => new Language('test', new Set(), new Set(), new FieldWatch());
export const setting = (value) => ({ value, place: 'test' });
