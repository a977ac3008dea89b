import { existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { type OutgoingHttpHeaders, request } from "node:http";
import { join } from "node:path";
import { expect, type Server, test } from "./fixture";

function statusOf(url: string, headers: OutgoingHttpHeaders = {}, body?: string): Promise<number> {
  return new Promise((resolve, reject) => {
    const method = body === undefined ? "GET" : "POST";
    request(url, { method, headers, agent: false }, (response) => resolve(response.resume().statusCode!))
      .on("error", reject)
      .end(body);
  });
}

/** Makes ways out of the working folder, and returns names that take them: to a file, and to a new one. */
function waysOut(server: Server): [string, string][] {
  const [secret, fresh] = ["secret.txt", "new.txt"].map((name) => join(server.outside, name));
  writeFileSync(secret, "a = 1234\n");
  symlinkSync(secret, join(server.folder, "link.txt"));
  symlinkSync(fresh, join(server.folder, "dangling.txt"));
  symlinkSync(server.outside, join(server.folder, "door"));
  mkdirSync(join(server.folder, ".hidden"));
  server.write(".hidden/secret.txt", "a = 1234\n");
  const through = (way: string): [string, string] => [`${way}/secret.txt`, `${way}/new.txt`];
  return [["link.txt", "dangling.txt"], ...["..", "door", server.outside, "absent/../door", ".hidden"].map(through)];
}

function expectUntouched(server: Server): void {
  expect(readFileSync(join(server.outside, "secret.txt"), "utf8")).toBe("a = 1234\n");
  expect(existsSync(join(server.outside, "new.txt"))).toBe(false);
}

test("listens on loopback only", async ({ server }) => {
  await server.start();
  const port = Number(new URL(server.url).port).toString(16).toUpperCase().padStart(4, "0");
  const listening = readFileSync(`/proc/${server.process!.pid}/net/tcp`, "utf8").matchAll(
    new RegExp(`(\\w+):${port} \\S+ 0A`, "g"),
  );
  expect([...listening].map(([, address]) => address)).toEqual(["0100007F"]);
});

test("needs the token, its own host name and its own origin", async ({ server }) => {
  await server.start();
  const { origin, port } = new URL(server.url);
  expect(await statusOf(server.url, { Origin: origin })).toBe(200);
  expect(await statusOf(server.url, { Host: `localhost:${port}` })).toBe(200);

  expect(await statusOf(`${origin}/`)).toBe(403);
  expect(await statusOf(`${origin}/${"0".repeat(32)}/programs`)).toBe(403);
  expect(await statusOf(`${origin}/file?name=a.src&version=`, {}, "a = 1")).toBe(403);
  expect(await statusOf(server.url, { Host: `elsewhere.test:${port}` })).toBe(403);
  for (const Origin of ["http://elsewhere.test", "null"]) {
    expect(await statusOf(`${server.url}file?name=a.src&version=`, { Origin }, "a = 1")).toBe(403);
  }
  expect(existsSync(join(server.folder, "a.src"))).toBe(false);
});

test("answers on port 80, which browsers leave out of an address", async ({ server, studio }) => {
  const firstOpenPort = Number(readFileSync("/proc/sys/net/ipv4/ip_unprivileged_port_start", "utf8"));
  test.skip(process.getuid!() !== 0 && firstOpenPort > 80, "this user may not listen on port 80");
  test.skip(/:0050 \S+ 0A/.test(readFileSync("/proc/net/tcp", "utf8")), "port 80 is taken");
  server.port = "80";
  await studio.open("a = 6*7\n");
  await studio.expectValue("a", 42);
  expect(await statusOf(server.url, { Host: "127.0.0.1:81" })).toBe(403);
});

test("refuses a malformed request, and carries on", async ({ server }) => {
  await server.start();
  for (const body of ["{", '{"action": "run"}', '{"action": "dance"}'])
    expect(await statusOf(`${server.url}act`, {}, body)).toBe(400);
  expect(await statusOf(`${server.url}programs`)).toBe(200);
});

test("keeps the page inside the working folder", async ({ server }) => {
  await server.start();
  const file = (name: string) => `${server.url}file?${new URLSearchParams({ name, version: "" })}`;
  for (const [present, fresh] of waysOut(server)) {
    expect(await statusOf(file(present)), present).toBe(403);
    expect(await statusOf(file(fresh), {}, "a = 0"), fresh).toBe(403);
  }
  expectUntouched(server);
  expect(await statusOf(file("inside.src"), {}, "a = 0")).toBe(200);
});

test("keeps a program inside the working folder", async ({ studio, server }) => {
  await studio.open("a = 1\n");
  for (const [present, fresh] of waysOut(server)) {
    for (const line of [`connect '${present}' as input 3`, `include '${present}'`, `connect '${fresh}' as output 3`]) {
      await studio.press("Run");
      await expect(studio.output).toBeEmpty();
      await studio.enter(line);
      await expect(studio.output).toContainText("this program may not");
    }
  }
  await studio.enter("sh echo > ../new.txt");
  await expect(studio.output).toContainText("no shell commands");
  expectUntouched(server);
});

test("shows a program's name, text and output as text", async ({ studio, page }) => {
  const markup = "<i class=made>x</i>";
  await studio.open(
    `write '${markup}'\nfigure '${markup}'\nplot 1, 2\nconnect '${markup}' as input 2`,
    "<i class=made>.src",
  );
  await expect(studio.output).toContainText(markup);
  await expect(page.locator(".plot-title")).toHaveText(markup);
  await expect(page.locator("#problem")).toContainText("<i class=made>");
  await expect(page.getByRole("tab")).toHaveText("<i class=made>.src");
  await expect(page.locator(".made")).toHaveCount(0);
});
