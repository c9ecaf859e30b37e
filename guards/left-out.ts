import { when } from "../core/problems";
import type { Guard } from "./guard";

export const leftOut: Guard<"needed"> = {
  name: "left-out",
  refuses: "`--target` or `--exclude` that leaves out a new resource which the others need.",
  about: "needed",
  judge: ({ name, fault }) => fault.then((message) => when(message, name, message!)),
};
