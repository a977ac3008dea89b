// The words of the command line that are no statements, as in the console.

import type { HelpEntry } from "./server";

const OVERVIEW = `Type any statement of a script, an expression to see its value, or a command:
  run                Runs the program from the top
  go                 Continues after a pause, a STOP or an error
  list {FIRST-LAST}  Prints the program, or some of its lines
  help {WORD}        Explains WORD, or finds the entries that mention it
The tutorial and the manual are under Help, at the top of the page.
`;

/** Null for a statement, such as `go to 10` or `list = 3`. */
export function commandIn(line: string): { word: string; argument: string } | null {
  const [, bare, word = bare, argument = ""] = /^(?:(run|go)|(help|list)(?:\s+([^=[\s].*))?)$/.exec(line.trim()) ?? [];
  return word ? { word, argument } : null;
}

export const mentions = ({ topic, forms, text }: HelpEntry, word: string): boolean =>
  `${topic} ${forms} ${text}`.toLowerCase().includes(word.toLowerCase());

export function helpOn(word: string, entries: HelpEntry[]): string {
  if (!word) return OVERVIEW;
  const own = entries.filter(({ names }) => names.includes(word));
  if (own.length > 0)
    return own.map(({ forms, text }) => `${forms.join("\n")}\n    ${text.replaceAll("`", "")}\n`).join("");
  const related = new Set(entries.filter((entry) => mentions(entry, word)).flatMap(({ names }) => names));
  related.delete("NAME");
  return related.size > 0
    ? `'${word}' is mentioned under:\n    ${[...related].join(" ")}\n`
    : `There is no help on '${word}'.\n`;
}

export function listing(range: string, program: string): string {
  const [isRange, first, dash, last] = /^(\d*)\s*(-?)\s*(\d*)$/.exec(range) ?? [null];
  if (isRange === null) return `'${range}' is no range of lines; type 'list', 'list 12' or 'list 10-20'.\n`;
  const lines = program.trimEnd().split("\n");
  return lines
    .map((line, i) => `${`${i + 1}`.padStart(4)}  ${line}\n`)
    .slice(Math.max(Number(first) - 1, 0), Number((dash ? last : first) || lines.length))
    .join("");
}
