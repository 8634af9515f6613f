package dev.bobbin.logs;

/**
 * Whether all of a driver's output was emitted.
 *
 * @param description what is missing from stdout or stderr, and why; empty if nothing is missing
 */
public record Completeness(boolean stdoutComplete, String description) {}
