// Runs that are kept for comparison.

import type { Figure } from "./figure";
import {
  changedData,
  changedFile,
  changesOf,
  departures,
  describeAct,
  endingOf,
  equations,
  type Present,
  type Result,
  type RunRecord,
} from "./record";

export const LETTERS = [..."ABCDEFGHIJKLMNOPQRSTUVWXYZ"];

export interface Pin extends Pick<Result, "record" | "figures"> {
  key: string;
  letter: string;
  /** The figures with the detail that zooming needs, once that has come. */
  zoomable?: Figure[];
}

/** Null if every letter is taken. */
export function pinOf({ record, figures }: Result, others: Pin[]): Pin | null {
  const letter = LETTERS.find((free) => !others.some((pin) => pin.letter === free));
  return letter ? { key: crypto.randomUUID(), letter, record, figures } : null;
}

const textsOf = ({ text, sources }: RunRecord): string =>
  JSON.stringify([text, Object.values(sources).map((source) => source.text)]);

export function describeChanges(record: RunRecord): string[] {
  const changes = changesOf(record);
  return changes.length <= 2
    ? changes.map(describeAct)
    : [`${changes.length} changes up to ${describeAct(changes.at(-1)!)}`];
}

/** How each pin's run differs from a whole run of the program as it stands. */
export function labelsOf(pins: Pin[], present: Present): string[] {
  const earlier = pins.map(({ record }) => (changedFile(record, present) === undefined ? "" : textsOf(record)));
  const versions = [...new Set(earlier)].filter((texts) => texts !== "");
  return pins.map(({ letter, record }, place) => {
    const version = versions.indexOf(earlier[place]) + 1;
    const differences = [
      ...(version > 0 ? [versions.length > 1 ? `earlier text ${version}` : "earlier text"] : []),
      ...changedData(record, present).map((name) => `earlier ${name}`),
      ...equations(record, departures(record, present)),
      ...describeChanges(record),
      ...(record.phase === "done" ? [] : [endingOf(record).toLowerCase()]),
    ];
    return `${letter}: ${differences.join(", ") || "as written"}`;
  });
}

/** How much two figures have in common; 0 if they do not show the same thing. */
function likeness(a: Figure, b: Figure): number {
  if (a.image || b.image || a.x.label !== b.x.label) return 0;
  const [here, there] = [a, b].map(({ y, layers }) => new Set([y.label, ...layers.map(({ label }) => label)]));
  const shared = [...here].filter((label) => label !== "" && there.has(label)).length;
  const hasSameTitle = a.title !== "" && a.title === b.title;
  return shared / (here.size + there.size) + Number(hasSameTitle);
}

/** For each figure, the pinned one that shows the same quantities. The best pairs go first, and equal ones in order. */
export function counterparts(figures: Figure[], pinned: Figure[]): (Figure | undefined)[] {
  const pairs = figures.flatMap((figure, place) =>
    pinned.map((other) => ({ place, other, score: likeness(figure, other) })),
  );
  const found: (Figure | undefined)[] = [];
  for (const { place, other, score } of pairs.sort((a, b) => b.score - a.score)) {
    if (score > 0 && !found[place] && !found.includes(other)) found[place] = other;
  }
  return found;
}
