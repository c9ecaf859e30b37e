/** Runs a sample program of the manual under the package's mocks, in this process. */
import { compileFunction } from "node:vm";
import * as linkerd from "@meshwright/linkerd";
import { linkerdMocks } from "@meshwright/linkerd/testing";
import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import ts from "typescript";
import { createReader, inReadersFolder } from "./reader";

const PROJECT = "platform";
let reader;

/** A resource of an SDK that is too large to install for every run. tests/soak/recipes.test.ts uses the real ones. */
const standIn = (type, ...outputs) =>
  class extends pulumi.CustomResource {
    constructor(name, args) {
      super(type, name, { ...args, ...Object.fromEntries(outputs.map((key) => [key, undefined])) });
    }
  };
const STAND_INS = {
  "@pulumi/aws": {
    acmpca: { Certificate: standIn("aws:acmpca/certificate:Certificate", "certificate", "certificateChain") },
  },
  "@pulumi/vault": {
    pkisecret: {
      SecretBackendRootSignIntermediate: standIn(
        "vault:pkiSecret/secretBackendRootSignIntermediate:SecretBackendRootSignIntermediate",
        "certificate",
      ),
    },
  },
};

/** Rejects if the program throws or a component refuses its args. Resolves to the resources. */
async function underMocks(stack, program) {
  reader ??= await createReader();
  const mocks = linkerdMocks({
    newResource: async ({ type, name, inputs }) => ({
      id: name,
      state: { ...inputs, ...(await reader.outputs[type]?.(inputs)) },
    }),
  });
  await pulumi.runtime.setMocks(mocks, PROJECT, stack);
  const config = Object.entries(reader.config).map(([key, value]) => [`${PROJECT}:${key}`, value]);
  pulumi.runtime.setAllConfig(Object.fromEntries(config));
  await inReadersFolder(async () => {
    try {
      await program();
    } finally {
      await mocks.settled();
    }
  }).finally(() => pulumi.runtime.setAllConfig({}));
  return mocks.resources;
}

/** The names that docs/library.md lets a sample use. A resource is made only if the sample asks for it. */
function undeclared() {
  let provider, mesh;
  return {
    ...{ pulumi, k8s, linkerd },
    config: new pulumi.Config(),
    get provider() {
      return (provider ??= new k8s.Provider("given", { context: "prod" }));
    },
    get mesh() {
      return (mesh ??= new linkerd.Mesh("given", {}, { provider: this.provider }));
    },
  };
}

/** A program that asks for its stack's name runs as a trust stack and as a cluster's. */
export async function runTypeScript({ page, line, code }, sdks = STAND_INS) {
  const compilerOptions = { module: ts.ModuleKind.CommonJS, target: ts.ScriptTarget.ES2022, esModuleInterop: true };
  const { outputText } = ts.transpileModule(code, { compilerOptions });
  const resources = [];
  for (const stack of code.includes("getStack()") ? ["trust", "east"] : ["prod"]) {
    const tests = [];
    const made = await underMocks(stack, async () => {
      const module = { exports: {} };
      const host = {
        module,
        exports: module.exports,
        // eslint-disable-next-line @typescript-eslint/no-require-imports -- The sample names the module.
        require: (id) => sdks[id] ?? require(id),
        console: { ...console, log() {} },
        it: (_, test) => tests.push(test),
      };
      const contextExtensions = [reader.declared(), undeclared(), host];
      compileFunction(outputText, [], { filename: `${page}:${line}`, contextExtensions })();
      if (typeof module.exports === "function") await module.exports();
    });
    resources.push(...made);
    // A sample test sets mocks of its own.
    for (const test of tests) await test();
  }
  return resources;
}
