/** Resolves which cluster a command refers to, and holds the connection to it. */
package dev.bobbin.connection;
