/** One stack, through Pulumi's Automation API. */
import { existsSync, statSync } from "node:fs";
import { resolve } from "node:path";
import * as automation from "@pulumi/pulumi/automation";
import { quote } from "../core/problems";
import { type DeployedMesh, meshesIn, type StateResource } from "./meshes";
import { Stop } from "./output";

/** Why an update did not go through. `locked` says that another is running. */
export interface Failure {
  readonly kind: "locked" | "failed";
  readonly output: string;
}

export class DrivenStack {
  private constructor(
    readonly title: string,
    private readonly stack: automation.Stack,
    /** Where the provider runs, and so where its relative paths start. */
    private readonly programDir: string,
    private readonly policyPacks: string[],
  ) {}

  /** `title` is `NAME` or `FOLDER:NAME`. */
  static async open(title: string, cwd: string, packs: readonly string[]): Promise<DrivenStack> {
    const colon = title.lastIndexOf(":");
    const [workDir, name] = [resolve(cwd, title.slice(0, Math.max(colon, 0))), title.slice(colon + 1)];
    if (!["yaml", "yml", "json"].some((type) => existsSync(resolve(workDir, `Pulumi.${type}`))))
      throw new Stop(`${workDir} has no Pulumi.yaml. Name the project's folder with --cwd, or as --stack FOLDER:NAME.`);
    try {
      const workspace = await automation.LocalWorkspace.create({ workDir });
      // It would change the stack that the user's next `pulumi up` goes to. Each of our commands names its own.
      workspace.selectStack = async () => {};
      const main = resolve(workDir, (await workspace.projectSettings()).main ?? "");
      const programDir = statSync(main, { throwIfNoEntry: false })?.isFile() ? resolve(main, "..") : main;
      return new DrivenStack(
        title,
        await automation.Stack.select(name, workspace),
        programDir,
        packs.map((pack) => resolve(pack)),
      );
    } catch (error) {
      throw new Stop(`The stack ${quote(name)} cannot be read: ${causeOf(error)}`);
    }
  }

  /** It rejects with a `Stop` if the state cannot be read. */
  async resources(): Promise<StateResource[]> {
    const { deployment } = await this.stack.exportStack().catch((error: unknown) => {
      const { name, workspace } = this.stack;
      if (error instanceof automation.StackNotFoundError)
        throw new Stop(`There is no stack ${quote(name)} in ${workspace.workDir}. \`pulumi stack ls\` lists them.`);
      throw new Stop(`The stack ${quote(name)} cannot be read: ${causeOf(error)}`);
    });
    return (deployment?.resources ?? []) as StateResource[];
  }

  async meshes(): Promise<DeployedMesh[]> {
    return meshesIn(await this.resources()).map((mesh) => {
      const { kubeconfig } = mesh.home?.connection ?? {};
      const path = typeof kubeconfig === "string" && kubeconfig && resolve(this.programDir, kubeconfig);
      if (!path || !existsSync(path)) return mesh;
      return { ...mesh, home: { ...mesh.home!, connection: { ...mesh.home!.connection, kubeconfig: path } } };
    });
  }

  /** What Pulumi prints. It rejects with that if the preview fails. */
  async preview(): Promise<string> {
    const { policyPacks } = this;
    const { stdout } = await this.stack
      .preview({ policyPacks, color: "never", suppressOutputs: true })
      .catch((error: unknown) => {
        throw new Stop(`The preview of ${this.title} failed:\n${causeOf(error)}`, 1);
      });
    return stdout;
  }

  /** `isFirst` is for a program that this run has not applied yet. */
  async up(isFirst: boolean): Promise<Failure | undefined> {
    const options = {
      policyPacks: this.policyPacks,
      color: "never",
      suppressOutputs: true,
      showSecrets: false,
    } as const;
    try {
      // A provider that leads elsewhere, and a policy on the whole stack, stop an update only in its preview.
      if (isFirst || this.policyPacks.length > 0) await this.stack.preview(options);
      await this.stack.up({ ...options, message: "meshwright rotate" });
      return undefined;
    } catch (error) {
      if (!(error instanceof automation.CommandError)) throw error;
      // A lock names only a user, a host and a process, which CI runners share. None can be proved ours, so none is cancelled.
      return { kind: error instanceof automation.ConcurrentUpdateError ? "locked" : "failed", output: causeOf(error) };
    }
  }
}

/** The API's message is the whole output, twice. */
function causeOf(error: unknown): string {
  const { message, commandResult } = error as Error & { commandResult?: { stderr: string } };
  const text = commandResult?.stderr ?? message;
  return text.slice(Math.max(0, text.search(/^(Diagnostics|Policies):|^error:/m))).trim();
}
