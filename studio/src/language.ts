// Highlighting, completion and help for the editor. All the words come from the manual, by way of the server.

import {
  autocompletion,
  type Completion,
  type CompletionContext,
  type CompletionResult,
} from "@codemirror/autocomplete";
import {
  HighlightStyle,
  StreamLanguage,
  type StringStream,
  syntaxHighlighting,
  syntaxTree,
} from "@codemirror/language";
import type { EditorState, Extension } from "@codemirror/state";
import { type EditorView, hoverTooltip, type Tooltip } from "@codemirror/view";
import { tags } from "@lezer/highlight";
import { element } from "./dom";
import type { HelpEntry } from "./server";
import { mentions } from "./words";

const NAME = /d\/dt|(?:\$?[A-Za-z]|_[\w$])[\w$]*/;
/** Words that belong to a statement without starting it. */
const PARTICLES = new Set([
  "then",
  "to",
  "step",
  "from",
  "over",
  "in",
  "as",
  "and",
  "or",
  "not",
  "while",
  "delta",
  "d/dt",
]);

const colours = HighlightStyle.define([
  { tag: tags.keyword, color: "var(--keyword)", fontWeight: "600" },
  { tag: tags.function(tags.variableName), color: "var(--function)" },
  { tag: tags.atom, color: "var(--system)" },
  { tag: tags.number, color: "var(--number)" },
  { tag: tags.string, color: "var(--string)" },
  { tag: tags.comment, color: "var(--comment)" },
  { tag: tags.separator, color: "var(--comment)" },
]);

/** The word at a position, unless that is in a comment or in quotes. */
export function wordAt(state: EditorState, position: number): { from: number; to: number; text: string } | null {
  if (["comment", "string"].includes(syntaxTree(state).resolveInner(position, -1).name)) return null;
  const line = state.doc.lineAt(position);
  for (const { index, 0: text } of line.text.matchAll(new RegExp(NAME, "g"))) {
    const from = line.from + index;
    if (from <= position && position <= from + text.length) return { from, to: from + text.length, text };
  }
  return null;
}

function describe(entries: HelpEntry[]): HTMLElement {
  const prose = (text: string) => text.split("`").map((part, i) => (i % 2 ? element("code", {}, part) : part));
  const parts = entries.flatMap(({ forms, text }) => [
    ...forms.map((form) => element("code", {}, form)),
    element("p", {}, ...prose(text)),
  ]);
  return element("div", { className: "help" }, ...parts);
}

export class Language {
  private readonly entries = new Map<string, HelpEntry[]>();

  /** `valueOf` describes a variable of the latest run. */
  constructor(
    help: HelpEntry[],
    private readonly valueOf: (name: string) => string | undefined,
  ) {
    for (const entry of help) {
      for (const name of new Set(entry.names)) this.entries.set(name, [...(this.entries.get(name) ?? []), entry]);
    }
    this.entries.delete("NAME");
  }

  is(word: string, kind: HelpEntry["kind"]): boolean {
    return this.entries.get(word)?.some((entry) => entry.kind === kind) ?? false;
  }

  extension(): Extension {
    const syntax = StreamLanguage.define<{ atStart: boolean }>({
      startState: () => ({ atStart: true }),
      token: (stream, state) => this.token(stream, state),
      tokenTable: { call: tags.function(tags.variableName) },
      languageData: { commentTokens: { line: "--" }, closeBrackets: { brackets: ["(", "[", "{"] } },
    });
    return [
      syntax,
      syntaxHighlighting(colours),
      autocompletion({ override: [(context) => this.complete(context)], icons: false, defaultKeymap: false }),
      hoverTooltip((view, position) => this.hover(view, position)),
    ];
  }

  private token(stream: StringStream, state: { atStart: boolean }): string | null {
    if (stream.sol()) state.atStart = true;
    if (stream.eatSpace()) return null;
    const { atStart } = state;
    if (stream.match(atStart ? /--.*/ : /--([-\s].*|$)/)) return "comment";
    // After a line number the statement has yet to start.
    if (stream.match(/(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?|&&?\d\w*/)) return "number";
    state.atStart = stream.peek() === "|";
    if (stream.match(/'[^']*'?|"[^"]*"?/)) return "string";
    if (!stream.match(NAME)) return stream.next() === "|" ? "separator" : null;

    const word = stream.current();
    state.atStart = word === "then" || word === "else";
    // No word is reserved, so one that is assigned to is a variable.
    const isAssigned = stream.match(/\s*(=|\[)/, false);
    if (!isAssigned && (atStart ? this.is(word, "Statement") : PARTICLES.has(word))) return "keyword";
    if (stream.peek() === "(") return "call";
    return this.is(word, "Variable") ? "atom" : null;
  }

  private complete({ state, pos, explicit }: CompletionContext): CompletionResult | null {
    const word = wordAt(state, pos);
    if (!explicit && (word === null || pos - word.from < 2)) return null;
    const known: Completion[] = [...this.entries].map(([label, entries]) => ({
      label,
      detail: entries[0].kind.toLowerCase(),
      info: () => describe(entries),
    }));
    const elsewhere = `${state.sliceDoc(0, word?.from ?? pos)} ${state.sliceDoc(word?.to ?? pos)}`;
    const code = elsewhere.replace(/--(\s.*|$)|'.*?'|".*?"/gm, "");
    const own = [...new Set(code.match(new RegExp(NAME, "g")))].filter((name) => !this.entries.has(name));
    const options = [...own.map((label) => ({ label, detail: this.valueOf(label), boost: 1 })), ...known];
    if (explicit && word) return { from: word.from, options: [...options, ...this.related(word.text, known)] };
    return { from: word?.from ?? pos, options, validFor: /^[\w$]*$/ };
  }

  /** Those whose help mentions the word, under labels that match it. */
  private related(word: string, known: Completion[]): Completion[] {
    const isRelated = ({ label }: Completion) =>
      !label.toLowerCase().includes(word.toLowerCase()) &&
      this.entries.get(label)!.some((entry) => mentions(entry, word));
    return known.filter(isRelated).map((option) => ({
      ...option,
      label: `${word} ${option.label}`,
      displayLabel: option.label,
      apply: option.label,
      boost: -99,
    }));
  }

  private hover(view: EditorView, position: number): Tooltip | null {
    const word = wordAt(view.state, position);
    if (!word) return null;
    const value = this.valueOf(word.text);
    const entries = this.entries.get(word.text) ?? [];
    if (entries.length === 0 && value === undefined) return null;
    const dom = describe(entries);
    if (value !== undefined) dom.append(element("code", {}, `${word.text} = ${value}`));
    return { pos: word.from, end: word.to, above: true, create: () => ({ dom }) };
  }
}
