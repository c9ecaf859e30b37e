import { Notation } from "./rule";

/** One way to read a field's text as a name, and to write another name in the same form. */
export interface Reading {
  readonly name: string;
  /** Set when the text itself holds the namespace. */
  readonly namespace?: string;
  readonly write: (name: string, namespace: string) => string;
}

const TRAEFIK_PROVIDER = "@kubernetescrd";

/** The ways to read `text`: none if it names no object, several if the notation is ambiguous. */
export function readingsOf(text: string, notation = Notation.Plain): Reading[] {
  if (notation === Notation.Dns) {
    const [, name, namespace, rest] = /^([^*]+?)\.([^.*]+)(\.(?:svc|serviceaccount)\..+)$/.exec(text) ?? [];
    return name ? [{ name, namespace, write: (name, namespace) => `${name}.${namespace}${rest}` }] : [];
  }
  if (notation === Notation.Traefik && text.includes("@")) {
    if (!text.endsWith(TRAEFIK_PROVIDER)) return [];
    // Namespace and name may both hold hyphens, so any of them could be the one in between.
    return [...text.matchAll(/-/g)].map(({ index }) => ({
      namespace: text.slice(0, index),
      name: text.slice(index + 1, -TRAEFIK_PROVIDER.length),
      write: (name, namespace) => `${namespace}-${name}${TRAEFIK_PROVIDER}`,
    }));
  }
  const [, namespace, name] = /^([^/]+)\/([^/]+)$/.exec(text) ?? [];
  return [
    name ? { name, namespace, write: (name, namespace) => `${namespace}/${name}` } : { name: text, write: String },
  ];
}

/** `text` with each name in it passed through `change`. */
export function mapNames(text: string, notation: Notation | undefined, change: (name: string) => string): string {
  return notation === Notation.Traefik ? text.replace(/[^,\s]+/g, (name) => change(name)) : change(text);
}
