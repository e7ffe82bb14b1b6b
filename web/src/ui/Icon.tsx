const shapes = {
  overview: 'M4 20V11M9.3 20V4M14.7 20v-6M20 20V8',
  plans: 'M4 7h9m4 0h3M4 17h3m4 0h9M15 4.5v5M9 14.5v5',
  key: 'M11 12.5 20 3.5M16.5 7l3 3M12.5 16a4.5 4.5 0 1 1-9 0 4.5 4.5 0 0 1 9 0',
  owners:
    'M13 8a3.5 3.5 0 1 1-7 0 3.5 3.5 0 0 1 7 0M3 20a6.5 5.5 0 0 1 13 0M16.5 4.8a3.5 3.5 0 0 1 0 6.4M19 15.5q2 1.5 2 4.5',
  billing: 'M6 3h12v18l-3-2-3 2-3-2-3 2zM9.5 8h5M9.5 12h5',
  decisions: 'M3 12h4l3-8 4 16 3-8h4',
  ban: 'M21 12a9 9 0 1 1-18 0 9 9 0 0 1 18 0M5.6 5.6l12.8 12.8',
  bell: 'M6 10a6 6 0 0 1 12 0c0 5 2 7 2 7H4s2-2 2-7M10 20.5h4',
  settings: 'm12 2.5 8.2 4.75v9.5L12 21.5l-8.2-4.75v-9.5zM15 12a3 3 0 1 1-6 0 3 3 0 0 1 6 0',
  plus: 'M12 5v14M5 12h14',
  check: 'm5 12.5 4.5 4.5L19 7',
  close: 'M6 6l12 12M18 6 6 18',
  copy: 'M9 9h11v11H9zM5 15H4V4h11v1',
  search: 'M17 10.5a6.5 6.5 0 1 1-13 0 6.5 6.5 0 0 1 13 0M15.5 15.5 20 20',
  warning: 'M12 4 2.5 20h19zM12 10v4.5M12 17.3v.2',
  info: 'M21 12a9 9 0 1 1-18 0 9 9 0 0 1 18 0M12 11v5.5M12 7.7v.2',
  trash: 'M4 7h16M9 7V4h6v3M6 7l1 13h10l1-13',
  edit: 'm4 20 1-4.5L16.5 4 20 7.5 8.5 19z',
  refresh: 'M20 4v5h-5M19.5 9A8 8 0 1 0 20 13',
  download: 'M12 4v11m-4.5-4 4.5 4.5 4.5-4.5M5 20h14',
  play: 'M7 4.5v15l12-7.5z',
  pause: 'M8 5v14M16 5v14',
  left: 'm14.5 6-6 6 6 6',
  right: 'm9.5 6 6 6-6 6',
  up: 'm6 14.5 6-6 6 6',
  down: 'm6 9.5 6 6 6-6',
  menu: 'M4 7h16M4 12h16M4 17h16',
  book: 'M5 19a2 2 0 0 1 2-2h12V3H7a2 2 0 0 0-2 2v14a2 2 0 0 0 2 2h12M9 7.5h6',
  logout: 'M10 4H5v16h5M15 8l4 4-4 4M19 12H9.5',
  theme: 'M20 14.5A8.5 8.5 0 1 1 9.5 4 7 7 0 0 0 20 14.5',
};

export type IconName = keyof typeof shapes;

export function Icon({ name }: { name: IconName }) {
  return (
    <svg class="icon" viewBox="0 0 24 24" aria-hidden="true">
      <path d={shapes[name]} />
    </svg>
  );
}
