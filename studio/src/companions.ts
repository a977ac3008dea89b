// The files that a program reads, which it looks for beside itself.

import { ask } from "./dom";
import { server } from "./server";

/** With its last slash, and empty for the working folder. */
export const folderOf = (name: string): string => name.slice(0, name.lastIndexOf("/") + 1);

/** Offers to copy into `folder` the files that the program names, if it lacks them and `fetch` has them. */
export async function offerCompanions(
  program: string,
  folder: string,
  fetch: (file: string) => Promise<Blob | null>,
): Promise<void> {
  const missing = new Map<string, Blob>();
  const gather = async (text: string, base: string): Promise<void> => {
    for (const [, keyword, , name] of text.matchAll(/(include\s*)?(['"])([^'"\n]+)\2/g)) {
      const file = base + name;
      if (missing.has(file) || /^\/|\.\.\//.test(name) || (await server.exists(folder + file))) continue;
      const content = await fetch(file);
      if (content) missing.set(file, content);
      if (content && keyword) await gather(await content.text(), folderOf(file));
    }
  };
  await gather(program, "");
  const question = `This program reads ${[...missing.keys()].join(", ")}. Copy that into ${folder || "the working folder"}?`;
  if (missing.size === 0 || (await ask(question)) === null) return;
  for (const [file, content] of missing) await server.write(folder + file, content);
}

/** For a program that is saved into another folder. */
export async function bringCompanions(program: string, from: string, to: string): Promise<void> {
  await offerCompanions(program, folderOf(to), async (file) => {
    const old = folderOf(from) + file;
    const found = (await server.exists(old)) ? await server.readBytes(old) : null;
    return found && new Blob([found.bytes]);
  });
}
