import type { Guard } from "./guard";

export const readableState: Guard<"component"> = {
  name: "readable-state",
  refuses: "Any update that cannot read the stack's state, which says what the update would renew, rename or delete.",
  about: "component",
  judge: (_, evidence) => evidence.state().then(() => []),
};
