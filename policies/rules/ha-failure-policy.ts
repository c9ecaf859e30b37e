import { PROXY_INJECTOR } from "../../core/linkerd/catalogue";
import { type Rule, violation } from "../rule";
import { failsClosed } from "../stack/reach";

export const haFailurePolicy: Rule = {
  name: "ha-failure-policy",
  description: "Under high availability the proxy injector fails closed.",
  judgesArgs: true,
  *check(install) {
    if (install.highAvailability !== true) return;
    for (const { object, entries } of install.configurationsOf(PROXY_INJECTOR)) {
      if (!entries.some((entry) => failsClosed(entry) === false)) continue;
      yield* violation(
        object,
        "has failurePolicy: Ignore under high availability, so pods start without a proxy, and without mTLS, while " +
          "the injector is down. Set it, or the chart's webhookFailurePolicy, to Fail.",
      );
    }
  },
};
