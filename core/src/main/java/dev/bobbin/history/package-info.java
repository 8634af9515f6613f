/** The applications that were submitted from the client host, and the meaning of {@code last}. */
package dev.bobbin.history;
