/** What the routes are made of. These run in the user's own environment, whose proxy and mirror settings they need. */
import * as fs from "node:fs";
import * as path from "node:path";
import { pipeline } from "node:stream/promises";
import which from "which";
import { lastLines, Processes, type RunOptions } from "../processes";

const GO_SOURCES = path.join(__dirname, "go");
const SILENCE_MS = 8_000;

export function onPath(program: string): string | undefined {
  return which.sync(program, { nothrow: true }) ?? undefined;
}

export async function execute(command: string, args: readonly string[], options?: RunOptions): Promise<string> {
  const { code, stdout, output } = await new Processes(process.env).run(command, args, options);
  if (code !== 0) throw new Error(`\`${path.basename(command)} ${args[0]}\` failed:\n${lastLines(output)}`);
  return stdout.trim();
}

/** Whether the program runs, and prints a version of at least `minimum`. */
export async function isAtLeast(program: string, args: readonly string[], minimum: string): Promise<boolean> {
  const printed = await execute(program, args, { env: { PULUMI_SKIP_UPDATE_CHECK: "true" } }).catch(() => "");
  const version = /\d+\.\d+\.\d+/.exec(printed)?.[0];
  return version !== undefined && version.localeCompare(minimum, "en", { numeric: true }) >= 0;
}

export async function condaInstall(prefix: string, specs: readonly string[]): Promise<void> {
  const conda = onPath("micromamba") ?? onPath("mamba") ?? onPath("conda");
  if (!conda) throw new Error("none of micromamba, mamba and conda is on PATH");
  await execute(conda, ["create", "-q", "-y", "-p", prefix, "--override-channels", "-c", "conda-forge", ...specs]);
}

/** The prefix is given, since under `npm test` the environment names the checkout. */
export function npm(dir: string, ...args: string[]): Promise<string> {
  return execute("npm", [...args, "--prefix", dir, "--ignore-scripts", "--no-audit", "--no-fund"], { cwd: dir });
}

/** Unpacks the packages whose names match. It needs no root, and leaves the system's own lists alone. */
export async function aptUnpack(root: string, pattern: string): Promise<void> {
  const cwd = path.join(root, "apt");
  fs.mkdirSync(path.join(cwd, "partial"), { recursive: true });
  const apt = (...args: string[]): Promise<string> =>
    execute("apt-get", [...args, "-o", `Dir::State::Lists=${cwd}`, "-o", `Dir::Cache=${cwd}`], { cwd });
  await apt("update");
  await apt("download", pattern);
  for (const file of fs.readdirSync(cwd).filter((name) => name.endsWith(".deb")))
    await execute("dpkg-deb", ["--extract", file, root], { cwd });
  fs.rmSync(cwd, { recursive: true });
}

/** The text of a Go module's files, as part of a recipe. */
export function goSources(module: string): string {
  const dir = path.join(GO_SOURCES, module);
  return (fs.readdirSync(dir, { recursive: true }) as string[])
    .filter((name) => /\.(go|mod|sum)$/.test(name))
    .sort()
    .map((name) => fs.readFileSync(path.join(dir, name), "utf8"))
    .join("");
}

export async function go(module: string, ...args: string[]): Promise<string> {
  if (!onPath("go")) throw new Error("go is not on PATH");
  return execute("go", args, { cwd: path.join(GO_SOURCES, module), env: { GOWORK: "off" } });
}

/** Without inlining and debug data, the build takes a third less time, and a preview a tenth more. */
export async function goBuild(module: string, target: string, output: string, version?: string): Promise<void> {
  const link = `-ldflags=-s -w${version ? ` -X ${version}` : ""}`;
  await go(module, "build", "-trimpath", "-gcflags=all=-l -dwarf=false", link, "-o", output, target);
}

/** Gives up after a few seconds of silence, so that a closed network leads on to the next route. */
export async function download(url: string, file: string, silenceMs = SILENCE_MS): Promise<void> {
  const abort = new AbortController();
  const timer = setTimeout(() => abort.abort(new Error("no answer")), silenceMs);
  try {
    const response = await fetch(url, { signal: abort.signal });
    if (!response.ok || !response.body) throw new Error(`status ${response.status}`);
    await pipeline(
      response.body,
      async function* (chunks: AsyncIterable<Uint8Array>) {
        for await (const chunk of chunks) {
          timer.refresh();
          yield chunk;
        }
      },
      fs.createWriteStream(file, { mode: 0o755 }),
    );
  } catch (error) {
    const { message, cause } = error as Error;
    throw new Error(`cannot fetch ${url} (${cause instanceof Error ? cause.message : message})`, { cause: error });
  } finally {
    clearTimeout(timer);
  }
}

export async function downloadArchive(url: string, dir: string, stripComponents: number): Promise<void> {
  const archive = path.join(dir, "download.tar.gz");
  fs.mkdirSync(dir, { recursive: true });
  await download(url, archive);
  await execute("tar", ["-xzf", archive, "-C", dir, `--strip-components=${stripComponents}`]);
  fs.rmSync(archive);
}
