import * as fs from "node:fs";
import * as path from "node:path";
import * as YAML from "yaml";
import type { RunResult } from "./processes";
import type { Workspace } from "./workspace";

/** A stack of a temporary project, driven through the real CLI. */
export class Stack {
  /** Added to the environment of its commands; `undefined` removes a variable. */
  env: NodeJS.ProcessEnv = {};

  constructor(
    private readonly sandbox: Workspace,
    readonly dir: string,
    readonly project: string,
    readonly name: string,
    /** Its Pulumi.<name>.yaml. */
    readonly file: string,
  ) {}

  /** Replaces the program of a project that `createStack` made. */
  write(program: string): void {
    fs.writeFileSync(path.join(this.dir, "index.js"), program);
  }

  /** The value of one of the project's top-level config keys. */
  setting<T = unknown>(key: string): T | undefined {
    return this.settings().config?.[`${this.project}:${key}`] as T | undefined;
  }

  /** Replaces top-level config keys; `undefined` removes one. A key without a colon belongs to the project. */
  configure(values: Readonly<Record<string, unknown>>): void {
    const settings = this.settings();
    const qualified = Object.entries(values).map(([key, v]) => [key.includes(":") ? key : `${this.project}:${key}`, v]);
    settings.config = { ...settings.config, ...Object.fromEntries(qualified) };
    // Pulumi reads YAML 1.1, where more strings need quotes.
    fs.writeFileSync(this.file, YAML.stringify(settings, { version: "1.1", aliasDuplicateObjects: false }));
  }

  /** Runs any command on this stack. Never throws on its exit status. */
  pulumi(...args: string[]): Promise<RunResult> {
    return this.sandbox.run("pulumi", ["--non-interactive", "--color=never", ...args], {
      cwd: this.dir,
      env: this.env,
    });
  }

  /** As `pulumi`, but throws with the output if the command fails. */
  async succeed(...args: string[]): Promise<RunResult> {
    const result = await this.pulumi(...args);
    if (result.code !== 0) throw new Error(`pulumi ${args.join(" ")} exited with ${result.code}:\n${result.output}`);
    return result;
  }

  /** With its preview, as a user runs it. */
  up(...args: string[]): Promise<RunResult> {
    return this.succeed("up", "--yes", ...args);
  }

  preview(...args: string[]): Promise<RunResult> {
    return this.succeed("preview", ...args);
  }

  /** It lifts every protection first, as an update with `deletionProtection: false` would. */
  async destroy(...args: string[]): Promise<RunResult> {
    await this.succeed("state", "unprotect", "--all", "--yes");
    return this.succeed("destroy", "--yes", ...args);
  }

  async outputs<T = Record<string, unknown>>({ showSecrets = false } = {}): Promise<T> {
    return JSON.parse((await this.succeed("stack", "output", "--json", `--show-secrets=${showSecrets}`)).stdout) as T;
  }

  /** The whole of `pulumi stack export`: resources are under `deployment.resources`. */
  async exportState<T = unknown>({ showSecrets = false } = {}): Promise<T> {
    return JSON.parse((await this.succeed("stack", "export", `--show-secrets=${showSecrets}`)).stdout) as T;
  }

  async importState(state: unknown): Promise<void> {
    const file = path.join(fs.mkdtempSync(path.join(this.sandbox.dir, "import-")), "state.json");
    fs.writeFileSync(file, JSON.stringify(state));
    await this.succeed("stack", "import", "--file", file);
  }

  private settings(): { config?: Record<string, unknown> } {
    return YAML.parse(fs.readFileSync(this.file, "utf8")) ?? {};
  }
}
