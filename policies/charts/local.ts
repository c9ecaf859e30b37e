/** Reads a chart from a folder or an archive on this machine. Nothing is rendered or downloaded. */
import * as fs from "node:fs";
import * as path from "node:path";
import { gunzipSync } from "node:zlib";
import { Parser, type ReadEntry } from "tar";
import { type Fields, listAt, textAt } from "../stack/unknown";
import { readMap } from "../stack/yaml";
import { overlay } from "./values";

export interface LocalChart {
  readonly name: string;
  readonly version?: string;
  readonly appVersion?: string;
  /** Its values.yaml, over those of its subcharts. */
  readonly defaults: Fields;
  readonly subcharts: readonly Subchart[];
}

export interface Subchart extends LocalChart {
  /** Where its values stand among its parent's. */
  readonly key: string;
  readonly condition?: string;
  readonly tags: readonly unknown[];
}

/** The files of a chart that matter, by their paths within it. */
type Files = ReadonlyMap<string, Buffer>;

const OWN_FILES = ["Chart.yaml", "values.yaml", "requirements.yaml"];
const LARGEST_ARCHIVE = 100 * 2 ** 20;
const DEEPEST_SUBCHART = 4;

/** Reads each chart once. A reference such as `repo/name` is a path first, as it is to Helm. */
export function chartReader(programFolder: () => string | undefined): (reference: string) => LocalChart | undefined {
  const charts = new Map<string, LocalChart | undefined>();
  return (reference) => {
    if (!charts.has(reference)) {
      const folder = path.isAbsolute(reference) ? reference : programFolder();
      charts.set(reference, folder ? readChart(path.resolve(folder, reference)) : undefined);
    }
    return charts.get(reference);
  };
}

/** Undefined if there is no chart that can be read. The provider has its own words for that. */
function readChart(location: string): LocalChart | undefined {
  try {
    const isFolder = fs.statSync(location).isDirectory();
    return chartIn(isFolder ? folderFiles(location) : archiveFiles(fs.readFileSync(location)), 0);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code) return undefined;
    throw error;
  }
}

function folderFiles(folder: string, depth = 0): Files {
  const inner = fs.existsSync(path.join(folder, "charts")) ? fs.readdirSync(path.join(folder, "charts")) : [];
  const entries = [...OWN_FILES, ...inner.map((name) => `charts/${name}`)].flatMap((name): [string, Buffer][] => {
    const file = path.join(folder, name);
    const stat = fs.statSync(file, { throwIfNoEntry: false });
    if (stat?.isFile()) return [[name, fs.readFileSync(file)]];
    const files = stat?.isDirectory() && depth < DEEPEST_SUBCHART ? [...folderFiles(file, depth + 1)] : [];
    return files.map(([rest, content]) => [`${name}/${rest}`, content]);
  });
  return new Map(entries);
}

/** Helm packs a chart as a gzipped tar archive, with one folder at its top. */
function archiveFiles(archive: Buffer): Files {
  const files = new Map<string, Buffer>();
  const parser = new Parser({ strict: true, filter: (_, entry) => "type" in entry && entry.type === "File" });
  parser.on("entry", (entry: ReadEntry) => {
    const [, ...name] = path.posix.normalize(entry.path).split("/");
    const chunks: Buffer[] = [];
    entry.on("end", () => files.set(name.join("/"), Buffer.concat(chunks))).on("data", (chunk) => chunks.push(chunk));
  });
  parser.end(gunzipSync(archive, { maxOutputLength: LARGEST_ARCHIVE }));
  return files;
}

function chartIn(files: Files, depth: number): LocalChart | undefined {
  const [chart, values, requirements] = OWN_FILES.map((name) => readMap(files.get(name)?.toString() ?? ""));
  const name = textAt(chart, "name");
  if (!name) return undefined;
  const vendored =
    depth < DEEPEST_SUBCHART ? vendoredIn(files).flatMap((inner) => chartIn(inner, depth + 1) ?? []) : [];
  const listed = [chart, requirements].flatMap((file) => listAt(file, "dependencies"));
  const unlisted = vendored.filter((inner) => !listed.some((entry) => textAt(entry, "name") === inner.name));
  const subcharts = [...listed, ...unlisted].map((entry): Subchart => {
    const name = textAt(entry, "name") ?? "";
    const described = { name, version: textAt(entry, "version"), defaults: {}, subcharts: [] };
    return {
      ...(vendored.find((inner) => inner.name === name) ?? described),
      key: textAt(entry, "alias") ?? name,
      condition: textAt(entry, "condition"),
      tags: listAt(entry, "tags"),
    };
  });
  const inherited = Object.fromEntries(subcharts.map(({ key, defaults }) => [key, defaults]));
  const defaults = overlay(inherited, values ?? {}) as Fields;
  return { name, version: textAt(chart, "version"), appVersion: textAt(chart, "appVersion"), defaults, subcharts };
}

function vendoredIn(files: Files): Files[] {
  return [...files].flatMap(([name, content]) => {
    if (/^charts\/[^/]+\.tgz$/.test(name)) return [archiveFiles(content)];
    const folder = /^(charts\/[^/]+\/)Chart\.yaml$/.exec(name)?.[1];
    if (!folder) return [];
    const inside = [...files].filter(([other]) => other.startsWith(folder));
    return [new Map(inside.map(([other, text]) => [other.slice(folder.length), text]))];
  });
}
