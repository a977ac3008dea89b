// The values that a program's text gives to its constants.

import { withoutLayout } from "./diagram/text";
import type { Constant, Place } from "./server";

export type Values = Record<string, number>;

interface Program {
  name: string;
  text: string;
  constants: Constant[];
}

/** Where a constant's value stands in the text. */
export interface Span {
  constant: Constant;
  from: number;
  to: number;
}

/** The server counts columns in bytes. */
export function columnIn(line: string, { column }: Place): number {
  return new TextDecoder().decode(new TextEncoder().encode(line).subarray(0, Math.max(column - 1, 0))).length;
}

/** The text from `start` to the end of the statement, unless that goes on in the next line. */
function valueAt(text: string, start: number): string | undefined {
  const value = /(.*?[^\s_])[^\S\n]*(\||--[-\s]|\belse\b|$)/my;
  value.lastIndex = start;
  return value.exec(text)?.[1];
}

/** In order. Those of included files are left out. */
export function spansOf({ name, text, constants }: Program): Span[] {
  const lines = [...text.matchAll(/^[^\n]*/gm)];
  return constants.flatMap((constant) => {
    const line = lines[constant.line - 1];
    if (constant.file !== name || !line) return [];
    const column = columnIn(line[0], constant);
    const [head, target] = /^([\w$]+)\s*=\s*/.exec(line[0].slice(column)) ?? [""];
    const from = line.index + column + head.length;
    const value = target === constant.name && valueAt(text, from);
    return value ? [{ constant, from, to: from + value.length }] : [];
  });
}

/** What `text` gives to the program's constants, or null if it differs from that program in more than those and its layout. */
export function valuesWritten(text: string, program: Program): Values | null {
  const values: Values = Object.fromEntries(program.constants.map(({ name, value }) => [name, value]));
  if (text === program.text) return values;
  text = withoutLayout(text);
  let [here, there] = [0, 0];
  for (const { constant, from, to } of spansOf(program)) {
    const between = withoutLayout(program.text.slice(there, from));
    if (!text.startsWith(between, here)) return null;
    here += between.length;
    const value = valueAt(text, here) ?? "";
    if (value !== program.text.slice(from, to)) values[constant.name] = numberIn(value);
    if (Number.isNaN(values[constant.name])) return null;
    [here, there] = [here + value.length, to];
  }
  return text.slice(here) === withoutLayout(program.text.slice(there)) ? values : null;
}

/** NaN unless it is a finite number, written as in a program. */
export function numberIn(text: string): number {
  const value = /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i.test(text.trim()) ? Number(text) : NaN;
  return Number.isFinite(value) ? value : NaN;
}
