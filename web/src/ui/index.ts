// TimeChart is imported from its own file, so that screens without a chart do not load uPlot.
export * from './Button';
export * from './Choice';
export * from './copy';
export * from './Dialog';
export * from './fields';
export * from './FilterChip';
export * from './Form';
export * from './Icon';
export * from './layout';
export * from './overlay';
export * from './states';
export * from './Table';
export * from './Tabs';
export * from './TimeField';
export * from './toast';
export * from './warnings';
