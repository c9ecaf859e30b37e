import { type ChildProcess, type SpawnOptions, spawn } from "node:child_process";
import * as fs from "node:fs";
import { constants } from "node:os";
import { afterExit } from "./cleanup";
import { killSession } from "./tree";

export interface RunOptions {
  readonly cwd?: string;
  /** Added to the environment; `undefined` removes a variable. */
  readonly env?: NodeJS.ProcessEnv;
  readonly input?: string;
}

export interface RunResult {
  /** As a shell reports it: 127 for a missing program, and 128 plus the number of a fatal signal. */
  readonly code: number;
  readonly stdout: string;
  readonly stderr: string;
  /** Both streams, in the order of arrival. */
  readonly output: string;
}

/** Child processes that end together, and that never outlive this process. */
export class Processes {
  private readonly running = new Map<ChildProcess, Promise<number>>();
  private stopped = false;

  constructor(
    private readonly env: NodeJS.ProcessEnv,
    private readonly cwd?: string,
  ) {}

  /** Starts a child as the leader of its own session and process group. Whatever it starts ends with it. */
  spawn(command: string, args: readonly string[] = [], options: SpawnOptions = {}): ChildProcess {
    if (this.stopped) throw new Error(`Cannot run ${command}: the sandbox has been stopped.`);
    const child = spawn(command, args, {
      ...options,
      cwd: options.cwd ?? this.cwd,
      env: { ...this.env, ...options.env },
      detached: true,
    });
    const { pid } = child;
    if (pid === undefined) return child;
    const withdraw = afterExit({ session: pid });
    child.once("exit", () => {
      killSession(pid);
      withdraw();
      this.running.delete(child);
    });
    this.running.set(child, exitStatus(child));
    return child;
  }

  /** Starts a server whose output goes to a file. */
  serve(command: string, args: readonly string[], logFile: string): ChildProcess {
    const log = fs.openSync(logFile, "a");
    try {
      return this.spawn(command, args, { stdio: ["ignore", log, log] });
    } finally {
      fs.closeSync(log);
    }
  }

  async run(command: string, args: readonly string[] = [], { input, ...options }: RunOptions = {}): Promise<RunResult> {
    const child = this.spawn(command, args, options);
    const result = { stdout: "", stderr: "", output: "" };
    const collect = (stream: "stdout" | "stderr", text: string): void => {
      result[stream] += text;
      result.output += text;
    };
    child.stdout?.setEncoding("utf8").on("data", (text: string) => collect("stdout", text));
    child.stderr?.setEncoding("utf8").on("data", (text: string) => collect("stderr", text));
    child.on("error", (error) => collect("stderr", `Cannot run ${command}: ${error.message}\n`));
    // A child may exit without reading its input.
    child.stdin?.on("error", () => {}).end(input);
    const [code] = await Promise.all([exitStatus(child), new Promise((resolve) => child.once("close", resolve))]);
    return { code, ...result };
  }

  /** Nothing that a sandbox holds is worth a graceful shutdown, which takes the API server seconds. */
  async stop(): Promise<void> {
    this.stopped = true;
    const exits = [...this.running.values()];
    for (const child of this.running.keys()) child.kill("SIGKILL");
    await Promise.all(exits);
  }
}

export function exitStatus(child: ChildProcess): Promise<number> {
  return new Promise((resolve) => {
    child.once("error", (error: NodeJS.ErrnoException) => resolve(error.code === "ENOENT" ? 127 : 126));
    child.once("exit", (code, signal) => resolve(signal ? signalStatus(signal) : (code ?? 1)));
  });
}

export function signalStatus(signal: NodeJS.Signals): number {
  return 128 + constants.signals[signal];
}

export function hasEnded(child: ChildProcess): boolean {
  return child.exitCode !== null || child.signalCode !== null;
}

export function lastLines(text: string, count = 15): string {
  return text.trimEnd().split("\n").slice(-count).join("\n");
}
