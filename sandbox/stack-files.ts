/** The checkout's own Pulumi.<stack>.yaml files. */
import * as fs from "node:fs";
import * as path from "node:path";
import * as YAML from "yaml";
import { STACKS_DIR } from "./paths";

/** No secret: it guards only what a sandbox throws away. */
export const PASSPHRASE = "sandbox";
/** A salt that Pulumi made for that passphrase. */
export const SALT = "v1:acHLctUQ820=:v1:7FpphYUrMqXiSPRz:9nnuxfhRRdn/Y4mi+sj68ibApH5wyw==";

/** Rewrites a copy of a stack file. Only the config is kept: a secrets provider would lead to the user's own keys. */
export function useSandboxPassphrase(file: string): void {
  const settings = YAML.parse(fs.readFileSync(file, "utf8")) as { config?: object } | null;
  fs.writeFileSync(file, YAML.stringify({ encryptionsalt: SALT, config: settings?.config }));
}

export function stackFiles(dir: string = STACKS_DIR): { stack: string; file: string }[] {
  return (fs.existsSync(dir) ? fs.readdirSync(dir) : []).flatMap((name) => {
    const stack = /^Pulumi\.(.+)\.yaml$/.exec(name)?.[1];
    return stack ? [{ stack, file: path.join(dir, name) }] : [];
  });
}

/** The contexts that the stacks deploy to. A file that does not parse is left for Pulumi to report. */
export function stackContexts(dir: string = STACKS_DIR): string[] {
  return stackFiles(dir)
    .map(({ file }) => YAML.parseDocument(fs.readFileSync(file, "utf8")).getIn(["config", "linkerd-mesh:kubeContext"]))
    .filter((context) => typeof context === "string");
}
