/** Polls an application until it ends, and resolves its outcome. */
package dev.bobbin.monitor;
