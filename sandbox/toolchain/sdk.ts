/** The newest `@pulumi/pulumi` that we test on. The checkout's own is the oldest that we support. */
import * as fs from "node:fs";
import * as path from "node:path";
import { ensure, type Package } from "./install";
import { fromConda } from "./packages";
import { npm } from "./steps";

const SOURCES = path.join(__dirname, "newest-sdk");
const FILES = ["package.json", "package-lock.json", "redirect.js"];
const read = (file: string): string => fs.readFileSync(path.join(SOURCES, file), "utf8");

export const NEWEST_SDK: string = JSON.parse(read("package.json")).dependencies["@pulumi/pulumi"];
/** What that SDK's `engines` asks for. */
const OLDEST_NODE = 22;

const sdk: Package = {
  name: "newest-sdk",
  folder: ".",
  advice: "let npm reach its registry",
  routes: [
    {
      description: `installing @pulumi/pulumi ${NEWEST_SDK} from npm`,
      expectedTime: "under a minute",
      recipe: FILES.map(read).join(""),
      async install(dir) {
        for (const file of FILES) fs.writeFileSync(path.join(dir, file), read(file));
        await npm(dir, "ci");
      },
    },
  ],
};

const node: Package = {
  name: "node",
  folder: "bin",
  advice: `use Node ${OLDEST_NODE} or later, or put micromamba on PATH`,
  routes: [fromConda(`nodejs=${OLDEST_NODE}`)],
};

/** What to add to `env` so that `node` is one that the newest SDK supports, and loads that SDK in place of any other. */
export async function newestSdkEnv(env: NodeJS.ProcessEnv): Promise<NodeJS.ProcessEnv> {
  const redirect = path.join(await ensure(sdk), "redirect.js");
  const isRecent = parseInt(process.versions.node) >= OLDEST_NODE;
  return {
    PATH: isRecent ? env.PATH : [await ensure(node), env.PATH].join(path.delimiter),
    NODE_OPTIONS: `${env.NODE_OPTIONS ?? ""} --require ${JSON.stringify(redirect)}`,
  };
}
