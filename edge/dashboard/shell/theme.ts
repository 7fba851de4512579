import { Store } from "../store.ts";

const STORED = "rewardline.theme";

/** A value of CSS's `color-scheme`. Empty follows the system. */
export const theme = new Store(localStorage.getItem(STORED) ?? "");

document.documentElement.style.colorScheme = theme.value;
theme.subscribe((scheme) => {
  document.documentElement.style.colorScheme = scheme;
  localStorage.setItem(STORED, scheme);
});
