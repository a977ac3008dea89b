import type { Inputs } from "./record";
import { type Action, server, type Snapshot } from "./server";

export interface Listener {
  /** `elapsed` is the time since the user acted, in milliseconds. */
  snapshot(snapshot: Snapshot, inputs: Inputs, elapsed: number): void;
  /** The server is gone, or is busy with another window. */
  absent(reason: string): void;
}

/** Sends actions in order, and passes on the snapshots that answer the latest one. */
export class Connection {
  private readonly page = Math.random().toString(36).slice(2);
  private count = 0;
  private run: { name: string; inputs: Inputs } | null = null;
  private sentAt = 0;
  private isAnswered = true;
  private held: (() => Action) | null = null;
  private queue: Promise<unknown> = Promise.resolve();

  constructor(private readonly listener: Listener) {
    void this.watch();
  }

  private get request(): string {
    return `${this.page}-${this.count}`;
  }

  send(action: Action): void {
    const { held } = this;
    this.held = null;
    if (held && action.action !== "run") this.send(held());
    this.count++;
    const { request } = this;
    if (action.action === "run") this.run = { name: request, inputs: action.record };
    const run = this.run?.name ?? "";
    this.isAnswered = false;
    this.sentAt = performance.now();
    this.queue = this.queue
      .then(() => server.act(action, run, request))
      .catch((fault: Error) => {
        this.isAnswered = true;
        this.listener.absent(fault.message);
      });
  }

  /** For a stream of actions, as from a slider: each waits for the last one's answer, and the newest wins. */
  offer(action: () => Action): void {
    if (this.isAnswered) this.send(action());
    else this.held = action;
  }

  /** No snapshot answers it, so it is no request. */
  setSpeed(speed: number): Promise<unknown> {
    const run = this.run?.name ?? "";
    return this.queue.then(() => server.act({ action: "speed", speed }, run));
  }

  private async watch(): Promise<void> {
    for (let serial = 0; ;) {
      const snapshot = await server.snapshotAfter(serial).catch(() => null);
      if (snapshot === null) {
        this.listener.absent("The studio has ended. Your edits are kept in this browser.");
        await new Promise((resolve) => setTimeout(resolve, 2000));
      } else if (snapshot.serial !== serial) {
        serial = snapshot.serial;
        this.receive(snapshot);
        await Promise.resolve(); // The plots are drawn before the next request goes out
      }
    }
  }

  private receive(snapshot: Snapshot): void {
    if (!snapshot.request.startsWith(this.page)) {
      if (this.count > 0 && this.isAnswered)
        this.listener.absent("Another window is using the studio. Run takes it back.");
      return;
    }
    if (snapshot.request !== this.request) return;
    const elapsed = performance.now() - this.sentAt;
    const { held } = this;
    const { inputs } = this.run!;
    this.isAnswered = true;
    this.held = null;
    if (held) this.send(held());
    this.listener.snapshot(snapshot, inputs, elapsed);
  }
}
