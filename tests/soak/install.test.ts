import { commitCheckout } from "../e2e/support/checkout";
import { installTests, NEWEST } from "../e2e/support/installed";

installTests({
  title: "a git URL, with the newest peers",
  versions: NEWEST,
  packs: ["linkerd"],
  source: async (sandbox) => `git+file://${await commitCheckout(sandbox)}`,
});
