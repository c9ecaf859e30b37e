// Usage: npm run bench -- [--rows mesh,meshes,packs,overlay,status] [--rounds N] [--scale FRACTION]
import * as fs from "node:fs";
import { parseArgs } from "node:util";
import { startSandbox } from "../../sandbox";
import { runCommand } from "../../sandbox/command";
import { interleave } from "./measure";
import { report } from "./report";
import { mesh } from "./rows/mesh";
import { meshes } from "./rows/meshes";
import { overlay } from "./rows/overlay";
import { packs } from "./rows/packs";
import { status } from "./rows/status";

const ROWS = { mesh, meshes, packs, overlay, status };
const ROUNDS = 3;

function readOptions() {
  const text = { type: "string" } as const;
  const { values } = parseArgs({ options: { rows: text, rounds: text, scale: text } });
  const rows = values.rows?.split(",") ?? Object.keys(ROWS);
  const [rounds, scale] = [values.rounds && Number(values.rounds), Number(values.scale ?? 1)];
  const unknown = rows.find((row) => !Object.hasOwn(ROWS, row));
  if (unknown !== undefined) throw new Error(`There is no row "${unknown}". Use ${Object.keys(ROWS).join(", ")}.`);
  if (rounds !== undefined && !(Number.isInteger(rounds) && rounds > 0)) throw new Error("--rounds takes 1 or more.");
  if (!(scale > 0 && Number.isFinite(scale))) throw new Error("--scale takes a number above 0, such as 0.1.");
  return { rows, rounds, scale };
}

runCommand(async (command) => {
  const { rows, rounds, scale } = readOptions();
  if (!fs.existsSync("/proc/self/stat")) throw new Error("The benchmark reads /proc, and so needs Linux.");
  const results = { samples: {}, comparisons: [] };
  // A row's clusters end with it, so that they take no CPU from the next.
  const sandboxes = [];
  const stopSandboxes = () => Promise.all(sandboxes.splice(0).map((sandbox) => sandbox.stop()));
  command.defer(stopSandboxes);
  const context = {
    async newSandbox() {
      const sandbox = await startSandbox();
      sandboxes.push(sandbox);
      // Some rows fail closed without the control plane.
      sandbox.webhooks.addsServices = true;
      return sandbox;
    },
    scaled: (size) => Math.max(1, Math.round(size * scale)),
  };

  for (const row of rows) {
    console.error(`${row}, after ${Math.round(process.uptime())} s`);
    const prepared = await ROWS[row](context);
    if (typeof prepared === "string") console.error(`  skipped: it needs ${prepared}`);
    const { cases = {}, comparisons = [] } = prepared;
    Object.assign(results.samples, await interleave(cases, rounds ?? ROUNDS));
    results.comparisons.push(...comparisons);
    await stopSandboxes();
  }
  const args = process.argv.slice(2);
  console.log(report(results, ["npm run bench", ...(args.length > 0 ? ["--", ...args] : [])].join(" ")));
  return 0;
});
