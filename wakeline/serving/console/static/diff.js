// What changed between two texts, word by word.

import { h, stored } from "./dom.js";

const MOST_PAIRS = 1_000_000;
const WORD = /[\p{L}\p{N}\p{M}]+(?:[.,:-]\p{N}+)*|\s+|./gsu;

export function diff(before, after) {
  const runs = [];
  for (const [tag, word] of steps(before.match(WORD) ?? [], after.match(WORD) ?? [])) {
    if (runs.at(-1)?.tag === tag) runs.at(-1).text += word;
    else runs.push({ tag, text: word });
  }
  return runs.map(({ tag, text }) => h(tag, stored(text)));
}

/** By their longest common subsequence. */
function steps(old, now) {
  const tagged = (tag, words) => words.map((word) => [tag, word]);
  if (old.length * now.length > MOST_PAIRS) return [...tagged("del", old), ...tagged("ins", now)];
  const shared = Array.from({ length: old.length + 1 }, () => new Uint16Array(now.length + 1));
  for (let i = old.length - 1; i >= 0; i--) {
    for (let j = now.length - 1; j >= 0; j--) {
      shared[i][j] = old[i] === now[j] ? shared[i + 1][j + 1] + 1 : Math.max(shared[i + 1][j], shared[i][j + 1]);
    }
  }
  const found = [];
  let [i, j] = [0, 0];
  while (i < old.length && j < now.length) {
    if (old[i] === now[j]) found.push(["span", old[i++]]), j++;
    else found.push(shared[i + 1][j] >= shared[i][j + 1] ? ["del", old[i++]] : ["ins", now[j++]]);
  }
  return [...found, ...tagged("del", old.slice(i)), ...tagged("ins", now.slice(j))];
}
