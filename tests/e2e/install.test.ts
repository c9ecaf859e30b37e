import * as path from "node:path";
import { ROOT } from "./support";
import { succeed } from "./support/checkout";
import { installTests, OLDEST } from "./support/installed";

installTests({
  title: "a tarball, with the oldest peers",
  versions: OLDEST,
  packs: ["linkerd-ha", "linkerd-pki"],
  async source(sandbox) {
    // `npm test` has just built the package.
    const pack = ["pack", "--ignore-scripts", "--silent", "--pack-destination", sandbox.dir];
    return `file:${path.join(sandbox.dir, (await succeed(sandbox, ROOT, "npm", ...pack)).trim())}`;
  },
});
