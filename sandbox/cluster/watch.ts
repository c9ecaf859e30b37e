import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import type { Api } from "./api";
import type { KubeObject } from "./objects";

export type Listener<T> = (object: T, deleted: boolean) => void;

interface List<T> {
  readonly metadata: { readonly resourceVersion: string };
  readonly items: T[];
}

/**
 * Reports every object of a collection, then every change, until `signal` aborts. After a dropped connection, it
 * reports what was deleted meanwhile, and each other object again.
 */
export function watch<T extends KubeObject>(api: Api, path: string, signal: AbortSignal, listener: Listener<T>): void {
  const known = new Map<string, T>();
  const report: Listener<T> = (object, deleted) => {
    if (deleted) known.delete(object.metadata.uid);
    else known.set(object.metadata.uid, object);
    listener(object, deleted);
  };

  const follow = async (): Promise<void> => {
    const { metadata, items } = (await api.request<List<T>>("GET", path)).body;
    const present = new Set(items.map((item) => item.metadata.uid));
    for (const [uid, object] of known) if (!present.has(uid)) report(object, true);
    for (const item of items) report(item, false);

    const query = `${path.includes("?") ? "&" : "?"}watch=true&resourceVersion=${metadata.resourceVersion}`;
    for await (const line of createInterface({ input: await api.open("GET", path + query) })) {
      const { type, object } = JSON.parse(line) as { type: string; object: T };
      if (["ADDED", "MODIFIED", "DELETED"].includes(type)) report(object, type === "DELETED");
    }
  };
  void (async () => {
    while (!signal.aborted) {
      await follow().catch(() => {});
      await sleep(200, undefined, { ref: false });
    }
  })();
}
