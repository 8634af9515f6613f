/** Lists a user's files, and decides which are excluded and which are private. */
package dev.bobbin.source;
