import { NAMING_ARGS } from "../core/linkerd/names";
import { signingProblems } from "../core/pki/supplied";
import { under, when } from "../core/problems";
import { type Guard, known } from "./guard";

const NO_ROOM =
  "would put an intermediate between the signer and the identity issuer, and the signer's path length allows only one CA below it. " +
  "Make a cert-manager issuer that signs with the root itself, and name it in certManager.issuerRef.";

export const signingRoot: Guard<"signing"> = {
  name: "signing-root",
  refuses: "A supplied signer whose constraints forbid a name that Linkerd needs.",
  about: "signing",
  reads: () => NAMING_ARGS,
  async judge({ path, dnsName, purpose, signer, isDelegated }) {
    const { certificate, generated, supplied } = await signer;
    if (generated || (!certificate && supplied?.problems.length)) return [];
    const limit = isDelegated ? certificate?.details.pathLength : undefined;
    if (limit !== undefined && limit < 2) return when(true, "certManager", NO_ROOM);
    return under(path, signingProblems(known("the signer's certPem", certificate), dnsName, purpose));
  },
};
