import * as fs from "node:fs";
import * as path from "node:path";
import { Command, InvalidArgumentError } from "commander";
import { parseVersion, VERSION_ADVICE } from "../../core/linkerd/version";
import { requireStack } from "../project";

export type DemoOptions = { readonly stack: string; readonly charts?: string; readonly linkerdVersion?: string };

/** Refuses a mistake at once: on a new machine, the toolchain's build would come first. */
export function parseOptions(): DemoOptions {
  const options = new Command("npm start --")
    .option("--stack <name>", "the stack whose settings are deployed", "prod")
    .option("--charts <folder|url>", "take Linkerd's charts from there", locateCharts)
    .option("--linkerd-version <version>", "the release of those charts, such as stable-2.14.10", checkVersion)
    .showHelpAfterError()
    .parse()
    .opts<DemoOptions>();
  requireStack(options.stack);
  return options;
}

function checkVersion(text: string): string {
  if (parseVersion(text)) return text;
  throw new InvalidArgumentError(`To fix it, ${VERSION_ADVICE}.`);
}

function locateCharts(charts: string): string {
  if (/^\w+:\/\//.test(charts)) return charts;
  const folder = path.resolve(process.env.INIT_CWD ?? ".", charts);
  if (fs.existsSync(folder)) return folder;
  throw new InvalidArgumentError(
    `${folder} does not exist. Give the folder that holds both charts, or a repository's URL.`,
  );
}
