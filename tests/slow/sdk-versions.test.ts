import assert from "node:assert/strict";
import * as path from "node:path";
import { ROOT } from "../../sandbox/paths";
import { Processes } from "../../sandbox/processes";
import { NEWEST_SDK, newestSdkEnv } from "../../sandbox/toolchain/sdk";
import { peerDependencies } from "../../package.json";

const OLDEST_SDK = peerDependencies["@pulumi/pulumi"].replace("^", "");

describe("the tests of the SDK's internals", () => {
  async function assertPassOn(version, env) {
    const mocha = [path.join(ROOT, "node_modules/.bin/mocha"), "--require", "./tests/support/loaded-sdks.js"];
    const args = [...mocha, "--reporter", "spec", "--no-color", "--fail-zero", "tests/unit/sdk-internals.test.ts"];
    const { code, output } = await new Processes(process.env, ROOT).run("node", args, { env });
    assert.equal(code, 0, output);
    assert.equal(/^Loaded @pulumi\/pulumi: (.*)$/m.exec(output)?.[1], version, output);
  }

  it(`pass on the oldest SDK, ${OLDEST_SDK}`, () => assertPassOn(OLDEST_SDK, {}));

  it(`pass on the newest SDK, ${NEWEST_SDK}`, async () => assertPassOn(NEWEST_SDK, await newestSdkEnv(process.env)));
});
