/** Selects a job's Python interpreter, and lists its environment and its source files. */
package dev.bobbin.python;
