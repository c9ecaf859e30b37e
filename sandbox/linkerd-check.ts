import { DEFAULT_NAMESPACE } from "../core/linkerd/names";
import type { Processes } from "./processes";

export interface CheckOptions {
  /** Linkerd's CLI. The default is `LINKERD_CLI`, or else `linkerd` on PATH. */
  readonly cli?: string;
  readonly namespace?: string;
  /** Further arguments, such as `--proxy`. */
  readonly args?: readonly string[];
}

export interface Check {
  readonly category: string;
  readonly description: string;
  readonly result: "success" | "warning" | "error";
  /** Present unless the check succeeded. */
  readonly hint?: string;
  readonly error?: string;
}

interface Report {
  readonly categories: { readonly categoryName: string; readonly checks: Omit<Check, "category">[] }[];
}

/** Runs `linkerd check` once, with no retries. */
export async function linkerdCheck(processes: Processes, options: CheckOptions = {}): Promise<Check[]> {
  const { cli = process.env.LINKERD_CLI || "linkerd", namespace = DEFAULT_NAMESPACE, args = [] } = options;
  const version = await processes.run(cli, ["version", "--client", "--short"]);
  if (version.code !== 0 || !version.stdout.trim()) {
    throw new Error(`Cannot run Linkerd's CLI. Put linkerd on PATH, or set LINKERD_CLI.\n${version.output}`);
  }
  // Without an expected version, the CLI asks Linkerd's servers for the latest one.
  const flags = ["--linkerd-namespace", namespace, "--expected-version", version.stdout.trim(), "--wait", "0s"];
  const { stdout, output } = await processes.run(cli, ["check", "--output", "json", ...flags, ...args]);
  // Each extension appends a report of its own.
  const reports = stdout.match(/^\{$[^]*?^\}$/gm);
  if (!reports) throw new Error(`linkerd check gave no report:\n${output}`);
  return reports
    .flatMap((text) => (JSON.parse(text) as Report).categories)
    .flatMap(({ categoryName, checks }) => checks.map((check) => ({ category: categoryName, ...check })));
}
