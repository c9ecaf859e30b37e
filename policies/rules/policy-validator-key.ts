import { POLICY_VALIDATOR } from "../../core/linkerd/catalogue";
import { servingOf } from "../certificates/serving";
import { violation } from "../finding";
import type { Rule } from "../rule";

export const policyValidatorKey: Rule = {
  name: "policy-validator-key",
  description: "The policy validator's key must be in an encoding that it can load.",
  check(install) {
    const key = servingOf(install).find(({ webhook }) => webhook === POLICY_VALIDATOR)?.key;
    if (key?.value?.label !== "EC PRIVATE KEY") return [];
    return violation(
      key,
      "is in SEC1 form, which the policy validator cannot load, so the destination pods would not start. " +
        "Use privateKeyPemPkcs8 of tls.PrivateKey, or convert it with `openssl pkcs8 -topk8 -nocrypt`.",
    );
  },
};
