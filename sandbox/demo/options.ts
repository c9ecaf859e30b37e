import * as fs from "node:fs";
import * as path from "node:path";
import { parseArgs } from "node:util";
import { VERSION_ADVICE, parseVersion } from "../../core/linkerd/version";
import { requireStack } from "../project";

export const USAGE = `Usage: npm start -- [options]

  --stack NAME               the stack whose settings are deployed (default: prod)
  --charts FOLDER|URL        include the control plane, from Linkerd's charts in this folder or Helm repository
  --linkerd-version VERSION  the release that those charts belong to, such as stable-2.14.10`;

export interface DemoOptions {
  readonly help?: boolean;
  readonly stack: string;
  /** A URL or an absolute path. */
  readonly charts?: string;
  readonly linkerdVersion?: string;
}

/** Refuses a mistake at once: on a new machine, the toolchain's build would come first. */
export function parseOptions(args: string[], cwd: string): DemoOptions {
  const { help, stack = "prod", charts, "linkerd-version": linkerdVersion } = parse(args);
  if (help) return { help, stack };
  requireStack(stack);
  if (linkerdVersion !== undefined && !parseVersion(linkerdVersion)) {
    throw new Error(`--linkerd-version is "${linkerdVersion}": ${VERSION_ADVICE}.`);
  }
  return { stack, linkerdVersion, charts: charts === undefined ? undefined : locateCharts(charts, cwd) };
}

function parse(args: string[]): { help?: boolean; stack?: string; charts?: string; "linkerd-version"?: string } {
  const text = { type: "string" } as const;
  try {
    const options = {
      help: { type: "boolean", short: "h" },
      stack: text,
      charts: text,
      "linkerd-version": text,
    } as const;
    return parseArgs({ args, options }).values;
  } catch (error) {
    throw new Error(`${(error as Error).message}\n\n${USAGE}`, { cause: error });
  }
}

function locateCharts(charts: string, cwd: string): string {
  if (/^\w+:\/\//.test(charts)) return charts;
  const folder = path.resolve(cwd, charts);
  if (fs.existsSync(folder)) return folder;
  throw new Error(
    `--charts: ${folder} does not exist. Give the folder that holds linkerd-crds and linkerd-control-plane, ` +
      `or a Helm repository's URL.`,
  );
}
