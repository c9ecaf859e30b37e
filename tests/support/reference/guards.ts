/** docs/guards.md: its two tables come from the code. */
import * as fs from "node:fs";
import * as path from "node:path";
import { format, resolveConfig } from "prettier";
import { GUARDS } from "../../../guards";
import { EXCEPTIONS } from "../../../guards/exceptions";
import { ROOT } from "../../../sandbox/paths";

export const GUARDS_PAGE = path.join(ROOT, "docs/guards.md");

const ROWS = {
  Guard: GUARDS.map(({ name, refuses }) => `| \`${name}\` | ${refuses} |\n`),
  Exception: Object.values(EXCEPTIONS).map(({ when, warns }) => `| ${when} | ${warns ? "A warning" : "Nothing"} |\n`),
};

export async function renderGuardsPage() {
  const page = fs
    .readFileSync(GUARDS_PAGE, "utf8")
    .replace(/^(\| (Guard|Exception) .*\n.*\n)(\|.*\n)*/gm, (_, head, first) => head + ROWS[first].join(""));
  return format(page, { ...(await resolveConfig(GUARDS_PAGE)), parser: "markdown" });
}
