import assert from "node:assert/strict";
import * as fs from "node:fs";
import * as path from "node:path";
import * as YAML from "yaml";
import { createStack, hasHost, ROOT, useSandbox } from "../e2e/support";
import { SMALL_CHARTS } from "../e2e/support/charts";
import { succeed } from "../e2e/support/checkout";
import { inPlainState, moveEnd, PATHS, refused, secretData, untilInjecting } from "../e2e/support/mesh";
import { CONFIG, UP } from "../e2e/support/running";

const CHARTS = JSON.stringify(SMALL_CHARTS.charts);

const PYTHON = `
import meshwright_linkerd as linkerd
import pulumi

config = pulumi.Config()
linkerd.Mesh(
    "mesh",
    high_availability=True,
    trust_anchors={"authorities": {config.require("root"): {}}},
    control_plane={"charts": ${CHARTS}, "values": {"license": config.require_secret("license")}},
)`;

const go = (sdk) => `package main

import (
	"${sdk}"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/config"
)

func main() {
	pulumi.Run(func(ctx *pulumi.Context) error {
		own := config.New(ctx, "")
		_, err := linkerd.NewMesh(ctx, "mesh", &linkerd.MeshArgs{
			HighAvailability: pulumi.Bool(true),
			TrustAnchors:     &linkerd.AuthoritySetArgsArgs{Authorities: map[string]linkerd.AuthorityArgsArgs{own.Require("root"): {}}},
			ControlPlane:     &linkerd.MeshControlPlaneArgsArgs{Charts: pulumi.String(${CHARTS}), Values: pulumi.Map{"license": own.RequireSecret("license")}},
		})
		return err
	})
}`;

const LANGUAGES = {
  python: {
    runtime: { name: "python", options: { toolchain: "pip", virtualenv: "venv" } },
    files: { "requirements.txt": "pulumi\n", "__main__.py": PYTHON },
    build: (sandbox, stack) => stack.succeed("install"),
  },
  go: {
    runtime: { name: "go", options: { binary: "./program" } },
    files: { "go.mod": "module program\n\ngo 1.25\n", "main.go": "package main\n" },
    async build(sandbox, { dir }, added) {
      fs.writeFileSync(path.join(dir, "main.go"), go(/"(\S+\/linkerd)"/.exec(added)[1]));
      await succeed(
        sandbox,
        dir,
        "go",
        "build",
        "-mod=mod",
        "-trimpath",
        "-gcflags=all=-l -dwarf=false",
        "-o",
        "program",
      );
    },
  },
};

for (const [language, { runtime, files, build }] of Object.entries(LANGUAGES)) {
  (hasHost(language) ? describe : describe.skip)(`a ${language} program (needs its host in LANGUAGE_HOSTS)`, () => {
    const sandbox = useSandbox({ realInjector: false });
    let stack;

    before("add the package", async () => {
      stack = await createStack(sandbox(), {
        files: { ...files, "Pulumi.yaml": YAML.stringify({ name: "test", runtime }) },
      });
      await build(sandbox(), stack, (await stack.succeed("package", "add", ROOT)).output);
      await stack.succeed("config", "set", "root", "initial");
      await stack.succeed("config", "set", "--secret", "license", "hunter2");
    });

    it("installs a mesh, and keeps a secret value secret", async () => {
      await stack.up();
      await untilInjecting(sandbox(), "default");
      assert.equal(YAML.parse((await sandbox().api.get(CONFIG)).data.values).license, "hunter2");
      assert.deepEqual(await inPlainState(stack, /hunter2|PRIVATE KEY/), []);
    });

    it("is refused a new root, readably", async () => {
      await stack.succeed("config", "set", "root", "next");
      assert.match(await refused(sandbox(), stack, ...UP), /A rotation takes three updates/);
      await stack.succeed("config", "set", "root", "initial");
    });

    it("renews", async () => {
      const before = await secretData(sandbox(), PATHS.issuer);
      await moveEnd(stack, "LocallySignedCert", 1);
      await stack.succeed(...UP);
      assert.notEqual((await secretData(sandbox(), PATHS.issuer))["tls.crt"], before["tls.crt"]);
      await stack.preview("--expect-no-changes");
    });
  });
}
