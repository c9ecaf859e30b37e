import { trustRootsRef } from "../cluster/rotation";
import { anchorAlgorithmFault, authorityFault, parseFault } from "../core/pki/certificate-faults";
import { faultsOf } from "../core/pki/supplied";
import type { Certificate } from "../core/pki/x509";
import { under } from "../core/problems";
import { trustRootsIn } from "../core/rotation/live";
import { includes } from "../core/rotation/step";
import { type Guard, ifSeen, warnIf } from "./guard";

export const rootFitness: Guard<"trust"> = {
  name: "root-fitness",
  refuses:
    "A supplied root that Linkerd cannot read, or whose path length leaves no room for the certificates below it.",
  about: "trust",
  reads: () => ["linkerdVersion"],
  async judge({ kind, settings: { version, certManager, namespace, adopt }, set }, evidence) {
    const isAnchor = kind === "trustAnchors";
    const { roots, signer } = await set;
    const isTrusted = async (root: Certificate): Promise<boolean> => {
      const live = await ifSeen(evidence.cluster().then((cluster) => cluster.get(trustRootsRef(namespace))));
      return trustRootsIn(live, evidence.now).some(({ certificates }) => includes(certificates, root));
    };
    const findings = roots.map(async ({ name, certificate: root, generated }) => {
      if (!root || generated) return [];
      const hasIntermediate =
        name === signer.name && certManager.enabled && !certManager[isAnchor ? "issuerRef" : "webhookIssuerRef"];
      const depth = authorityFault(root, Number(hasIntermediate) + Number(isAnchor), true);
      // Linkerd's verifiers do not count the issuer against an anchor's path length. Every other verifier does.
      const isRunning =
        depth && isAnchor && !authorityFault(root, Number(hasIntermediate), true) && (adopt || (await isTrusted(root)));
      const faults = [
        parseFault(root, version),
        isAnchor ? anchorAlgorithmFault(root, version) : undefined,
        isRunning ? undefined : depth,
      ];
      return [
        ...under(`${kind}.authorities.${name}`, faultsOf(root, faults)),
        ...warnIf(isRunning, `"${root.subject}" ${depth} Linkerd runs with it, but other TLS clients will not.`),
      ];
    });
    return (await Promise.all(findings)).flat();
  },
};
