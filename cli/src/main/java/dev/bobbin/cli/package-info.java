/** The {@code bobbin} command. It parses, calls {@link dev.bobbin.Bobbin} and renders. */
package dev.bobbin.cli;
