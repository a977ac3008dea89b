import { toast } from "./dom";
import { endingOf, type Inputs, type RunRecord } from "./record";
import { server } from "./server";
import type { Status } from "./status";

/** Writes every sample of a run to a CSV file, one file at a time. */
export class SampleExport {
  private request: string | null = null;

  constructor(private readonly status: Status) {}

  get isBusy(): boolean {
    return this.request !== null;
  }

  /** A record is repeated, and ends as its run did. */
  async write(name: string, run: Inputs | RunRecord): Promise<void> {
    if (this.isBusy) throw new Error("Another file is being written. Stop ends that.");
    this.request = crypto.randomUUID();
    this.status.showErrand(`Writing ${name}…`);
    try {
      const outcome = await server.writeSamples(this.request, name, { ...run, isPreview: false, isIdle: false });
      const isCut = "phase" in run && (run.phase === "paused" || run.phase === "stopped");
      const sentences = [
        `Wrote ${name} in the working folder.`,
        isCut ? `It ends where the run did: ${endingOf(run).toLowerCase()}.` : "",
        outcome === "approximate" ? "Your changes could be repeated only roughly." : "",
      ];
      toast(outcome === "cancelled" ? `Stopped, so ${name} was not written.` : sentences.join(" "));
    } catch (fault) {
      toast(`${name} was not written. ${(fault as Error).message.split("\n")[0]}`);
    } finally {
      this.request = null;
      this.status.showErrand("");
    }
  }

  async cancel(): Promise<void> {
    if (this.request) await server.cancel(this.request);
  }
}
