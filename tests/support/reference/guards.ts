/** The two tables on the guards, which come from the code. */
import * as fs from "node:fs";
import * as path from "node:path";
import { format, resolveConfig } from "prettier";
import { GUARDS } from "../../../guards";
import { EXCEPTIONS } from "../../../guards/exceptions";
import { ROOT } from "../../../sandbox/paths";

export const GUARDS_PAGE = path.join(ROOT, "docs/guards.md");

const GUARD_ROWS = GUARDS.map(({ name, refuses }) => `| \`${name}\` | ${refuses} |\n`);
export const GUARDS_TABLE = `| Guard | Refuses |\n| --- | --- |\n${GUARD_ROWS.join("")}`;
const EXCEPTION_ROWS = Object.values(EXCEPTIONS).map(
  ({ when, warns }) => `| ${when} | ${warns ? "A warning" : "Nothing"} |\n`,
);

export async function renderGuardsPage() {
  const page = fs
    .readFileSync(GUARDS_PAGE, "utf8")
    .replace(/^(\| Exception .*\n.*\n)(\|.*\n)*/m, (_, head) => head + EXCEPTION_ROWS.join(""));
  return format(page, { ...(await resolveConfig(GUARDS_PAGE)), parser: "markdown" });
}
