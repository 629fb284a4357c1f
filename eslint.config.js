import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import globals from 'globals';
import typescript from 'typescript-eslint';

const forbid = (regex, message) => ({ 'no-restricted-imports': ['error', { patterns: [{ regex, message }] }] });

export default defineConfig(
  { ignores: ['**/dist/', '.cache/'] },
  js.configs.recommended,
  { languageOptions: { globals: globals.node }, rules: { eqeqeq: 'error' } },
  {
    files: ['**/*.{ts,tsx}'],
    extends: [typescript.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      '@typescript-eslint/no-unused-vars': ['error', { ignoreRestSiblings: true }],
      '@typescript-eslint/switch-exhaustiveness-check': ['error', { considerDefaultExhaustiveForUnions: true }],
    },
  },
  { files: ['packages/**'], rules: forbid('/services/', 'Imports point from services to packages.') },
  { files: ['packages/emitter/**'], rules: forbid('^\\.\\./', 'The emitter is packed on its own.') },
  {
    files: ['packages/engine/**'],
    rules: {
      ...forbid('^(?!\\./|\\.\\./(events|model)/)', 'The engine is pure: it knows events and models, and does no I/O.'),
      'no-restricted-globals': ['error', 'Date', 'performance', 'process'],
    },
  },
);
