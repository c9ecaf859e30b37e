export type Path = readonly (string | number)[];

/** Reads `a.b`, `a\.b`, `a["b.c"]` and `a[0]`, as `ignoreChanges`, Helm's `--set` and an overlay write them. `[]` is no step. */
export function parsePath(text: string): Path {
  const steps = text.matchAll(/\["((?:\\.|[^"\\])*)"\]|\[(\d+)\]|((?:\\.|[^.[\]\\])+)/g);
  return [...steps].map(([, quoted, index, plain]) =>
    index === undefined ? (quoted ?? plain!).replace(/\\(.)/g, "$1") : Number(index),
  );
}
