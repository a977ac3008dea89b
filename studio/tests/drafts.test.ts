// What the browser keeps of unsaved work.

import { realpathSync, renameSync } from "node:fs";
import { join } from "node:path";
import { DECAY, expect, type Server, type Studio, test } from "./fixture";

const NAMES = ["a.src", "b.src", "c.src"];

async function openThree(studio: Studio, server: Server): Promise<void> {
  for (const name of NAMES) server.write(name, "n = 1\n");
  await studio.open("n = 1\n", NAMES[0]);
  for (const name of NAMES.slice(1)) await studio.openFile(name);
}

for (const isRestarted of [true, false]) {
  test(`keeps edits when a window ${isRestarted ? "from before a restart" : "beside it"} visits their tabs`, async ({
    studio,
    server,
  }) => {
    await openThree(studio, server);
    await studio.page.reload();
    await studio.expectValue("n", 1);
    if (isRestarted) await server.restart();
    const other = await studio.secondWindow();
    for (const name of NAMES) {
      await other.switchTo(name);
      await other.typeAtTop(`-- in ${name}\n`);
    }
    await other.page.reload();
    for (const name of NAMES) await studio.switchTo(name);
    if (!isRestarted) await studio.set("n", 2);
    await studio.page.goto("about:blank");

    await other.page.reload();
    await expect(other.page.getByRole("tab")).toHaveText(NAMES);
    for (const name of NAMES) {
      await other.switchTo(name);
      await expect(other.editor).toContainText(`-- in ${name}`);
    }
  });
}

test("keeps both texts when two windows edit one file", async ({ studio, page }) => {
  await studio.open("n = 1\n");
  const other = await studio.secondWindow();
  await other.typeAtTop("-- theirs\n");
  await other.page.goto("about:blank");
  await studio.typeAtTop("-- mine\n");
  await page.reload();
  await expect(page.getByRole("tab")).toHaveText(["model.src", "model-2.src"]);
  await expect(studio.editor).toContainText("-- mine");
  await studio.switchTo("model-2.src");
  await expect(studio.editor).toContainText("-- theirs");
});

test("keeps edits when localStorage is full", async ({ studio, page }) => {
  await studio.open("n = 1\n");
  await page.evaluate(() => {
    for (let size = 2 ** 23, count = 0; size >= 1; count++) {
      try {
        localStorage.setItem(`${count}`, "x".repeat(size));
      } catch {
        size /= 2;
      }
    }
  });
  await studio.typeAtTop("m = 2\n");
  await page.reload();
  await studio.expectValue("m", 2);
});

test("says when edits cannot be stored, and stores them all once there is room", async ({ studio, page, server }) => {
  await openThree(studio, server);
  const put = await page.evaluateHandle(() => IDBObjectStore.prototype.put);
  await page.evaluate(() => {
    IDBObjectStore.prototype.put = () => {
      throw new DOMException("full", "QuotaExceededError");
    };
  });
  await studio.typeAtTop("m = 2\n");
  await expect(page.getByText("no room for your edits")).toBeVisible();
  const leaving = () => page.evaluate(() => window.onbeforeunload!.call(window, new Event("") as BeforeUnloadEvent));
  expect(await leaving()).toBe(true);

  await studio.switchTo("a.src");
  await put.evaluate((original) => void (IDBObjectStore.prototype.put = original));
  await studio.typeAtTop("m = 3\n");
  await expect(page.getByText("no room for your edits")).toBeHidden();
  await page.reload();
  await studio.expectValue("m", 3);
  await studio.switchTo("c.src");
  await studio.expectValue("m", 2);
});

test("opens drafts of format 1 whole", async ({ studio, page, server }) => {
  const original = DECAY.replaceAll("\n", "\r\n");
  server.write("model.src", original);
  await server.start();
  await page.goto(`${server.url}licences`);
  const version = await page.evaluate(async () => (await fetch("file?name=model.src")).headers.get("Version"));
  // As version 0.2.0 stores them.
  const drafts = [
    {
      name: "model.src",
      text: `a = 7 -- é\r\n${original}`,
      origin: { text: original, version },
      settings: [{ name: "k", value: 2, written: 1 }],
      curves: [{ x: "t", y: "y", apart: false }],
    },
    { name: "untitled.src", text: "b = 8\n", origin: { text: "b = 1\n", version: "" }, settings: [], curves: [] },
  ];
  const items = drafts.map((draft) => [`draft\n${realpathSync(server.folder)}\n${draft.name}`, JSON.stringify(draft)]);
  await page.evaluate((items) => items.forEach(([key, value]) => localStorage.setItem(key, value)), items);

  for (let visit = 0; visit < 2; visit++) {
    await studio.visit();
    await expect(page.getByRole("tab")).toHaveText(["model.src", "untitled.src"]);
    await studio.switchTo("untitled.src");
    await studio.expectValue("b", 8);
    await studio.switchTo("model.src");
    await studio.expectValue("a", 7);
    await studio.expectValue("x", Math.exp(-4));
    await expect(studio.chips).toHaveText(["y"]);
    expect(await page.evaluate(() => localStorage.length)).toBe(0);
  }
  await studio.press("Save");
  await expect.poll(() => server.read("model.src")).toBe(drafts[0].text);
});

test("keeps pins over a reload, until they are removed", async ({ studio, page }) => {
  await studio.open(DECAY);
  await studio.set("k", 2);
  await studio.expectValue("k", 2);
  await studio.press("Pin");
  await studio.press("Revert");
  await page.reload();
  await expect(studio.chips).toHaveText(["A: k = 2"]);
  await expect(studio.legend).toHaveText(["x (A)", "x"]);
  await studio.press(/^Remove A/);
  await page.reload();
  await studio.expectValue("k", 1);
  await expect(studio.chips).toHaveCount(0);
});

test("opens the FILE of a restart, in the same window too", async ({ studio, page, server }) => {
  server.write("other.src", "c = 9\n");
  await studio.open(DECAY);
  await server.restart("other.src");
  await studio.visit();
  await studio.expectValue("c", 9);
  await expect(page.getByRole("tab")).toHaveText(["model.src", "other.src"]);
});

test("follows the disk, and keeps edits, after the working folder is renamed", async ({ studio, page, server }) => {
  await openThree(studio, server);
  await studio.typeAtTop("m = 2\n");
  await studio.switchTo("a.src");
  renameSync(server.folder, (server.folder = join(server.outside, "renamed")));
  server.write("a.src", "n = 5\n");
  await studio.expectValue("n", 5);
  await expect(page.locator("#folder")).toHaveText(/renamed$/);
  await page.reload();
  await studio.switchTo("c.src");
  await studio.expectValue("m", 2);
  await studio.press("Save");
  await expect.poll(() => server.read("c.src")).toBe("m = 2\nn = 1\n");
});
