export const secretReference = /\$\{secret:([A-Za-z0-9_]+)\}/g;
