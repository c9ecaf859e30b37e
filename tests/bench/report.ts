/** The results as Markdown. */
import * as os from "node:os";
import { ROLES } from "./measure";

function median(samples, field) {
  const sorted = samples.map((sample) => sample[field]).sort((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return (sorted[Math.floor(middle)] + sorted[Math.ceil(middle)]) / 2;
}

function withSpread(samples, field, digits) {
  const values = samples.map((sample) => sample[field]);
  const [middle, low, high] = [median(samples, field), Math.min(...values), Math.max(...values)];
  return `${middle.toFixed(digits)} (${low.toFixed(digits)} to ${high.toFixed(digits)})`;
}

const table = (heading, rows) =>
  [heading, heading.map(() => "---"), ...rows].map((cells) => `| ${cells.join(" | ")} |`).join("\n");

/** A comparison is `{ of, to, atMost?, field? }`: two cases by name, the target for their ratio, and what is compared. */
export function report({ samples, comparisons }, command) {
  const verdicts = comparisons.map(({ of, to, atMost, field = "wall" }) => {
    const ratio = median(samples[of], field) / median(samples[to], field);
    const target = atMost ? `${atMost.toFixed(2)}: ${ratio <= atMost ? "met" : "**missed**"}` : "";
    const figure = (name) =>
      field === "wall"
        ? `${withSpread(samples[name], field, 1)} s`
        : `${median(samples[name], field).toFixed(0)} ${field === "memory" ? "MiB" : "kB of state"}`;
    return [of, figure(of), to, figure(to), ratio.toFixed(2), target];
  });
  const cases = Object.entries(samples).map(([name, runs]) => [
    name,
    runs.length,
    withSpread(runs, "wall", 2),
    withSpread(runs, "memory", 0),
    ...["cpu", ...Object.keys(ROLES)].map((field) => (median(runs, field) > 0 ? median(runs, field).toFixed(1) : "")),
  ]);
  const memory = Math.round(os.totalmem() / 2 ** 30);
  const machine = `${os.availableParallelism()} cores of ${os.cpus()[0].model.trim()}, ${memory} GiB`;
  return [
    `\`${command}\` on ${machine}, ${os.type()}, Node ${process.versions.node}.`,
    table(["Work", "Takes", "Against", "Takes", "Ratio", "At most"], verdicts),
    table(["Case", "Runs", "Wall, s", "Peak memory, MiB", "CPU, s", ...Object.keys(ROLES)], cases),
  ].join("\n\n");
}
