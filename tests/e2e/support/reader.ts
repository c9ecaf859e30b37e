/** Takes a page's steps as its reader would, in one shell. */
import assert from "node:assert/strict";
import * as fs from "node:fs";
import * as path from "node:path";
import { applyDiff, misquoted } from "../../support/pages";
import { OUTSIDE_NPM } from "./checkout";

const QUICK_NPM = { npm_config_prefer_offline: "true", npm_config_audit: "false", npm_config_fund: "false" };

export class Reader {
  /** A wrong quote does not stop the steps after it, so that one run finds them all. */
  readonly misquotes = [];
  private readonly memory;

  constructor(
    private readonly workspace,
    public cwd,
    private readonly variables,
  ) {
    this.memory = fs.mkdtempSync(path.join(workspace.dir, "shell-"));
    fs.writeFileSync(path.join(this.memory, "exports"), "");
  }

  /** Returns what it printed. Its exports and its folder hold for the next command. */
  async run(line, { fails = false } = {}) {
    // The manual says to leave out that flag for a git URL.
    if (this.variables.PACKAGE?.startsWith("git+")) line = line.replace(" --ignore-scripts", "");
    const script = `set -o pipefail; . "$1/exports"; ${line}
      status=$?; export -p > "$1/exports"; printf %s "$PWD" > "$1/cwd"; exit $status`;
    const env = { ...OUTSIDE_NPM, ...QUICK_NPM, NO_COLOR: "1", ...this.variables };
    const { code, output } = await this.workspace.run("bash", ["-c", script, "bash", this.memory], {
      cwd: this.cwd,
      env,
    });
    assert.equal(code !== 0, fails, `\`${line}\` exited with ${code}:\n${output}`);
    this.cwd = fs.readFileSync(path.join(this.memory, "cwd"), "utf8");
    return output;
  }

  /** `beforeEach` is given each command's line. */
  async follow(steps, beforeEach = async (_line) => {}) {
    for (const { commands, quote = "", file, text, diff } of steps) {
      if (file) {
        const target = path.join(this.cwd, file);
        fs.writeFileSync(target, text ?? applyDiff(fs.readFileSync(target, "utf8"), diff));
        continue;
      }
      let output = "";
      for (const { line, fails } of commands) {
        await beforeEach(line);
        output += await this.run(line, { fails });
      }
      const missing = misquoted(quote, output);
      if (missing.length > 0) this.misquotes.push(`The page quotes:\n${missing.join("\n")}\n\nIt printed:\n${output}`);
    }
  }

  assertQuotes() {
    assert.ok(this.misquotes.length === 0, this.misquotes.join("\n"));
  }
}
