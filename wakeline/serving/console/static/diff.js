// What changed between two texts, word by word.

import { h, stored } from "./dom.js";

const MOST_PAIRS = 1_000_000;
const WORD = /[\p{L}\p{N}\p{M}]+(?:[.,:-]\p{N}+)*|\s+|./gsu;

/** Changed words that only a space parts are one change. */
export function diff(before, after) {
  const all = steps(before.match(WORD) ?? [], after.match(WORD) ?? []);
  const isChange = (at) => at in all && all[at][0] !== "span";
  const runs = [{ span: "", del: "", ins: "" }];
  all.forEach(([tag, word], at) => {
    const last = runs.at(-1);
    if (tag !== "span") last[tag] += word;
    else if (!word.trim() && isChange(at - 1) && isChange(at + 1)) [last.del, last.ins] = [last.del + word, last.ins + word];
    else if (last.del || last.ins) runs.push({ span: word, del: "", ins: "" });
    else last.span += word;
  });
  return runs.map((run) => Object.entries(run).map(([tag, text]) => text && h(tag, stored(text))));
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
