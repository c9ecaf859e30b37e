/** `npm run docs`: writes docs/reference.md, and the table of docs/guards.md. */
import * as fs from "node:fs";
import { GUARDS_PAGE, renderGuardsPage } from "./guards";
import { readApi, uncommented } from "./model";
import { REFERENCE, renderReference } from "./page";

void readApi().then(async (api) => {
  fs.writeFileSync(REFERENCE, await renderReference(api));
  fs.writeFileSync(GUARDS_PAGE, await renderGuardsPage());
  for (const name of uncommented(api)) {
    console.error(`${name} is public, and has no comment.`);
    process.exitCode = 1;
  }
});
