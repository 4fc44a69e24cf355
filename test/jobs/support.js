import { existsSync, readFileSync } from 'node:fs';
import { sandbox } from '../support/shell.js';

/** A sandbox with files in it, and the questions that tests of jobs ask. */
export function project(files = {}, env = {}) {
  const box = sandbox(env);
  for (const [name, content] of Object.entries(files)) box.write(name, content);
  const jobs = async () => (await box.sh('pipeline job list')).records;
  return {
    ...box,
    jobs,
    lastJob: async () => (await jobs()).at(-1),
    lines: (name) => (box.exists(name) ? box.read(name).split('\n').filter(Boolean) : []),
    journalOf: (id) => `${box.env.XDG_STATE_HOME}/pipeline/jobs/${id}.journal`,
  };
}

/** The command that a failed run offers. */
export const resumeCommand = ({ stderr }) => /pipeline job resume .*/.exec(stderr)[0];

export const isRunning = (pid) =>
  existsSync(`/proc/${pid}`) && !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, 'latin1'));

/** Shell code that waits until the test makes a file, or removes its folder. */
export const waitFor = (file) => `while [ ! -e ${file} ] && [ -e r.yml ]; do sleep 0.05; done`;
