// Between a file's bytes and the editor's text, which has line feeds and no byte-order mark.

import { diffArrays } from "diff";

/** A line end, a stretch of ASCII or a stretch of all else. The bytes and their text fall into the same pieces. */
const PIECE = /\r\n?|\n|[^\0-\x7f]+|[^\r\n\x80-\uffff]+/g;
const MARK = [0xef, 0xbb, 0xbf];

export type Bytes = Uint8Array<ArrayBuffer>;

export const withLineFeeds = (text: string): string => text.replace(/\r\n?/g, "\n");

export function decode(bytes: Bytes): string {
  return withLineFeeds(new TextDecoder().decode(bytes));
}

/** As UTF-8, but whatever the text shares with the `original` keeps its bytes. New lines end as the one above. */
export function encode(text: string, original: Bytes = new Uint8Array()): Blob {
  const start = MARK.every((byte, i) => original[i] === byte) ? MARK.length : 0;
  const body = original.subarray(start);
  // Latin-1 has one character for each byte.
  const pieces = [...new TextDecoder("latin1").decode(body).matchAll(PIECE)];
  const isLineEnd = (piece: string) => /^[\r\n]/.test(piece);
  let lineEnd = pieces.find(([piece]) => isLineEnd(piece))?.[0] ?? "\n";
  let place = 0;
  const parts: BlobPart[] = [original.subarray(0, start)];
  for (const { added, removed, value } of diffArrays(decode(original).match(PIECE) ?? [], text.match(PIECE) ?? [])) {
    if (added) {
      parts.push(value.join("").replaceAll("\n", lineEnd));
      continue;
    }
    const shared = pieces.slice(place, (place += value.length));
    lineEnd = shared.findLast(([piece]) => isLineEnd(piece))?.[0] ?? lineEnd;
    if (!removed) parts.push(body.subarray(shared[0].index, pieces[place]?.index));
  }
  return new Blob(parts);
}
