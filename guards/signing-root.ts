import { NAMING_ARGS } from "../core/linkerd/names";
import { signingProblems } from "../core/pki/supplied";
import { under } from "../core/problems";
import { type Guard, known } from "./guard";

export const signingRoot: Guard<"signing"> = {
  name: "signing-root",
  refuses: "A supplied signer whose constraints forbid a name that Linkerd needs.",
  about: "signing",
  reads: () => NAMING_ARGS,
  async judge({ path, dnsName, purpose, signer }) {
    const { certificate, generated, supplied } = await signer;
    if (generated || (!certificate && supplied?.problems.length)) return [];
    return under(path, signingProblems(known("the signer's certPem", certificate), dnsName, purpose));
  },
};
