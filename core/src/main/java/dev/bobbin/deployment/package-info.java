/** Stores a planned submission, so that a supervisor can start it again without its files. */
package dev.bobbin.deployment;
