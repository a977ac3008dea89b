import { byId, element, icon, iconButton } from "./dom";

export interface Chip {
  icon: "run" | "pin" | "curve";
  label: string;
  remove: () => void;
}

/** The changes made by hand, the pins and the added curves, above the plots. */
export class Chips {
  private chips: Chip[] = [];

  /** Leaves the same ones alone, so that a click during a run finds its button. */
  show(chips: Chip[]): void {
    const isSame = JSON.stringify(chips) === JSON.stringify(this.chips);
    this.chips = chips;
    if (isSame) return;
    const chipFor = ({ icon: name, label }: Chip, place: number) => {
      const remove = iconButton("close", `Remove ${label}`, () => this.chips[place].remove());
      return element("span", { className: "chip" }, icon(name), label, remove);
    };
    byId("chips").replaceChildren(...chips.map(chipFor));
  }
}
