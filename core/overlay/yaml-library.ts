import type * as Yaml from "yaml";

let library: typeof Yaml | undefined;

/** Loaded on first use: a program with only a `Mesh` reads and writes no YAML, and should not wait for it. */
export function yaml(): typeof Yaml {
  // eslint-disable-next-line @typescript-eslint/no-require-imports
  return (library ??= require("yaml") as typeof Yaml);
}
