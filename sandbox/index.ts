export { SANDBOX_CHART_VALUES } from "./cluster/network";
export { eventually } from "./eventually";
export { ROOT } from "./paths";
export { createStack, PACKS, repoStack } from "./project";
export { type Sandbox, type SandboxOptions, startSandbox } from "./sandbox";
export { ensureToolchain, tofuPluginDir, tool } from "./toolchain";
