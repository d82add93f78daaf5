// Limits that the config loader reports, and that the sandbox and the GitHub reader rely on.

export const MAX_RULES = 256;

export const MAX_EXPRESSION_BYTES = 4096;

export const MAX_FILE_BYTES = 2 ** 20;
