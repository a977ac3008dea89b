import { byId, element, formatNumber, setText, toast } from "./dom";
import type { Constant } from "./server";
import type { Setting } from "./tab";
import { numberIn, type Values } from "./values";

/** How a slider's positions map to values. */
interface Track {
  min: number;
  max: number;
  step: number;
  logarithmic: boolean;
}

/** From 0 to a round number near twice the value; for a tiny one, such as a tolerance, two decades either way. */
function trackFor(value: number, isWhole: boolean): Track {
  if (value === 0)
    return { ...(isWhole ? { min: 0, max: 10, step: 1 } : { min: -1, max: 1, step: 0.01 }), logarithmic: false };
  const power = Math.log10(Math.abs(value));
  if (value > 0 && power <= -3)
    return { min: Math.round(power) - 2, max: Math.round(power) + 2, step: 0.02, logarithmic: true };
  const decade = 10 ** Math.floor(power);
  const reach = Math.ceil((2 * Math.abs(value)) / decade) * decade;
  const step = Math.max(decade / (reach > 5 * decade ? 20 : 100), isWhole ? 1 : 0);
  return { min: value < 0 ? -reach : 0, max: value < 0 ? 0 : reach, step, logarithmic: false };
}

class Slider {
  readonly row: HTMLElement;
  private readonly range = element("input", { type: "range" });
  private readonly field = element("input", { type: "text", inputMode: "decimal" });
  private readonly caption = element("small");
  private track!: Track;
  /** The values at the thumb and in the field. */
  private placed = NaN;
  private displayed = NaN;

  constructor(
    private readonly constant: Constant,
    onMove: (value: number) => void,
  ) {
    const { name, isWhole } = constant;
    this.range.ariaLabel = name;
    this.field.ariaLabel = `Value of ${name}`;
    this.range.oninput = () => {
      const position = this.range.valueAsNumber;
      this.placed = Number(this.track.logarithmic ? (10 ** position).toPrecision(2) : position.toPrecision(12));
      this.fillTrack();
      onMove(this.placed);
    };
    this.field.onchange = () => {
      const text = this.field.value;
      const value = text.trim() === "" ? constant.value : numberIn(text);
      this.display(this.displayed);
      if (Number.isNaN(value)) toast(`'${text}' is no number. Write one such as 0.8 or 2e-3.`);
      else if (isWhole && !Number.isInteger(value)) toast(`${name} must be a whole number.`);
      else onMove(value);
    };
    const label = element("span", { title: name }, name);
    this.row = element("div", { className: "slider" }, label, this.range, this.field, this.caption);
  }

  /** Where a search has found a value, that takes the place of its starting guess. */
  show(value: number, fitted?: number): void {
    const shown = fitted ?? value;
    const isInHand = fitted !== undefined && document.activeElement === this.range;
    if (shown !== this.placed && !isInHand) this.centre(shown);
    if (shown !== this.displayed) this.display(shown);
    this.row.classList.toggle("changed", shown !== this.constant.value);
    if (fitted !== undefined) setText(this.caption, `fitted, from ${formatNumber(value)}`);
    else if (this.caption.textContent) setText(this.caption, "starting guess");
  }

  /** Chooses a track that suits the value. */
  private centre(value: number): void {
    this.placed = value;
    this.track = trackFor(value, this.constant.isWhole);
    const { min, max, step, logarithmic } = this.track;
    Object.assign(this.range, { min, max, step, value: logarithmic ? Math.log10(value) : value });
    this.fillTrack();
  }

  private fillTrack(): void {
    const { min, max } = this.track;
    this.range.style.setProperty("--share", `${(100 * (this.range.valueAsNumber - min)) / (max - min)}%`);
  }

  private display(value: number): void {
    this.displayed = value;
    this.field.value = formatNumber(value);
    this.field.title = `${value}`;
  }
}

/** A slider for each constant of the program. */
export class Sliders {
  private key = "";
  private sliders = new Map<string, Slider>();

  constructor(
    private readonly isSystem: (name: string) => boolean,
    private readonly onMove: (setting: Setting) => void,
  ) {}

  /** Keeps the sliders of the same constants, as one of them may be in the user's hand. */
  show(constants: Constant[], parameters: Values, fitted: Values): void {
    const key = JSON.stringify(constants.map(({ name, value, isWhole }) => [name, value, isWhole]));
    if (key !== this.key) this.rebuild(constants);
    this.key = key;
    const [set, found] = [parameters, fitted].map((values) => new Map(Object.entries(values)));
    for (const { name, value } of constants) this.sliders.get(name)!.show(set.get(name) ?? value, found.get(name));
  }

  private rebuild(constants: Constant[]): void {
    this.sliders = new Map();
    for (const constant of constants.toSorted(
      (a, b) => Number(this.isSystem(a.name)) - Number(this.isSystem(b.name)),
    )) {
      const { name, value: written } = constant;
      const slider = new Slider(constant, (value) => this.onMove({ name, value, written }));
      slider.row.classList.toggle("system", this.isSystem(name));
      this.sliders.set(name, slider);
    }
    byId("sliders").replaceChildren(...[...this.sliders.values()].map(({ row }) => row));
  }
}
