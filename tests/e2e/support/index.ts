import { existsSync } from "node:fs";
import * as path from "node:path";
import { type Sandbox, type SandboxOptions, ensureToolchain, startSandbox } from "../../../sandbox";
import * as project from "../../../sandbox/project";
import { newestSdkEnv } from "../../../sandbox/toolchain/sdk";

export * from "../../../sandbox";

/** With `sdk: "newest"`, the program runs on the newest `@pulumi/pulumi`. That is set up in `stack.env`: add to it. */
export async function createStack(sandbox, options: project.StackOptions & { sdk?: "oldest" | "newest" } = {}) {
  const stack = await project.createStack(sandbox, options);
  if (options.sdk === "newest") stack.env = await newestSdkEnv(sandbox.env);
  return stack;
}

/** Gives the enclosing `describe` a sandbox of its own. Call the result inside a test or a later hook. */
export function useSandbox(options?: SandboxOptions): () => Sandbox {
  let sandbox: Sandbox | undefined;
  before("install the toolchain", async function () {
    // A cold build takes longer than any test may.
    this.timeout(0);
    await ensureToolchain();
  });
  before("start a sandbox", async () => {
    // Its programs are short-lived, and would spend a sixth of their time collecting garbage.
    process.env.GOGC ??= "400";
    process.env.NODE_OPTIONS ??= "--max-semi-space-size=64";
    sandbox = await startSandbox(options);
    sandbox.webhooks.addsServices = true;
  });
  after("stop the sandbox", () => sandbox?.stop());
  return () => {
    if (!sandbox) throw new Error("The sandbox has not started: use it inside a test or a hook.");
    return sandbox;
  };
}

/** A path under `REFERENCE_DATA`. Undefined if that is not set, in which case the test skips itself. */
export function referenceData(relativePath: string): string | undefined {
  const folder = process.env.REFERENCE_DATA;
  return folder ? path.resolve(folder, relativePath) : undefined;
}

/** Whether `LANGUAGE_HOSTS` has Pulumi's own host for a language. */
export function hasHost(language: string): boolean {
  const folder = process.env.LANGUAGE_HOSTS;
  return !!folder && existsSync(path.join(folder, `pulumi-language-${language}`));
}
