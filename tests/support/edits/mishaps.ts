/**
 * What befalls a stack besides an edit. `prepare` runs before the step, and may give another `plan`, `program` or
 * `command` for it. `repair` runs after the step has been judged.
 */
import assert from "node:assert/strict";
import { eventually } from "../../../sandbox";
import { PATHS, program } from "../../e2e/support/mesh";
import { UP } from "../../e2e/support/running";
import { programOf, withValue } from "./catalogue";

const DELETED = [
  "/apis/apps/v1/namespaces/linkerd/deployments/linkerd-proxy-injector",
  "/apis/apps/v1/namespaces/linkerd/deployments/linkerd-identity",
  "/api/v1/namespaces/linkerd/services/linkerd-proxy-injector",
];
const failing = (plan, failurePolicy) => withValue(plan, ["webhooks", "proxyInjector", "failurePolicy"], failurePolicy);

/** Those with `needsProtection` are a request to delete the mesh once its protection is off. */
export const MISHAPS = {
  "destroy --target": {
    needsProtection: true,
    prepare: ({ urn, last }) => ({ plan: last, command: ["destroy", "--target", urn, "--target-dependents"] }),
  },
  "a removed component": { needsProtection: true, prepare: ({ last }) => ({ plan: last, program: program("") }) },
  "an arg that never settles": {
    needsProtection: true,
    prepare: ({ last }) => ({
      plan: last,
      program: programOf({ ...last, trustDomain: "@" }).replace('"@"', "pulumi.output(new Promise(() => {}))"),
    }),
  },
  "a deleted object": {
    async prepare({ sandbox, resource }) {
      const path = DELETED[resource % DELETED.length];
      await sandbox.api.delete(path);
      // The harm that this does must show before the update starts.
      if (path.endsWith("injector")) await eventually(async () => !(await sandbox.admit("apps")).injected, 60_000);
      return {
        check: async (code) => assert.ok(code !== 0 || (await sandbox.api.get(path)), `success without ${path}`),
      };
    },
    repairFlags: ["--refresh"],
  },
  "a cut route": {
    async prepare({ sandbox, plan, last, up }) {
      const open = failing(last, "Ignore");
      assert.equal((await up(programOf(open), ...UP)).code, 0);
      assert.equal((await sandbox.api.get(PATHS.injector)).webhooks[0].failurePolicy, "Ignore");
      sandbox.webhooks.stop();
      return { plan: failing(plan, "Fail") };
    },
    repair: (sandbox) => sandbox.webhooks.start(),
  },
};
