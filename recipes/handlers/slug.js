/** @type {import('pipeline').Handler<{ text: string, separator?: string }, unknown, string>} */
export default function slug({ text, separator = '-' }) {
  const unaccented = text.normalize('NFKD').replace(/\p{Mark}/gu, '');
  const words = unaccented.toLowerCase().match(/[\p{Letter}\p{Number}]+/gu);
  if (!words) throw new Error(`"${text}" has no letters or digits`);
  return words.join(separator);
}
