/** Bobbin's directories on the client host, and atomic writes, checksums and leases within them. */
package dev.bobbin.local;
