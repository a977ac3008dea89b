import { byId, setText } from "./dom";
import { endingOf, isUnderWay, type RunRecord } from "./record";
import type { Phase, Snapshot } from "./server";

function duration(milliseconds: number): string {
  return milliseconds < 1000
    ? `${milliseconds.toFixed(milliseconds < 10 ? 1 : 0)} ms`
    : `${(milliseconds / 1000).toFixed(1)} s`;
}

function describe(record: RunRecord, { phase, position, activity, isWithheld, isFaithful }: Snapshot): string {
  if (isWithheld && phase === "failed") return "Waiting for Run";
  if (activity && phase === "running") return `Running ${activity}`;
  const remarks = [
    phase === "paused" && `line ${/(\d+):\d+$/.exec(position)?.[1] ?? 1}`,
    record.isScattered && isUnderWay(record) && phase !== "running" && "with its copies at different times",
    record.isScattered && phase === "stopped" && "and its copies are back at their start",
    !isFaithful && "with your changes repeated only roughly",
  ];
  return [endingOf(record), ...remarks].filter(Boolean).join(", ");
}

/** The status line, and the buttons that depend on what the run is doing. */
export class Status {
  private phase: Phase = "idle";
  private errand = "";

  showPhase(phase: Phase, text: string, isFault = false): void {
    const canGo = phase === "paused" || phase === "failed";
    this.phase = phase;
    byId("phase").className = isFault ? "failed" : phase === "failed" ? "paused" : phase;
    setText(byId("phase"), text);
    byId("go").hidden = !canGo;
    Object.assign(byId("pause"), { hidden: canGo, disabled: phase !== "running" });
    byId("progress").hidden = phase !== "running";
    this.enableStop();
  }

  show(record: RunRecord, snapshot: Snapshot, elapsed: number): void {
    const { phase, error, isWithheld, now, native, device } = snapshot;
    this.showPhase(phase, describe(record, snapshot), error !== null && !isWithheld && phase !== "stopped");
    byId<HTMLProgressElement>("progress").value = now.share ?? 0;
    const engine = device || (native ? "native code" : "interpreted");
    const totals = `${now.steps.toLocaleString("en")} steps · ${engine} · ${duration(elapsed)}`;
    setText(byId("totals"), phase === "done" ? totals : "");
  }

  /** Work beside the run, which Stop can end too. */
  showErrand(text: string): void {
    setText(byId("errand"), (this.errand = text));
    this.enableStop();
  }

  private enableStop(): void {
    byId<HTMLButtonElement>("stop").disabled =
      !this.errand && ["unread", "idle", "stopped", "done"].includes(this.phase);
  }
}
