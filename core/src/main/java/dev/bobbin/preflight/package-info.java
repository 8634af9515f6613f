/** The checks that run before a job is uploaded, and {@code doctor}. */
package dev.bobbin.preflight;
