/**
 * Supervises long-running jobs. {@code JobReconciler} makes the decisions and does all I/O through
 * {@code SupervisorBackend}, so that tests can simulate a cluster. See docs/supervising.md.
 */
package dev.bobbin.supervisor;
