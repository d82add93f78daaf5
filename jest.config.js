export default {
  roots: ["<rootDir>/test"],
  testMatch: ["**/*.test.ts"],
  testPathIgnorePatterns: [
    ...(process.env.AIRLOCK_TEST_POSTGRES ? [] : ["<rootDir>/test/postgres/"]),
    ...(process.platform === "linux" ? [] : ["<rootDir>/test/linux/"]),
  ],
  extensionsToTreatAsEsm: [".ts"],
  transform: { "\\.ts$": ["@swc/jest", { jsc: { target: "es2023", parser: { syntax: "typescript" } } }] },
  testTimeout: 60_000,
};
