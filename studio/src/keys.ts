// A key is written after any of "Mod+", "Alt+" and "Shift+". Mod is Ctrl, or Command on a Mac.

const IS_MAC = /Mac/.test(navigator.platform);

export function keyOf(
  event: Pick<KeyboardEvent, "key" | "code" | "ctrlKey" | "metaKey" | "altKey" | "shiftKey">,
): string {
  // With Alt, a Mac types other characters.
  const key = event.altKey
    ? event.code.replace(/^Key/, "")
    : event.key.replace(/^.$/, (letter) => letter.toUpperCase());
  return `${event.ctrlKey || event.metaKey ? "Mod+" : ""}${event.altKey ? "Alt+" : ""}${event.shiftKey ? "Shift+" : ""}${key}`;
}

export const spelled = (key: string): string => key.replace("Mod", IS_MAC ? "⌘" : "Ctrl").replaceAll("+", " ");
