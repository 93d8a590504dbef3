import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/**/*.test.ts'],
    testTimeout: 60_000,
    hookTimeout: 60_000,
    maxWorkers: 2,
    env: { AWS_EC2_METADATA_DISABLED: 'true' },
    expect: { requireAssertions: true, poll: { timeout: 10_000, interval: 25 } },
  },
});
