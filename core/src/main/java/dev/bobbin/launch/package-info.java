/** Starts a planned submission, and tracks its process and its application. */
package dev.bobbin.launch;
