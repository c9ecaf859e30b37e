import * as fs from "node:fs";
import * as path from "node:path";
import { ROOT } from "../../sandbox/paths";
import { typeErrors } from "./typecheck";

/** The names that a sample may use without declaring them; docs/library.md lists them. Its own declarations win. */
const PREAMBLE = `
  import * as pulumiModule from "@pulumi/pulumi";
  import * as k8sModule from "@pulumi/kubernetes";
  import * as linkerdModule from "@meshwright/linkerd";
  declare global {
    export import pulumi = pulumiModule;
    export import k8s = k8sModule;
    export import linkerd = linkerdModule;
    const provider: k8sModule.Provider;
    const config: pulumiModule.Config;
    const mesh: linkerdModule.Mesh;
  }`;

/** Each sample as a module. Blank lines come before it, so that an error names the page's own line. */
export function samplesOf(page, text = fs.readFileSync(path.join(ROOT, page), "utf8")) {
  return [...text.matchAll(/^ *```(?:ts|typescript)\n([^]*?)^ *```$/gm)].map((match, index) => {
    const padding = "\n".repeat(text.slice(0, match.index).split("\n").length);
    // The sandbox's samples import its helpers as an e2e test would.
    return [
      path.join(ROOT, "tests/e2e", `${path.basename(page)}.${index + 1}.ts`),
      `${padding}${match[1]}\nexport {};`,
    ];
  });
}

export const allSamples = () =>
  [".", "docs"].flatMap((folder) =>
    fs
      .readdirSync(path.join(ROOT, folder))
      .flatMap((file) => (file.endsWith(".md") ? samplesOf(path.join(folder, file)) : [])),
  );

/** These SDKs are too large to be dependencies, so a soak installs them. */
export const needsOtherSdk = ([, text]) => /"@pulumi\/(aws|vault)"/.test(text);

export function errorsIn(samples, compilerOptions = {}) {
  const virtual = Object.fromEntries([[path.join(ROOT, "preamble.ts"), PREAMBLE], ...samples]);
  return typeErrors(Object.keys(virtual), { virtual, compilerOptions, ours: path.join(ROOT, "dist") });
}
