/** What Linkerd asks of a supplied root in its role, beyond being a CA. */
import type { RootSettings, Settings } from "../../core/args/defaults";
import { coreRef } from "../../core/kubernetes/manifest";
import { TRUST_ROOTS_CONFIG_MAP } from "../../core/linkerd/names";
import { anchorAlgorithmFault, authorityFault, type Fault, parseFault } from "../../core/pki/certificate-faults";
import { faultsOf } from "../../core/pki/supplied";
import type { Certificate } from "../../core/pki/x509";
import { type Problem, under } from "../../core/problems";
import { trustRootsIn } from "../../core/rotation/live";
import { includes, type WantedTrust } from "../../core/rotation/step";
import type { Scope } from "../scope/scope";

function inEach(
  { roots, signer }: WantedTrust,
  { authorities }: RootSettings,
  find: (root: Certificate, isSigner: boolean) => Fault[],
): Problem[] {
  return roots.flatMap(({ name, certificate }) =>
    certificate && authorities[name]?.certPem
      ? under(`authorities.${name}`, faultsOf(certificate, find(certificate, name === signer.name)))
      : [],
  );
}

export async function anchorProblems(scope: Scope, wanted: WantedTrust, settings: Settings): Promise<Problem[]> {
  const { version, trustAnchors, certManager, namespace, adopt } = settings;
  const live = await (await scope.target.cluster())?.get(coreRef("ConfigMap", TRUST_ROOTS_CONFIG_MAP, namespace));
  const trusted = trustRootsIn(live, new Date()).flatMap(({ certificates }) => certificates);
  const problems = inEach(wanted, trustAnchors, (root, isSigner) => {
    const intermediates = isSigner && certManager.enabled && !certManager.issuerRef ? 1 : 0;
    // Linkerd's verifiers do not count the issuer against an anchor's path length. Every other verifier does.
    const depth = authorityFault(root, intermediates + 1, true);
    const isRunning = (adopt || includes(trusted, root)) && !authorityFault(root, intermediates, true);
    if (depth && isRunning)
      scope.warn(`"${root.subject}" ${depth} Linkerd runs with it, but other TLS clients will not.`);
    return [parseFault(root, version), anchorAlgorithmFault(root, version), isRunning ? undefined : depth];
  });
  return under("trustAnchors", problems);
}

export function webhookRootProblems(wanted: WantedTrust, settings: Settings): Problem[] {
  const { version, webhookAuthorities, certManager } = settings;
  const problems = inEach(wanted, webhookAuthorities, (root, isSigner) => [
    parseFault(root, version),
    authorityFault(root, isSigner && certManager.enabled && !certManager.webhookIssuerRef ? 1 : 0, true),
  ]);
  return under("webhookAuthorities", problems);
}
