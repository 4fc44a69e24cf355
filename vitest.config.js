import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/**/*.test.js'],
    testTimeout: 60_000,
    hookTimeout: 90_000,
    // Most tests wait for child processes and timers, so more files than cores can run at once.
    maxWorkers: 3,
  },
});
