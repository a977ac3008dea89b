import { byId, setText } from "./dom";
import type { Snapshot } from "./server";

/** The program's output, and the command line. */
export class Console {
  private readonly transcript = byId("transcript");
  private readonly line = byId<HTMLInputElement>("line");
  private readonly history: string[] = [];
  private place = 0;
  private output = "";
  /** What the page itself has answered, and how long the program's output was by then. */
  private asides: { after: number; text: string }[] = [];

  constructor(onEnter: (line: string) => void) {
    byId("command").onsubmit = (event) => {
      event.preventDefault();
      const { value } = this.line;
      if (value.trim() === "") return;
      this.place = value === this.history.at(-1) ? this.history.length : this.history.push(value);
      this.line.value = "";
      this.transcript.scrollTop = this.transcript.scrollHeight;
      onEnter(value);
    };
    this.line.onkeydown = (event) => {
      if (event.key !== "ArrowUp" && event.key !== "ArrowDown") return;
      event.preventDefault();
      this.place = Math.min(Math.max(this.place + (event.key === "ArrowUp" ? -1 : 1), 0), this.history.length);
      this.line.value = this.history[this.place] ?? "";
    };
  }

  /** Adds to the output until the next run. */
  print(text: string): void {
    this.asides.push({ after: this.output.length, text });
    this.render();
  }

  clearAsides(): void {
    this.asides = [];
  }

  show({ transcript, phase, prompt }: Pick<Snapshot, "transcript" | "phase" | "prompt">, mayFocus = false): void {
    this.output = transcript;
    this.render();
    setText(byId("prompt"), phase === "asking" ? prompt || "?" : "›");
    this.line.placeholder =
      phase === "asking" ? "The program is asking for a value" : "A statement, an expression, or help";
    if (phase === "asking" && mayFocus) this.line.focus();
  }

  private render(): void {
    const { transcript } = this;
    const text = this.asides.reduceRight(
      (all, { after, text }) => all.slice(0, after) + text + all.slice(after),
      this.output,
    );
    if (transcript.textContent === text) return;
    const isAtEnd = transcript.scrollHeight - transcript.scrollTop - transcript.clientHeight < 20;
    transcript.textContent = text;
    if (isAtEnd) transcript.scrollTop = transcript.scrollHeight;
  }
}
