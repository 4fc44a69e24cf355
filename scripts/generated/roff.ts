import { version } from '../../package.json';

/** Fixed, so that generating a page again gives the same bytes. */
const RELEASE_DATE = '2027-01-04';

export interface Page {
  file: string;
  text: string;
}

/** Hyphens and quotes stay ASCII, so that an example can be pasted into a shell. */
const ESCAPES: Record<string, string> = { '\\': '\\e', '-': '\\-', "'": '\\(aq', '`': '\\(ga', '…': '...' };

function plain(text: string): string {
  return text
    .replace(/[\\\-'`]|[^\0-\x7f]/g, (sign) => {
      return ESCAPES[sign] ?? `\\[u${sign.charCodeAt(0).toString(16).toUpperCase().padStart(4, '0')}]`;
    })
    .replace(/^\./gm, '\\&.');
}

export const bold = (text: string): string => `\\fB${plain(text)}\\fR`;
export const italic = (text: string): string => `\\fI${plain(text)}\\fR`;
export const paragraph = (text: string): string => `.PP\n${plain(text)}`;
export const subheading = (text: string): string => `.SS ${plain(text)}`;
export const example = (text: string): string => `.PP\n.RS 4\n.EX\n${plain(text)}\n.EE\n.RE`;

/** `term` is roff already. */
export const entry = (term: string, text: string): string => `.TP\n${term}\n${plain(text)}`;

export const entries = (table: Record<string, string>): string[] =>
  Object.entries(table).map(([term, text]) => entry(bold(term), text));

export const references = (pages: string[]): string =>
  pages.map((name) => `${bold(name.slice(0, -2))}(${name.at(-1)})`).join(',\n');

/** The page is named after the first of its names. Empty sections are left out. */
export function page(names: string[], section: number, summary: string, sections: Record<string, string[]>): Page {
  const lines = [
    '.\\" Written by "npm run generate". Change the declarations in src/ instead.',
    `.TH ${names[0].toUpperCase()} ${section} ${RELEASE_DATE} "pipeline ${version}" "Pipeline Manual"`,
    '.nr HY 0',
    '.nh',
    '.ad l',
    '.SH NAME',
    `${plain(names.join(', '))} \\- ${plain(summary[0].toLowerCase() + summary.slice(1).replace(/\.$/, ''))}`,
    ...Object.entries(sections).flatMap(([title, parts]) => (parts.length > 0 ? [`.SH ${title}`, ...parts] : [])),
  ];
  // A heading starts a paragraph by itself.
  return { file: `${names[0]}.${section}`, text: `${lines.join('\n').replace(/^(\.S[HS] .*\n)\.PP\n/gm, '$1')}\n` };
}
