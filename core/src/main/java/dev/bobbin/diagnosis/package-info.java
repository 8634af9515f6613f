/**
 * Diagnoses a failure's cause from logs. The rules are in {@code rules.toml};
 * docs/troubleshooting.md lists them.
 */
package dev.bobbin.diagnosis;
