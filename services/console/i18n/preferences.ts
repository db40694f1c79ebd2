import type { Language } from '../../../schemas/report.js';

export interface Preferences {
  language: Language;
  zone: 'local' | 'UTC';
}

const storageKey = 'belfry-preferences';
const watchers = new Set<() => void>();

let current: Preferences = {
  language: navigator.language.startsWith('zh') ? 'zh' : 'en',
  zone: 'local',
  ...JSON.parse(localStorage.getItem(storageKey) ?? '{}'),
};

export function locale(): string {
  return current.language === 'zh' ? 'zh-CN' : 'en';
}
document.documentElement.lang = locale();

export function preferences(): Preferences {
  return current;
}

export function prefer(change: Partial<Preferences>): void {
  current = { ...current, ...change };
  localStorage.setItem(storageKey, JSON.stringify(current));
  document.documentElement.lang = locale();
  for (const watcher of watchers) watcher();
}

export function watchPreferences(watcher: () => void): () => void {
  watchers.add(watcher);
  return () => watchers.delete(watcher);
}
