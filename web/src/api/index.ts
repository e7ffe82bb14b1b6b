export * from './changes';
export * from './client';
export * from './mutation';
export * from './query';
