/** The checkout's own Pulumi.<stack>.yaml files. */
import * as fs from "node:fs";
import * as path from "node:path";
import * as YAML from "yaml";
import { STACKS_DIR } from "./paths";

/** No secret: it guards only what a sandbox throws away. */
export const PASSPHRASE = "sandbox";
/** A salt that Pulumi made for that passphrase. While a stack file has one, Pulumi has no reason to rewrite it. */
export const SALT = "v1:acHLctUQ820=:v1:7FpphYUrMqXiSPRz:9nnuxfhRRdn/Y4mi+sj68ibApH5wyw==";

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
