import { httpServer } from '../support/http.js';

export const refuse = (response, status, headers) => response.writeHead(status, headers).end();
export const gapsOf = (requests) => requests.slice(1).map((request, index) => request.time - requests[index].time);

/** Answers the first `count` requests with a status, and the others with `{ok: true}`. */
export function failingFirst(count, status = 500, headers = () => ({})) {
  let seen = 0;
  return httpServer((_, response) => (seen++ < count ? refuse(response, status, headers()) : { ok: true }));
}

/** Runs one call step with these policies, given as flags or as keys of a recipe step. */
export const SPELLINGS = {
  flags(box, step, input) {
    const words = Object.entries(step).map(([name, value]) => {
      const text = typeof value === 'string' ? value : JSON.stringify(value);
      return value === true ? `--${name}` : `--${name} '${text}'`;
    });
    return box.sh(`process ${words.join(' ')}`, { input });
  },
  recipe(box, step, input) {
    box.write('recipe.yml', JSON.stringify({ pipeline: [{ pull: '-' }, step] }, undefined, 2));
    return box.sh('pipeline run recipe.yml', { input });
  },
};
