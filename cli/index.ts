#!/usr/bin/env node
/** The command `meshwright`. */
import { Command, CommanderError, InvalidArgumentError, Option } from "commander";
import { DEFAULT_PROPAGATION_SECONDS } from "../core/args/defaults";
import { adopt, type AdoptFlags, ARG_FORMATS } from "./adopt";
import type { BackupFlags } from "./backup";
import { EXIT, progress, Stop } from "./output";
import { restartCommand } from "./restart";
import type { RotateFlags } from "./rotate";
import { FORMATS, status } from "./status";

function named(value: string): string {
  // As from a variable that is not set, which must not lead to the current context.
  if (!value.trim()) throw new InvalidArgumentError("It is empty.");
  return value;
}

const repeated = (value: string, earlier: string[] = []): string[] => [...earlier, named(value)];

function from(least: number): (text: string) => number {
  return (text) => {
    if (/^\d{1,6}$/.test(text) && Number(text) >= least) return Number(text);
    throw new InvalidArgumentError(`Use a whole number from ${least} to 999999, with no unit.`);
  };
}

function onClusters(command: Command): Command {
  return command
    .option("--context <name>", "a kubeconfig context; repeat it for several (default: the current one)", repeated)
    .option("--kubeconfig <file>", "(default: the files that kubectl would use)", named)
    .option("--namespace <name>", "Linkerd's namespace (default: that of its injector)", named)
    .option(
      "--propagation-seconds <n>",
      "how long a pod may take to see a changed Secret or ConfigMap",
      from(0),
      DEFAULT_PROPAGATION_SECONDS,
    );
}

function restarting(command: Command): Command {
  return command
    .option("--yes", "go ahead; without it, nothing changes")
    .option("--parallel <n>", "how many workloads restart at a time", from(1), 3)
    .option("--ready-seconds <n>", "how long a workload may go without progress", from(1), 300);
}

function finish<Flags>(command: Command, exits: string, run: (flags: Flags) => Promise<number>): void {
  command
    .option(
      "--trial-namespace <name>",
      "where to send a pod through the injector, as a dry run (default: any that it serves)",
      named,
    )
    .option("--json", "print the result as JSON")
    .addHelpText("after", `\nExits 0 ${exits}, and 2 if it could not tell.`)
    .action(async (flags: Flags) => void (process.exitCode = await run(flags)));
}

const program = new Command("meshwright")
  .description("Checks, adopts and backs up a running Linkerd, and carries a rotation of its roots through.")
  .exitOverride();

finish(
  onClusters(
    program
      .command("status")
      .description("whether the mesh works, each certificate's end, and what must restart; changes nothing"),
  )
    .option("--no-secrets", "read no Secret, and so no private key")
    .addOption(
      new Option("--format <format>", "how to print the result").choices(FORMATS).default("text").conflicts("json"),
    ),
  "if all is well, 1 if something needs doing",
  status,
);
finish(
  restarting(
    onClusters(program.command("restart").description("restart only the workloads whose proxies are stale or missing")),
  ),
  "if nothing is left to restart, 1 if something is",
  restartCommand,
);
finish(
  restarting(
    program
      .command("rotate")
      .description("run `pulumi up` and the restarts over the stacks, until every rotation is done"),
  )
    .requiredOption("--stack <[folder:]name>", "a stack; repeat it for several", repeated)
    .option("--cwd <folder>", "the Pulumi project", named, ".")
    .option("--policy-pack <folder>", "a pack to run with each update; repeat it for several", repeated)
    .option("--poll-seconds <n>", "how long to wait before it tries again what is held up", from(1), 60)
    .option("--timeout-minutes <n>", "when to give up; another run goes on from there", from(1), 1800),
  "once every rotation is done, 1 if it stopped or only previewed",
  // Loading Pulumi's SDK takes longer than the other commands run.
  async (flags: RotateFlags) => (await import("./rotate.js")).rotate(flags),
);

program
  .command("adopt")
  .description("print the Mesh args that describe a running Linkerd, and the steps that remain; changes nothing")
  .option("--context <name>", "a kubeconfig context (default: the current one)", named)
  .option("--kubeconfig <file>", "(default: the files that kubectl would use)", named)
  .option("--namespace <name>", "Linkerd's namespace (default: that of its injector)", named)
  .option("--charts <source>", "a repository or folder to print as controlPlane.charts (default: none)", named)
  .addOption(new Option("--format <format>", "how to print the args").choices(ARG_FORMATS).default("ts"))
  .action(async (flags: AdoptFlags) => void (process.exitCode = await adopt(flags)));
program
  .command("backup")
  .description("write a stack's trust anchors and their keys to a new file, as the arg trustAnchors")
  .requiredOption("--stack <[folder:]name>", "the stack", named)
  .requiredOption("--out <file>", "the file, which only you can read", named)
  .option("--cwd <folder>", "the Pulumi project", named, ".")
  .option("--component <name>", "the Mesh or other component, if the stack has several", named)
  .action(async (flags: BackupFlags) => void (process.exitCode = await (await import("./backup.js")).backup(flags)));

program.parseAsync().catch((error: unknown) => {
  if (error instanceof CommanderError)
    return void (process.exitCode = error.exitCode === 0 ? EXIT.well : EXIT.couldNotTell);
  progress(error instanceof Stop ? error.message : String((error as Error).stack));
  process.exitCode = error instanceof Stop ? error.code : EXIT.couldNotTell;
});
