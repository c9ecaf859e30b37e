/** Timing one command, with everything that it starts. */
import * as fs from "node:fs";
import { exitStatus, lastLines } from "../../sandbox/processes";
import { family } from "../../sandbox/processes/tree";

const SAMPLE_MS = 100;
const TICKS_PER_SECOND = 100;

/** Pulumi's processes by their command lines. The first match counts. */
export const ROLES = {
  Packs: /cmd.run-policy-pack/,
  Program: /@pulumi.pulumi.cmd.run/,
  Providers: /^[^\0]*(pulumi-resource|terraform-provider)-/,
  Engine: /^[^\0]*(pulumi|pulumi-language-\w+|tofu)\0/,
};

function usageOf(pid) {
  try {
    const command = fs.readFileSync(`/proc/${pid}/cmdline`, "utf8");
    // It is ending, and would lose its role.
    if (command === "") return undefined;
    const role = Object.keys(ROLES).find((name) => ROLES[name].test(command));
    const stat = fs.readFileSync(`/proc/${pid}/stat`, "utf8");
    const [user, system] = stat
      .slice(stat.lastIndexOf(")") + 2)
      .split(" ")
      .slice(11, 13)
      .map(Number);
    const kib = Number(/^VmRSS:\s*(\d+)/m.exec(fs.readFileSync(`/proc/${pid}/status`, "utf8"))?.[1] ?? 0);
    return { role, seconds: (user + system) / TICKS_PER_SECOND, mib: kib / 1024 };
  } catch {
    // It ended after it was listed.
    return undefined;
  }
}

/**
 * Wall and CPU time in seconds, the latter also by role, and the highest sum of resident memory in MiB. `runner` is a sandbox or a `Processes`.
 * The last two are sampled, since the kernel's own totals give only the largest process, and Pulumi runs a dozen.
 */
export async function measure(runner, cwd, command, ...args) {
  const start = performance.now();
  const child = runner.spawn(command, args, { cwd, stdio: ["ignore", "pipe", "pipe"] });
  const chunks = [];
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (chunk) => chunks.push(chunk));
  const closed = new Promise((resolve) => child.once("close", resolve));

  const cpu = new Map();
  let memory = 0;
  const sampler = setInterval(() => {
    let total = 0;
    for (const { pid, id } of family(({ session }) => session === child.pid)) {
      const usage = usageOf(pid);
      if (usage) cpu.set(id, usage);
      total += usage?.mib ?? 0;
    }
    memory = Math.max(memory, total);
  }, SAMPLE_MS);
  // Ahead of the listener that sweeps up after the child, which is not the command's own time.
  let wall;
  child.prependOnceListener("exit", () => (wall = (performance.now() - start) / 1000));
  const [code] = await Promise.all([exitStatus(child), closed]);
  clearInterval(sampler);

  const output = Buffer.concat(chunks).toString();
  if (code !== 0) throw new Error(`${command} ${args.join(" ")} exited with ${code}:\n${lastLines(output, 40)}`);
  const total = (usages) => usages.reduce((sum, { seconds }) => sum + seconds, 0);
  const usages = [...cpu.values()];
  const byRole = Object.keys(ROLES).map((name) => [name, total(usages.filter(({ role }) => role === name))]);
  return { wall, cpu: total(usages), ...Object.fromEntries(byRole), memory, output };
}

const PLAIN = ["--non-interactive", "--color=never"];
export const measurePulumi = (sandbox, stack, ...args) => measure(sandbox, stack.dir, "pulumi", ...PLAIN, ...args);

/**
 * Runs every case once in each round, so that a slow minute hits all alike. Each round starts one case later. A case gives
 * one sample, or several with their names.
 */
export async function interleave(cases, rounds) {
  const names = Object.keys(cases);
  const samples = {};
  for (let round = 0; round < rounds; round++) {
    for (const one of names.map((_, index) => names[(index + round) % names.length])) {
      const result = await cases[one]();
      for (const [name, sample] of Array.isArray(result) ? result : [[one, result]]) {
        console.error(
          `  ${round + 1}/${rounds} ${name}: ${sample.wall.toFixed(2)} s, ${sample.cpu.toFixed(2)} s of CPU`,
        );
        (samples[name] ??= []).push({ ...sample, output: undefined });
      }
    }
  }
  return samples;
}
