import assert from "node:assert/strict";
import * as fs from "node:fs";
import * as os from "node:os";
import * as path from "node:path";
import { ROOT } from "../../sandbox";
import { execute } from "../../sandbox/toolchain/steps";
import { inferSchema } from "../support/schema";

const GO_PROGRAM = `package main

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"toolchain/pulumi/go/linkerd"
)

func main() {
	pulumi.Run(func(ctx *pulumi.Context) error {
		mesh, err := linkerd.NewMesh(ctx, "mesh", &linkerd.MeshArgs{
			HighAvailability: pulumi.Bool(true).ToBoolOutput(),
			Adopt:            pulumi.BoolRef(true),
			ControlPlane:     &linkerd.MeshControlPlaneArgsArgs{Values: pulumi.Map{"license": pulumi.ToSecret("key")}},
			Issuer:           &linkerd.IssuerArgsArgs{PrivateKeyPem: pulumi.String("key")},
		})
		if err == nil {
			ctx.Export("anchors", mesh.TrustAnchorsPem)
		}
		return err
	})
}`;

const PYTHON_PROGRAM = `
import json, pulumi
import meshwright_linkerd as linkerd

class Mocks(pulumi.runtime.Mocks):
    def new_resource(self, args):
        print(json.dumps({"type": args.typ, "inputs": args.inputs}))
        return "", {}
    def call(self, args):
        return {}

pulumi.runtime.set_mocks(Mocks())

@pulumi.runtime.test
def program():
    webhooks = {"proxy_injector": {"failure_policy": linkerd.FailurePolicy.IGNORE}}
    return linkerd.Mesh("mesh", high_availability=pulumi.Output.from_input(True), webhooks=webhooks).urn

program()`;

describe("the SDKs that Pulumi generates from our schema", () => {
  let cwd;
  const run = (command, ...args) => execute(command, args, { cwd, env: { GOWORK: "off" } });
  // The sandbox's flags and module versions, so that Go's caches already hold most of the work.
  const go = (verb, target) => run("go", verb, "-mod=mod", "-trimpath", "-gcflags=all=-l -dwarf=false", target);

  before("generate", async function () {
    this.timeout(0);
    cwd = fs.mkdtempSync(path.join(os.tmpdir(), "linkerd-sdks-"));
    for (const file of ["go.mod", "go.sum"]) {
      fs.copyFileSync(path.join(ROOT, "sandbox/toolchain/go/cli", file), path.join(cwd, file));
    }
    fs.cpSync(path.join(__dirname, "sdks"), path.join(cwd, "generate"), { recursive: true });
    const schema = await inferSchema();
    schema.language.go = { ...schema.language.go, importBasePath: "toolchain/pulumi/go/linkerd" };
    fs.writeFileSync(path.join(cwd, "schema.json"), JSON.stringify(schema));
    await go("run", "./generate");
  });
  after(() => cwd && fs.rmSync(cwd, { recursive: true }));

  it("compile in Go, with a program that uses them", async () => {
    fs.writeFileSync(path.join(cwd, "main.go"), GO_PROGRAM);
    await go("build", ".");
  });

  it("compile in Python, and send a program's args under our names", async () => {
    await run("python3", "-m", "compileall", "-q", "python");
    await run("python3", "-m", "venv", "venv");
    await run("venv/bin/pip", "install", "--quiet", "./python");
    assert.deepEqual(JSON.parse(await run("venv/bin/python", "-c", PYTHON_PROGRAM)), {
      type: "linkerd:index:Mesh",
      inputs: { highAvailability: true, webhooks: { proxyInjector: { failurePolicy: "Ignore" } } },
    });
  });
});
