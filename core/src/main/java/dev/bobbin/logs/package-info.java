/** Reads an application's logs, each byte once, from whichever location currently has them. */
package dev.bobbin.logs;
