// Names and bytes on disk.

import { mkdirSync, renameSync } from "node:fs";
import { join } from "node:path";
import { decode, encode } from "../src/bytes";
import { expect, Studio, test } from "./fixture";

/** One character for each byte. */
const bytes = (text: string) => Buffer.from(text, "latin1");

for (const [kind, [before, after]] of Object.entries({
  "a byte-order mark": ["\xef\xbb\xbfa = 1\n", "\xef\xbb\xbfb = 2\na = 3\n"],
  "mixed line ends": ["a = 1\r\nc = 1\nd = 1\r\ne = 1", "b = 2\r\na = 3\r\nc = 1\nd = 1\r\ne = 1"],
  "accents beside a stray byte": ["a = 1 -- \xc3\xa9 \xff\n", "b = 2\na = 3 -- \xc3\xa9 \xff\n"],
  "Latin-1": ["a = 1 -- Poincar\xe9\r\n", "b = 2\r\na = 3 -- Poincar\xe9\r\n"],
})) {
  test(`saves a file with ${kind} as it was, but for the edits`, async ({ studio, server }) => {
    await studio.open(bytes(before));
    await studio.set("a", 3);
    await studio.press("Keep");
    await expect(studio.editor).toContainText("a = 3");
    await studio.typeAtTop("b = 2\n");
    await studio.press("Save");
    await expect.poll(() => server.readBytes("model.src").toString("latin1")).toBe(after);
  });
}

test("any bytes come back as they were, and any edit of them reads as it was typed", async () => {
  const pieces = ["a", " = 1", "\n", "\r\n", "\xc3\xa9", "\xe2\x82\xac", "\xff", "\xc3", "-- "];
  let seed = 1;
  const draw = (count: number) => (seed = (seed * 48271) % 2147483647) % count;
  const saved = async (text: string, file: Buffer) =>
    Buffer.from(await encode(text, new Uint8Array(file)).arrayBuffer());
  for (let trial = 0; trial < 500; trial++) {
    const mark = draw(2) ? "\xef\xbb\xbf" : "";
    const file = bytes(mark + Array.from({ length: draw(30) }, () => pieces[draw(pieces.length)]).join(""));
    const text = decode(new Uint8Array(file));
    expect(await saved(text, file)).toEqual(file);
    const at = draw(text.length + 1);
    const edited = text.slice(0, at) + ["", "x", "ü\n", "\n\n"][draw(4)] + text.slice(at + draw(5));
    expect(decode(new Uint8Array(await saved(edited, file)))).toBe(edited);
  }
});

test("refuses a UTF-16 file, and leaves it alone", async ({ studio, page, server }) => {
  const file = Buffer.from("\ufeffa = 1\n", "utf16le");
  await studio.open(file);
  await expect(studio.toast).toContainText("model.src is in UTF-16");
  await expect(page.getByRole("tab")).toHaveText(["untitled.src"]);
  expect(server.readBytes("model.src")).toEqual(file);
});

test("saves a name with a dot as a program, and knows the home folder", async ({ page, server }) => {
  // The `studio` fixture allows no error on the page.
  const studio = new Studio(page, server);
  await studio.open("a = 1\n");
  await studio.saveAs("decay_v1.2");
  await expect(page.getByRole("tab")).toHaveText("decay_v1.2.src");
  await studio.saveAs("~/work/m.src");
  await expect(page.getByRole("tab")).toHaveText("m.src");
  await studio.openFile("decay_v1.2.src");
  await studio.saveAs("~/m.src");
  await expect(studio.toast).toContainText("outside the working folder");
  expect(server.list()).toEqual(["decay_v1.2.src", "m.src", "model.src"]);
});

test("takes an example's data along into a subfolder", async ({ studio, page, server }) => {
  await studio.open("a = 1\n");
  await studio.press("Examples");
  await page.getByRole("option", { name: /^tank-fit/ }).click();
  await studio.press("OK");
  await expect(page.getByRole("tab", { name: "tank-fit.src" })).toBeVisible();
  await studio.saveAs("mine/tank");
  await expect(page.getByText("Copy that into mine/?")).toBeVisible();
  await studio.press("OK");
  await expect(() => expect(server.read("mine/data/tank.csv")).toBe(server.read("data/tank.csv"))).toPass();
  await studio.press("Run");
  await expect(studio.phase).toContainText("Ended");
});

test("follows the other files when a tab's folder is renamed", async ({ studio, page, server }) => {
  mkdirSync(join(server.folder, "old"));
  server.write("other.src", "c = 1\n");
  await studio.open("a = 1\n", "old/model.src");
  await studio.openFile("other.src");
  renameSync(join(server.folder, "old"), join(server.folder, "new"));
  server.write("other.src", "c = 2\n");
  await studio.expectValue("c", 2);
  await expect(page.locator(".tab.unsaved")).toHaveText("old/model.src");
});
