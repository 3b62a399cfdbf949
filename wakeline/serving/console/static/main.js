// Shows the page that the address names.

import { askForToken, forgetToken, hasToken } from "./api.js";
import { recordPage } from "./pages/record.js";
import { searchPage } from "./pages/search.js";
import { statusPage } from "./pages/status.js";
import { tablesPage } from "./pages/tables.js";
import { currentPlace } from "./place.js";

const PAGES = new Map([["search", searchPage], ["tables", tablesPage], ["record", recordPage], ["status", statusPage]]);
const THEMES = ["auto", "light", "dark"];
const main = document.querySelector("main");
const themeButton = document.querySelector("#theme");
const signOut = document.querySelector("#sign-out");
const signIn = document.querySelector("#sign-in");
let visit = new AbortController();

function show() {
  visit.abort();
  visit = new AbortController();
  const { page, parameters } = currentPlace();
  const name = PAGES.has(page) ? page : "search";
  for (const link of document.querySelectorAll("header nav a")) {
    link.ariaCurrent = link.hash === `#/${name}` ? "page" : null;
  }
  signOut.hidden = !hasToken();
  document.title = `${name[0].toUpperCase()}${name.slice(1)} · wakeline`;
  main.replaceChildren(PAGES.get(name)(parameters, visit.signal));
  (main.querySelector("#query") ?? main).focus({ preventScroll: true });
  scrollTo(0, 0);
}

function setTheme(theme) {
  document.documentElement.dataset.theme = localStorage.theme = theme;
  themeButton.textContent = `Theme: ${theme}`;
}

askForToken((wasWrong) => {
  visit.abort();
  signIn.querySelector(".problem").hidden = !wasWrong;
  signIn.showModal();
  return new Promise((resolve) => {
    signIn.onclose = () => {
      const form = signIn.querySelector("form");
      resolve(form.token.value.trim());
      form.reset();
      setTimeout(show);
    };
  });
});

signOut.onclick = () => {
  forgetToken();
  show();
};
themeButton.onclick = () => setTheme(THEMES[(THEMES.indexOf(localStorage.theme) + 1) % THEMES.length]);

addEventListener("hashchange", show);
addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.ctrlKey || event.metaKey || event.target.matches("input, select")) return;
  event.preventDefault();
  const box = document.querySelector("#query");
  if (box) box.select();
  else location.hash = "#/search";
});

setTheme(THEMES.includes(localStorage.theme) ? localStorage.theme : "auto");
show();
