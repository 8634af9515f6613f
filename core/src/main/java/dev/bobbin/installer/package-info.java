/** Builds an environment from its specification, or extracts it from an archive. */
package dev.bobbin.installer;
