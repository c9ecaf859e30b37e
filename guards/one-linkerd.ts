import { PROXY_INJECTOR } from "../core/linkerd/catalogue";
import { clientConfigOf, configurationRef } from "../core/linkerd/webhooks";
import { quote, when } from "../core/problems";
import type { Guard } from "./guard";

export const oneLinkerd: Guard<"install"> = {
  name: "one-linkerd",
  refuses: "A `namespace` other than the one in which the cluster's Linkerd runs.",
  about: "install",
  reads: () => ["namespace"],
  async judge({ namespace }, evidence) {
    const injector = await (await evidence.cluster()).get(configurationRef(PROXY_INJECTOR));
    const running = injector && clientConfigOf(injector)?.service?.namespace;
    return when(
      running && running !== namespace,
      "namespace",
      `is ${quote(namespace)}, but this cluster's Linkerd runs in ${quote(running)}. A cluster holds one: use that namespace, or remove that install first.`,
    );
  },
};
