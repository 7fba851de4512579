/** Each colour has a light and a dark value, so `color-scheme` alone picks the theme. */
export const TOKENS = `
:root {
  color-scheme: light dark;
  --bg: light-dark(#f7f8fa, #0f1116);
  --surface: light-dark(#ffffff, #171a21);
  --surface-2: light-dark(#f0f2f5, #20242d);
  --border: light-dark(#dfe3e9, #2d323d);
  --text: light-dark(#181c24, #e7e9ee);
  --muted: light-dark(#5b6472, #9aa3b2);
  --accent: light-dark(#3b55d9, #8fa2ff);
  --accent-soft: light-dark(#e9edff, #222a4d);
  --good: light-dark(#13733f, #5fd08f);
  --good-soft: light-dark(#e0f5e8, #15301f);
  --warn: light-dark(#8a5a00, #f0bd5a);
  --warn-soft: light-dark(#fdf2d7, #372b12);
  --bad: light-dark(#bd2632, #ff8b92);
  --bad-soft: light-dark(#fde8e9, #3c1b1f);
  --series-1: light-dark(#4b64e6, #7f95ff);
  --series-2: light-dark(#d9730d, #f5a04a);
  --series-3: light-dark(#0e9488, #3fcfbf);
  --series-4: light-dark(#c23d92, #ef82c6);
  --series-5: light-dark(#6b8f14, #a9cf4f);
  --series-6: light-dark(#8a4fd3, #bd94f5);
  --series-7: light-dark(#1790c9, #62c4f0);
  --series-8: light-dark(#8d6748, #cfab8b);
  --radius: 8px;
  --font: system-ui, -apple-system, "Segoe UI", Roboto, sans-serif;
  --mono: ui-monospace, "SF Mono", Menlo, Consolas, monospace;
}
`;
