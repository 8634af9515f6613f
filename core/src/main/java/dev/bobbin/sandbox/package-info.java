/** Starts, finds and stops the sandbox. Its daemons are in the {@code sandbox} module. */
package dev.bobbin.sandbox;
