import type { VNode } from "preact";

const PATHS = {
  playground: "M7 4.5v15l12-7.5z",
  datasets: "M4 6c0-4 16-4 16 0s-16 4-16 0v12c0 4 16 4 16 0V6M4 12c0 4 16 4 16 0",
  batches: "M12 3l9 5-9 5-9-5zM3 12.5l9 5 9-5M3 16.5l9 5 9-5",
  evaluations: "M4 4v16h16M8 15l4-5 3 3 5-7",
  searches: "M4 11a7 7 0 1 0 14 0a7 7 0 1 0-14 0M16 16l5 5",
  usage: "M5 20v-7M12 20V4M19 20V9",
  keys: "M3 16a5 5 0 1 0 10 0a5 5 0 1 0-10 0M12 12l8-8M17 7l3 3",
  accounts: "M8 8a4 4 0 1 0 8 0a4 4 0 1 0-8 0M4 21c0-8 16-8 16 0",
  prices: "M3 3h8l10 10-8 8L3 11zM7.5 7.5h.01",
  models: "M12 3l8 4.5v9L12 21l-8-4.5v-9zM4 7.5l8 4.5 8-4.5M12 12v9",
  upload: "M12 16V4M7 9l5-5 5 5M4 16v4h16v-4",
  plus: "M12 5v14M5 12h14",
  close: "M6 6l12 12M18 6L6 18",
  menu: "M4 6h16M4 12h16M4 18h16",
  back: "M15 6l-6 6 6 6",
  inbox: "M3 13l3-8h12l3 8v6H3zM3 13h5l1 3h6l1-3h5",
  line: "M5 16.5l4.5-4.5 3.5 2.5L19 7.5",
};

export type IconName = keyof typeof PATHS;

export function Icon({ name }: { name: IconName }): VNode {
  return (
    <svg class="icon" viewBox="0 0 24 24" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}
