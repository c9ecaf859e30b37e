import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import type { Api } from "./api";
import type { KubeObject } from "./objects";

export type Listener<T> = (object: T, deleted: boolean) => void;

/**
 * Reports every object of a collection, then every change, until `signal` aborts. After a dropped connection, each
 * object that still exists is reported again.
 */
export function watch<T extends KubeObject>(api: Api, path: string, signal: AbortSignal, listener: Listener<T>): void {
  const url = `${path}${path.includes("?") ? "&" : "?"}watch=true&timeoutSeconds=31536000`;
  const follow = async (): Promise<void> => {
    for await (const line of createInterface({ input: await api.open("GET", url) })) {
      const { type, object } = JSON.parse(line) as { type: string; object: T };
      if (["ADDED", "MODIFIED", "DELETED"].includes(type)) listener(object, type === "DELETED");
    }
  };
  void (async () => {
    while (!signal.aborted) {
      await follow().catch(() => {});
      await sleep(200, undefined, { ref: false });
    }
  })();
}
