import { byId, element } from "./dom";
import type { Editor } from "./editor";
import type { Problem, Snapshot } from "./server";

/** A line that is being typed is wrong most of the time, so its error waits for a pause. */
const PATIENCE = 500;

/** Shows a run's error under the editor, and at its place. */
export class ProblemView {
  private readonly strip = byId("problem");
  private timer = 0;
  private lastEdit = -Infinity;

  constructor(private readonly editor: Editor) {}

  noteEdit(): void {
    this.lastEdit = performance.now();
    clearTimeout(this.timer);
  }

  show({ error, isWithheld }: Pick<Snapshot, "error" | "isWithheld">, file: string): void {
    clearTimeout(this.timer);
    if (error) {
      this.timer = window.setTimeout(
        () => this.reveal(error, isWithheld, file),
        this.lastEdit + PATIENCE - performance.now(),
      );
    } else {
      this.strip.hidden = true;
      this.editor.mark(null);
    }
  }

  private reveal(problem: Problem, isWithheld: boolean, file: string): void {
    const isHere = problem.file === file;
    const place = isHere ? `Line ${problem.line}` : problem.file ? `${problem.file}, line ${problem.line}` : "Error";
    const [message, hint] = isWithheld
      ? ["This program writes a file.", "It does so only when you press Run."]
      : [problem.message || problem.text.replace(/^error: /, ""), problem.hint];
    this.strip.replaceChildren(element("b", {}, place), message, element("small", {}, hint));
    Object.assign(this.strip, {
      hidden: false,
      className: isWithheld ? "withheld" : "",
      onclick: () => isHere && this.editor.goTo(problem),
    });
    this.editor.mark(isHere && !isWithheld ? problem : null);
  }
}
