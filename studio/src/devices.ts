// The menu of where replicas run.

import { byId } from "./dom";
import { server } from "./server";

const menu = () => byId<HTMLSelectElement>("device");

export const chosenDevice = (): string => menu().value;

function offer(choice: string, label: string): HTMLOptionElement {
  const known = [...menu().options].find(({ value }) => value === choice);
  return known ?? menu().appendChild(new Option(label, choice));
}

/** The devices are listed only once the user turns to the menu, since that loads OpenCL. */
export function setUpDevices(first: string): void {
  offer(first, first).selected = true;
  const list = async () => {
    menu().onfocus = menu().onpointerenter = null;
    for (const { choice, name, obstacle } of await server.devices())
      Object.assign(offer(choice, ""), { text: `${name} ${obstacle}`.trim(), disabled: obstacle !== "" });
  };
  menu().onfocus = menu().onpointerenter = list;
}
