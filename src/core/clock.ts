/** Milliseconds since some fixed moment. `performance` would add to every command's start-up. */
export function clock(): number {
  return process.uptime() * 1000;
}
