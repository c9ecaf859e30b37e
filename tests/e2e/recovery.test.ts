import assert from "node:assert/strict";
import * as fs from "node:fs";
import * as path from "node:path";
import { createStack, useSandbox } from "./support";
import { adoptOutput, meshOf, toNewRoot } from "./support/adopt";
import { SMALL_CHARTS } from "./support/charts";
import * as mesh from "./support/mesh";
import { meshwright } from "./support/meshwright";
import { deployRunning, meshProgram, RUNNING, UP } from "./support/running";

describe("a mesh after a disaster", () => {
  const sandbox = useSandbox({ realInjector: false });
  const elsewhere = useSandbox({ realInjector: false });
  const rootsIn = async ({ api }) => (await api.get(mesh.PATHS.trustRoots)).data["ca-bundle.crt"];
  const values = { podLabels: { team: "mesh" } };
  let lost, assertIntact;
  before(
    async () =>
      ({ stack: lost, assertIntact } = await deployRunning(sandbox(), meshProgram({ controlPlane: { values } }))),
  );

  it("comes up on a new cluster with the root from its backup", async () => {
    const command = `backup --stack ${lost.name} --out roots.json`;
    assert.equal((await meshwright(sandbox(), command, { cwd: lost.dir })).code, 0);
    assert.match(
      (await meshwright(sandbox(), command, { cwd: lost.dir })).output,
      /cannot be written.*Name a new file/,
    );
    const file = path.join(lost.dir, "roots.json");
    assert.equal(fs.statSync(file).mode & 0o077, 0);
    const program = meshOf({ ...mesh.NO_CONTROL_PLANE, trustAnchors: JSON.parse(fs.readFileSync(file, "utf8")) });
    await (await createStack(elsewhere(), { program })).succeed(...UP);
    assert.equal(await rootsIn(elsewhere()), await rootsIn(sandbox()));
  });

  it("goes from a lost state to a new root by the refusal's advice, and admits pods throughout", async () => {
    const stack = await createStack(sandbox(), { program: meshOf(RUNNING) });
    assert.match(
      await mesh.refused(sandbox(), stack, "preview"),
      /also after a lost state, use the args that `meshwright adopt` prints/,
    );
    const { args, steps } = await adoptOutput(sandbox(), SMALL_CHARTS);
    assert.deepEqual(args.controlPlane.values.podLabels, values.podLabels);
    assert.match(steps, /run `meshwright rotate`/);

    const [issuer, roots] = [await mesh.secretData(sandbox(), mesh.PATHS.issuer), await rootsIn(sandbox())];
    const { injected, total } = await mesh.admittingDuring(
      sandbox(),
      async () => {
        stack.write(meshOf(args));
        await stack.succeed(...UP);
        await assertIntact();
        assert.deepEqual(await mesh.secretData(sandbox(), mesh.PATHS.issuer), issuer);
        assert.deepEqual(await mesh.plannedChanges(stack), []);

        stack.write(meshOf({ ...toNewRoot(args), adopt: false, propagationSeconds: 0 }));
        const { code, output } = await meshwright(sandbox(), `rotate --stack ${stack.name} --yes --poll-seconds 1`, {
          cwd: stack.dir,
        });
        assert.equal(code, 0, output);
      },
      { pauseMs: 200 },
    );
    assert.equal(injected, total);
    assert.ok(!(await rootsIn(sandbox())).includes(roots));
    assert.doesNotMatch(JSON.stringify(await stack.exportState()), /PRIVATE KEY/);
  }).timeout(600_000);
});
