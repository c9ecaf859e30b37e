import fs from "node:fs";
import path from "node:path";
import { formatRecord, parseRecord, RECORD_FILE } from "../../core/export/record";
import type { ExportContents } from "../../core/export/render";
import { type Problem, refuse } from "../../core/problems";

/** What a write changes, by path within the folder. */
export interface FolderChanges {
  readonly written: readonly string[];
  readonly removed: readonly string[];
}

const STAGING = ".flux-export.tmp";

/** The folder of one stack's export. It touches only the files that its record lists. */
export class ExportFolder {
  /** What the folder holds now; undefined before the first export. */
  readonly previous?: ExportContents;

  constructor(
    private readonly directory: string,
    stack: string,
  ) {
    if (fs.statSync(directory, { throwIfNoEntry: false })?.isDirectory() === false) {
      this.refuse(`${directory} is a file. Name a folder.`);
    }
    const text = this.read(RECORD_FILE);
    if (text === undefined) return;
    const record = parseRecord(text);
    if (record.stack !== stack) {
      this.refuse(
        `${directory} holds the export of stack ${record.stack}. Give each stack its own folder. ` +
          `If the stack was renamed, change "stack" in ${RECORD_FILE}.`,
      );
    }
    const present = record.files.map((file) => [file, this.read(file)] as const);
    this.previous = {
      record,
      files: new Map(present.filter((pair): pair is [string, string] => pair[1] !== undefined)),
    };
  }

  /** Undefined outside a Git repository. */
  pathInRepository(): string | undefined {
    for (let root = this.directory; ; root = path.dirname(root)) {
      if (fs.existsSync(path.join(root, ".git")))
        return path.relative(root, this.directory).replaceAll(path.sep, "/") || ".";
      if (root === path.dirname(root)) return undefined;
    }
  }

  /** What `write` would do. It refuses to replace a file that no export wrote. */
  changesFor({ files }: ExportContents): FolderChanges {
    const own = new Set(this.previous?.record.files);
    const foreign = [...files.keys()].filter((file) => !own.has(file) && fs.existsSync(this.at(file)));
    const message = "is in the way, and was not written by an export. Move it, or export to another folder.";
    refuse(
      "FluxExport",
      foreign.map((file): Problem => ({ path: this.at(file), message })),
    );
    return {
      written: [...files].filter(([file, text]) => this.previous?.files.get(file) !== text).map(([file]) => file),
      removed: [...(this.previous?.files.keys() ?? [])].filter((file) => !files.has(file)),
    };
  }

  differsFrom(next: ExportContents): boolean {
    const { written, removed } = this.changesFor(next);
    return written.length + removed.length > 0 || formatRecord(next.record) !== this.read(RECORD_FILE);
  }

  /** Makes the folder hold `next`, or throws and leaves it as it was. */
  write(next: ExportContents): FolderChanges {
    const changes = this.changesFor(next);
    const steps: [file: string, text?: string][] = [
      ...changes.written.map((file): [string, string?] => [file, next.files.get(file)]),
      ...changes.removed.map((file): [string] => [file]),
    ];
    const record = formatRecord(next.record);
    if (!this.differsFrom(next)) return changes;
    // New files are claimed first, so that the run after a killed one finds nothing that looks like someone else's.
    const claimed = [...new Set([...(this.previous?.record.files ?? []), ...next.record.files])];
    const claim = formatRecord({ ...(this.previous ?? next).record, files: claimed });
    this.commit([[RECORD_FILE, claim], ...steps, [RECORD_FILE, record]]);
    return changes;
  }

  /** Everything is written beside the export first. What follows is only renames, which are undone if one fails. */
  private commit(steps: readonly [file: string, text?: string][]): void {
    const staging = this.at(STAGING);
    const undo: (() => void)[] = [];
    const makeFolder = (folder: string): void => {
      const created = fs.mkdirSync(folder, { recursive: true });
      if (created) undo.push(() => fs.rmSync(created, { recursive: true }));
    };
    try {
      makeFolder(this.directory);
      fs.rmSync(staging, { recursive: true, force: true });
      makeFolder(staging);
      steps.forEach(([file, text], step) => {
        if (text !== undefined) fs.writeFileSync(path.join(staging, `${step}.new`), text);
        if (fs.existsSync(this.at(file))) fs.copyFileSync(this.at(file), path.join(staging, `${step}.old`));
      });
      steps.forEach(([file, text], step) => {
        const [target, backup] = [this.at(file), path.join(staging, `${step}.old`)];
        makeFolder(path.dirname(target));
        if (text === undefined) fs.rmSync(target);
        else fs.renameSync(path.join(staging, `${step}.new`), target);
        undo.push(() => (fs.existsSync(backup) ? fs.renameSync(backup, target) : fs.rmSync(target)));
      });
    } catch (error) {
      for (const step of undo.reverse()) step();
      this.refuse(`could not be written, and is as it was: ${(error as Error).message}`);
    }
    fs.rmSync(staging, { recursive: true });
  }

  private at(file: string): string {
    return path.join(this.directory, file);
  }

  /** Git may have checked the file out with CRLF, which is no change. */
  private read(file: string): string | undefined {
    if (!fs.existsSync(this.at(file))) return undefined;
    return new TextDecoder().decode(fs.readFileSync(this.at(file))).replaceAll("\r\n", "\n");
  }

  private refuse(message: string): void {
    refuse("FluxExport", [{ path: "directory", message }]);
  }
}
