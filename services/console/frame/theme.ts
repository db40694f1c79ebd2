import { type CSSVariablesResolver, createTheme, type MantineThemeOverride } from '@mantine/core';

export const theme: MantineThemeOverride = createTheme({
  primaryColor: 'indigo',
  primaryShade: 8,
  defaultRadius: 'md',
  respectReducedMotion: true,
  cursorType: 'pointer',
  fontFamily: 'Inter, system-ui, "PingFang SC", "Microsoft YaHei", "Noto Sans CJK SC", sans-serif',
  headings: { fontWeight: '600', sizes: { h1: { fontSize: '1.5rem' }, h2: { fontSize: '1rem' } } },
  colors: {
    dark: [
      '#d9dce3',
      '#b9bec9',
      '#9ba2b0',
      '#7b8291',
      '#3a3f4b',
      '#2c303a',
      '#22262e',
      '#1a1d24',
      '#13151a',
      '#0e1014',
    ],
  },
});

/** The library's own greys and reds are too faint for WCAG AA. */
export const colours: CSSVariablesResolver = () => {
  const both = {
    '--mantine-color-dimmed': 'var(--quiet)',
    '--mantine-color-placeholder': 'var(--faint)',
    '--mantine-color-error': 'var(--bad)',
    '--mantine-color-anchor': 'var(--link)',
  };
  return { variables: {}, light: { ...both, '--mantine-color-text': '#1c2330' }, dark: both };
};
