import { byId } from "./dom";
import { type Inputs, ownActs, type RunRecord, writtenValues } from "./record";
import type { Constant } from "./server";
import type { Sliders } from "./sliders";
import type { Tab } from "./tab";
import { type Values, valuesWritten } from "./values";

/** Keeps the sliders true to the program's text, to what is typed, and to what a search finds. */
export class Tuning {
  constants: Constant[] = [];
  /** Without their last digits, which differ from one search to the next. */
  private fitted: Values = {};
  /** The typed values that the sliders have taken. */
  private taken = { run: "", values: new Set<string>() };

  constructor(private readonly sliders: Sliders) {}

  get written(): Values {
    return writtenValues(this.constants);
  }

  clear(): void {
    this.constants = [];
    this.fitted = {};
  }

  /** What Keep would write. */
  changed(tab: Tab): Values {
    const { written } = this;
    const values = Object.entries({ ...tab.parameters, ...this.fitted });
    return Object.fromEntries(values.filter(([name, value]) => name in written && written[name] !== value));
  }

  /** Returns whether a setting has lapsed: a value that the user writes into the program wins over its slider. */
  followText(tab: Tab, record: RunRecord): boolean {
    const written = record.phase === "unread" ? null : valuesWritten(tab.text, record);
    if (!written) return false;
    this.constants = record.constants.map((constant) => ({ ...constant, value: written[constant.name] }));
    const count = tab.settings.length;
    tab.settings = tab.settings.filter((setting) => (written[setting.name] ?? setting.written) === setting.written);
    return tab.settings.length < count;
  }

  /** Returns whether a setting has changed. The acts of the `inputs` are known already. */
  followTyping(tab: Tab, record: RunRecord, inputs: Inputs): boolean {
    if (this.taken.run !== record.run) this.taken = { run: record.run, values: new Set() };
    const { written, taken } = this;
    const count = taken.values.size;
    record.acts.slice(ownActs(inputs).length).forEach(({ kind, values }, place) => {
      for (const [name, value] of Object.entries(kind === "enter" ? values : {})) {
        const key = `${place} ${name} ${value}`;
        if (taken.values.has(key) || !(name in written) || !Number.isFinite(value)) continue;
        taken.values.add(key);
        tab.set({ name, value, written: written[name] });
      }
    });
    return taken.values.size > count;
  }

  /** `fitted` is empty unless the search was made on the program as it stands. */
  show(tab: Tab, fitted: Values): void {
    const finite = Object.entries(fitted).filter(([, value]) => Number.isFinite(value));
    this.fitted = Object.fromEntries(finite.map(([name, value]) => [name, Number(value.toPrecision(12))]));
    this.sliders.show(this.constants, tab.parameters, this.fitted);
    byId("adopt").hidden = Object.keys(this.changed(tab)).length === 0;
    byId("revert").hidden = tab.settings.length === 0;
  }
}
