import { violation } from "../finding";
import type { Rule } from "../rule";

/**
 * The provider refuses such a Patch itself whenever it checks one, before a policy is asked. It does not check those
 * that `--target` leaves out, and so would let the setting change under them.
 */
export const serverSideApply: Rule = {
  name: "server-side-apply",
  description: "A Patch must stand under a provider with server-side apply.",
  *check(install) {
    for (const object of install.cluster) {
      for (const { urn, provider } of object.patches.filter(({ via }) => !via).map(({ resource }) => resource)) {
        if (!provider || provider.serverSideApply) continue;
        yield* violation(
          { ...object, urn },
          `is patched through the provider "${provider.name}", which has enableServerSideApply: false. Deleting the ` +
            "Patch would then delete the object itself. Remove the setting, or give the Patch a provider of its own.",
        );
      }
    }
  },
};
