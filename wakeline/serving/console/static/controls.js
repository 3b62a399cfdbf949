// The controls that pages share: the as-of picker, conditions on columns, and a pager's buttons.

import { h, paint, stored } from "./dom.js";
import { localTime, spelled } from "./format.js";

const OPS = {
  "=": "=", "!=": "≠", "<": "<", "<=": "≤", ">": ">", ">=": "≥",
  icontains: "contains", starts_with: "starts with", in: "is one of", is_null: "is null", not_null: "is not null",
};
const takesValue = (op) => !op.endsWith("null");

/** Where there is no such page it does nothing, but keeps the focus, which a disabled button would lose. */
export const pageButton = (label, exists, turn) =>
  h("button", { "aria-disabled": String(!exists), onclick: () => exists && turn(), "data-key": label }, label);

/** Shows local time, and tells `changed` an ISO time in UTC, or "" for now. */
export function asOfPicker(asOf, changed) {
  const input = h("input", { type: "datetime-local", step: 1, max: "9999-12-31T23:59", value: localTime(asOf || NaN) });
  const now = h("button", { type: "button", hidden: !asOf }, "Back to now");
  const picker = h("span.as-of", h("label", "As of", input), now);
  const tell = () => {
    now.hidden = !input.value;
    changed(input.value && new Date(input.value).toISOString());
  };
  input.onchange = tell;
  now.onclick = () => {
    input.value = "";
    input.focus();
    tell();
  };
  return picker;
}

/** Edits `where` in place. `typesOf()` gives the columns on offer with their types; a path through keys can be typed. */
export function conditions(where, typesOf, changed) {
  const chips = h("ul.chips", { "aria-label": "Filters" });
  const columns = h("datalist", { id: "columns" });
  const offer = () => paint(columns, Object.keys(typesOf()), (names) => names.map((value) => h("option", { value })));
  const column = h("input", { list: "columns", required: true, placeholder: "column", "aria-label": "Column", onfocus: offer });
  const op = h("select", { "aria-label": "Test" }, Object.entries(OPS).map(([value, text]) => h("option", { value }, text)));
  const value = h("input", { placeholder: "value", "aria-label": "Value" });

  function show() {
    paint(chips, where, () => where.map(chip));
    value.hidden = !takesValue(op.value);
    value.placeholder = op.value === "in" ? "a, b, c" : "value";
  }

  function chip(condition, at) {
    const test = OPS[condition.op ?? "="] ?? condition.op;
    const parts = [condition.column, test, "value" in condition ? spelled(condition.value) : ""];
    const text = condition.column ? parts.join(" ").trim() : spelled(condition);
    const remove = () => {
      where.splice(at, 1);
      show();
      column.focus();
      changed();
    };
    return h("li", stored(text), h("button.quiet", { type: "button", "aria-label": `Remove ${text}`, onclick: remove }, "×"));
  }

  function add(event) {
    event.preventDefault();
    const type = typesOf()[column.value];
    const isArray = type?.endsWith("[]");
    const condition = { column: column.value, op: isArray && op.value === "icontains" ? "contains" : op.value };
    // But for booleans, the service reads text by the column's type, so a long number loses no digit here.
    const read = (text) => (/^bool/.test(type ?? "bool") && /^(true|false)$/i.test(text) ? /^t/i.test(text) : text);
    if (op.value === "in") condition.value = value.value.trim().split(/\s*,\s*/).map(read);
    else if (takesValue(op.value)) condition.value = read(value.value);
    where.push(condition);
    event.target.reset();
    show();
    changed();
  }

  op.onchange = show;
  show();
  return [h("form.condition", { onsubmit: add }, column, columns, op, value, h("button", "Add filter")), chips];
}
