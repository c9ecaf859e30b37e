import { type Rule, violation } from "../rule";
import { MESH } from "../stack/components";
import { isHolder } from "../stack/objects";

export const serverSideApply: Rule = {
  name: "server-side-apply",
  description: "Patch resources run under a provider with server-side apply.",
  *check(install) {
    // The provider rejects a Patch before any policy sees it, and only after earlier steps have run. So this also looks
    // for what comes ahead of one: any child of a Mesh, and an object that leaves its data to a patch.
    const declarations = install.cluster.flatMap(({ owners, patches }) => [...owners, ...patches]);
    const patched = declarations.filter(
      (declaration) =>
        declaration.isPatch ||
        install.view.componentsOf(declaration.resource.urn).some(({ type }) => type === MESH || isHolder(declaration)),
    );
    for (const { urn, provider } of patched.map(({ resource }) => resource)) {
      if (!provider || provider.serverSideApply) continue;
      yield* violation(
        { urn, title: `Provider "${provider.name}"` },
        "has enableServerSideApply: false, but Linkerd's objects here need Patch resources. Without it a Patch cannot " +
          "be made, and deleting one deletes the object that it patched. Remove the setting, or use a second provider.",
      );
    }
  },
};
