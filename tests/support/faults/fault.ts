import "reflect-metadata";
import { Extension } from "@peculiar/x509";
import type { TestInstall } from "../linkerd-install";

type Change = (install: TestInstall) => unknown;

/** One way to break an install, and the nearest install that is healthy. */
export interface Fault {
  readonly name: string;
  /** The policy that reports it. */
  readonly policy: string;
  readonly broken: Change;
  /** The default is the install as it is built. */
  readonly healthy?: Change;
  /** Why we report what some version of `linkerd check` passes. docs/policies.md holds the same words. */
  readonly stricter?: string;
  /** It is a fault on this version only. */
  readonly only?: string;
}

/** A fault and its neighbour that differ in one value. */
export function varying<T>(bad: T, good: T, change: (install: TestInstall, value: T) => unknown) {
  return { broken: (install) => change(install, bad), healthy: (install) => change(install, good) };
}

const der = (tag, content) => Buffer.concat([Buffer.from([tag, content.length]), content]);

/** Options for a CA whose name constraints permit, or exclude, one DNS subtree. */
export function constrained(kind: "permits" | "excludes", name) {
  const subtrees = der(kind === "permits" ? 0xa0 : 0xa1, der(0x30, der(0x82, Buffer.from(name))));
  return { extensions: [new Extension("2.5.29.30", true, der(0x30, subtrees))] };
}

/** Options for a certificate with an extension that no verifier knows. */
export const withPrivateExtension = (critical) => ({
  extensions: [new Extension("1.3.6.1.4.1.32473.1", critical, Buffer.from([0x05, 0x00]))],
});
