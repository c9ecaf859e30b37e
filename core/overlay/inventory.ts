import { describeObject, type Manifest } from "../kubernetes/manifest";
import { type GroupKind, kindOf } from "./kinds";

/** An object on its way through an overlay. `object` changes; the rest is what it was declared as. */
export interface Entry {
  readonly object: Manifest;
  readonly kind: GroupKind;
  readonly name: string;
  /** Undefined for a cluster-scoped kind. An object that gives none counts as being in `default`. */
  readonly namespace: string | undefined;
  /** How messages name it. */
  readonly label: string;
  /** The `remove` entry that dropped it. */
  removedBy?: string;
}

/** Objects by the identity that they were declared with. Every look-up takes constant time. */
export class Inventory {
  readonly entries: Entry[] = [];
  readonly duplicates: Entry[] = [];
  private readonly byName = new Map<string, Map<string | undefined, Entry>>();

  constructor(
    objects: readonly Manifest[],
    readonly clusterScoped: ReadonlySet<GroupKind>,
  ) {
    for (const object of objects) {
      const kind = kindOf(object);
      const { name } = object.metadata;
      const namespace = clusterScoped.has(kind) ? undefined : object.metadata.namespace || "default";
      const entry = { object, kind, name, namespace, label: describeObject(object) };
      const namesakes = this.byName.get(`${kind} ${name}`) ?? new Map<string | undefined, Entry>();
      this.byName.set(`${kind} ${name}`, namesakes);
      (namesakes.has(namespace) ? this.duplicates : this.entries).push(entry);
      if (!namesakes.has(namespace)) namesakes.set(namespace, entry);
    }
  }

  find(kind: GroupKind, name: string, namespace: string): Entry | undefined {
    return this.byName.get(`${kind} ${name}`)?.get(this.clusterScoped.has(kind) ? undefined : namespace);
  }

  /** The objects of this kind and name, in any namespace. */
  namesakes(kind: GroupKind, name: string): Iterable<Entry> {
    return this.byName.get(`${kind} ${name}`)?.values() ?? [];
  }
}
