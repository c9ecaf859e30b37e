import { setTimeout as sleep } from "node:timers/promises";

/**
 * Calls `attempt` until it neither throws nor returns `false`, and gives its result. An attempt made only of
 * assertions returns undefined, which therefore counts as success. Past the timeout, throws the last failure.
 */
export async function eventually<T>(attempt: () => T | Promise<T>, timeoutMs = 30_000): Promise<T> {
  const deadline = Date.now() + timeoutMs;
  for (let pause = 10; ; pause = Math.min(pause * 2, 200)) {
    try {
      const result = await attempt();
      if (result !== false) return result;
      throw new Error(`Still false after ${timeoutMs} ms: ${attempt.toString()}`);
    } catch (error) {
      if (Date.now() >= deadline) throw error;
    }
    await sleep(pause);
  }
}
