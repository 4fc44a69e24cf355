import parseAddresses, { type MailboxAddress } from 'nodemailer/lib/addressparser';
import { Failure } from '../../core/errors.ts';
import type { Item } from '../../engine/item.ts';
import type { Language } from '../../expr/language.ts';
import type { Template } from '../../expr/template.ts';
import { textOfValue } from '../../json/values.ts';

const ADDRESS = /^[^\s@,;:<>()"\\\p{Cc}]+@[^\s@,;:<>()"\\\p{Cc}]+$/u;
/** Stands for a value while the text around it is parsed. */
const MARK = /\uE000(\d+)\uE001/g;
/** The parser sees an address only where there is an @, which may be inside a value. */
const NO_HOST = '@\uE002';

export function oneLine(text: string): string {
  return text.replace(/\p{Cc}+/gu, ' ');
}

/** A value from a record is one address, a name, or a part of either. It cannot add a recipient or a header. */
export function addressFiller(template: Template, language: Language): (item: Item) => MailboxAddress[] {
  const trusted = template.holes.map((hole) => language.isConstant(hole));
  const parse = (text: string): MailboxAddress[] => parseAddresses(text, { flatten: true });
  const refusal = (): Failure => new Failure('template', `the value of ${template.source} is not one mail address.`);

  if (template.isWhole) {
    return (item) =>
      [template.value(item)].flat().flatMap((value) => {
        const text = textOfValue(value);
        const found = parse(text);
        const isOne = found.length === 1 && ADDRESS.test(found[0].address) && oneLine(text) === text;
        if (!isOne && !trusted[0]) throw refusal();
        return found;
      });
  }
  return (item) => {
    const values: string[] = [];
    const marked = template.fill(item, (value, index) =>
      trusted[index] ? textOfValue(value) : `\uE000${values.push(textOfValue(value)) - 1}\uE001`,
    );
    const unmark = (text: string): string => text.replace(NO_HOST, '').replace(MARK, (_, index) => values[index]);
    return parse(marked.replace(/<([^<>@]*)>/g, `<$1${NO_HOST}>`)).map(({ name, address }) => {
      // The parser takes a lone mark for a name.
      const mailbox = { name: address && oneLine(unmark(name)), address: unmark(address || name) };
      if (values.length > 0 && !ADDRESS.test(mailbox.address)) throw refusal();
      return mailbox;
    });
  };
}
