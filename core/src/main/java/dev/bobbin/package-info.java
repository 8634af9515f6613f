/**
 * The entry point, {@link dev.bobbin.Bobbin}. That class and {@link dev.bobbin.api} are the public
 * API; every other package may change in any release.
 */
package dev.bobbin;
