import * as fs from "node:fs";
import { entryPath, fill } from "./cache";

/** One way to fill a folder with a package. */
export interface Route {
  readonly description: string;
  readonly expectedTime: string;
  /** Everything that decides the result. */
  readonly recipe: string;
  /** Whether it needs the maker's download site, which `SANDBOX_OFFLINE` rules out. */
  readonly online?: boolean;
  install(dir: string): Promise<void>;
}

export interface Package {
  readonly name: string;
  /** The folder, within an install, that holds the programs. */
  readonly folder: string;
  /** The folder of a suitable copy that the machine already has. */
  installed?(): Promise<string | undefined>;
  readonly routes: readonly Route[];
  /** What to install by hand when no route is open. */
  readonly advice: string;
}

export function isOffline(): boolean {
  return !["", "0", "false"].includes(process.env.SANDBOX_OFFLINE ?? "");
}

/** The package's folder under each route, whether or not it has been installed yet. */
export function cachedFolders({ name, folder, routes }: Package): string[] {
  return routes.map(({ recipe }) => `${entryPath(name, recipe)}/${folder}`);
}

/** Returns the folder with the package's programs, taking the first route that works if it is not there yet. */
export async function ensure(wanted: Package, report: (line: string) => void = console.error): Promise<string> {
  const present = cachedFolders(wanted).find((folder) => fs.existsSync(folder)) ?? (await wanted.installed?.());
  if (present) return present;

  const failures: string[] = [];
  for (const route of wanted.routes) {
    if (route.online && isOffline()) {
      failures.push(`${route.description}: skipped, because SANDBOX_OFFLINE is set`);
      continue;
    }
    const entry = entryPath(wanted.name, route.recipe);
    try {
      await fill(
        entry,
        (dir) => withProgress(wanted.name, route, dir, report),
        () => report(`${wanted.name}: waiting for another process to install it (${route.expectedTime})`),
      );
      return `${entry}/${wanted.folder}`;
    } catch (error) {
      failures.push(`${route.description}: ${(error as Error).message}`);
      report(`${wanted.name}: ${route.description} failed`);
    }
  }
  throw new Error(
    [`Cannot install ${wanted.name}.`, ...failures.map((line) => `- ${line}`), `To fix: ${wanted.advice}.`].join("\n"),
  );
}

async function withProgress(name: string, route: Route, dir: string, report: (line: string) => void): Promise<void> {
  const started = Date.now();
  const elapsed = (): number => Math.round((Date.now() - started) / 1000);
  report(`${name}: ${route.description} (${route.expectedTime}, once)`);
  const ticker = setInterval(() => report(`${name}: ${elapsed()} s of ${route.expectedTime}`), 30_000);
  try {
    await route.install(dir);
  } finally {
    clearInterval(ticker);
  }
  report(`${name}: ready after ${elapsed()} s`);
}
