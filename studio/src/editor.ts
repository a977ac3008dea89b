import { acceptCompletion, closeBrackets, closeBracketsKeymap, completionKeymap } from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap, indentWithTab } from "@codemirror/commands";
import { bracketMatching } from "@codemirror/language";
import { type Diagnostic, diagnosticCount, setDiagnostics } from "@codemirror/lint";
import { searchKeymap } from "@codemirror/search";
import { EditorState, type Extension } from "@codemirror/state";
import { drawSelection, EditorView, highlightActiveLine, keymap, lineNumbers, type ViewUpdate } from "@codemirror/view";
import { byId, formatNumber } from "./dom";
import type { Place, Problem } from "./server";
import { columnIn, type Span, type Values } from "./values";

const keys = keymap.of([
  // Enter must stay a new line, for a name that only starts like a known one.
  ...completionKeymap.filter(({ key }) => key !== "Enter"),
  { key: "Tab", run: acceptCompletion },
  indentWithTab,
  ...closeBracketsKeymap,
  ...searchKeymap,
  ...historyKeymap,
  ...defaultKeymap,
]);

/** One view, which shows the state of whichever tab is in front. */
export class Editor {
  readonly view = new EditorView({ parent: byId("editor") });
  private readonly extensions: Extension;

  constructor(language: Extension, onUpdate: (update: ViewUpdate) => void) {
    this.extensions = [
      [lineNumbers(), history(), drawSelection(), highlightActiveLine(), bracketMatching(), closeBrackets()],
      [
        keys,
        EditorView.lineWrapping,
        language,
        EditorView.updateListener.of(onUpdate),
        EditorView.contentAttributes.of({ "aria-label": "Editor" }),
      ],
    ];
  }

  stateFor(doc: string): EditorState {
    return EditorState.create({ doc, extensions: this.extensions });
  }

  mark(problem: Problem | null): void {
    const { state } = this.view;
    if (!problem && diagnosticCount(state) === 0) return;
    this.view.dispatch(setDiagnostics(state, problem ? [this.diagnostic(problem)] : []));
  }

  goTo(place: Place): void {
    this.view.dispatch({ selection: { anchor: this.offsetOf(place) }, scrollIntoView: true });
    this.view.focus();
  }

  /** Writes the constants' new values in place of the old. */
  rewrite(spans: Span[], values: Values): void {
    const changes = spans.map(({ constant, from, to }) => ({
      from,
      to,
      insert: formatNumber(values[constant.name], 17),
    }));
    this.view.dispatch({ changes, userEvent: "keep" });
  }

  private offsetOf(place: Place): number {
    const { doc } = this.view.state;
    const { from, text } = doc.line(Math.min(Math.max(place.line, 1), doc.lines));
    return from + columnIn(text, place);
  }

  private diagnostic(problem: Problem): Diagnostic {
    const start = this.offsetOf(problem);
    const line = this.view.state.doc.lineAt(start);
    const from = Math.max(Math.min(start, line.to - 1), line.from);
    const length = /^([\w$.]+|.?)/.exec(line.text.slice(from - line.from))![0].length;
    return { from, to: from + length, severity: "error", message: `${problem.message}\n${problem.hint}`.trim() };
  }
}
